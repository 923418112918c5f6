*** Settings ***
Documentation       KeyGen, Encrypt and Decrypt give the bytes of the vectors and of the reference model.

Resource            common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:rblwe


*** Test Cases ***
Every Vector Matches
    IF    not $PORT    Set Secure Element Latency    off
    Vectors Should Match

Each Operation Matches The Model
    ${example}=    Make Example    ${SEED}
    ${pk}    ${sk}=    Generate Keys    ${example.keygen_coins}
    Should Be Equal    ${pk}    ${example.pk}
    Should Be Equal    ${sk}    ${example.sk}
    ${ct}=    Encrypt    ${pk}    ${example.msg}    ${example.encrypt_coins}
    Should Be Equal    ${ct}    ${example.ct}
    ${msg}=    Decrypt    ${sk}    ${ct}
    Should Be Equal    ${msg}    ${example.msg}

Coins Are The TRNG's Bytes
    ${example}=    Make Example    ${SEED}
    Seed Trng    ${SEED}    first=${example.keygen_coins}
    ${pk}    ${sk}=    Generate Keys
    Should Be Equal    ${pk}    ${example.pk}
    Should Be Equal    ${sk}    ${example.sk}
    Discard Entropy
    Seed Trng    ${SEED}    first=${example.encrypt_coins}
    ${ct}=    Encrypt    ${pk}    ${example.msg}
    Should Be Equal    ${ct}    ${example.ct}
    Board Should Have No Warnings

Fresh Keys And Ciphertexts Decrypt As In The Model
    IF    not $PORT    Set Secure Element Latency    off
    ${example}=    Make Example    ${SEED}
    ${pk}    ${sk}=    Generate Keys
    ${first}=    Encrypt    ${pk}    ${example.msg}
    ${second}=    Encrypt    ${pk}    ${example.msg}
    Should Not Be Equal    ${first}    ${second}
    ${msg}=    Decrypt    ${sk}    ${second}
    ${expected}=    Model Decrypt    ${sk}    ${second}
    Should Be Equal    ${msg}    ${expected}

Decapsulation Matches The Model
    [Tags]    needs:cca
    ${example}=    Make Example    ${SEED}
    ${secret}=    Decapsulate    ${example.sk}    ${example.ct}
    ${expected}=    Model Decapsulate    ${example.sk}    ${example.ct}
    Should Be Equal    ${secret}    ${expected}

Encapsulation Matches The Model
    [Tags]    needs:cca
    ${example}=    Make Example    ${SEED}
    Seed Trng    ${SEED}    first=${{$example.msg + $example.encrypt_coins}}
    ${ct}    ${secret}=    Encapsulate    ${example.pk}
    Should Be Equal    ${ct}    ${example.ct}
    ${expected}=    Model Decapsulate    ${example.sk}    ${ct}
    Should Be Equal    ${secret}    ${expected}

Lopsided Coins Leave No Key
    [Tags]    needs:cca
    ${info}=    Get Firmware Info
    Call Should Fail    WEAK_KEY    Generate Keys    ${{bytes([1]) * $info.sizes.keygen_coins}}

A Public Key With A Byte Of Q Is Refused
    [Tags]    needs:q128
    ${example}=    Make Example    ${SEED}
    Call Should Fail    MALFORMED    Encrypt    ${{$example.pk[:-1] + bytes([128])}}    ${example.msg}
