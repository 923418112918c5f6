*** Settings ***
Documentation       ML-KEM and ML-DSA draw from the Secure Element, cold or from a prefetched pool, and stop if it fails.

Resource            ../common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:standard


*** Test Cases ***
Prefetching Only Moves The TRNG Call
    ${coins}=    Get Trng Bytes    ${SEED}    64
    ${example}=    Make Standard Example    ${SEED}
    FOR    ${operation}    IN    KeyGen    ${{"Encaps" if $example.ct else "Sign"}}
        Start Cold
        ${cold_outputs}=    Draw And Run    ${operation}    ${example}
        ${cold}=    Get Timed Window
        Start Cold
        Prefetch Entropy
        ${outputs}=    Draw And Run    ${operation}    ${example}
        ${prefetched}=    Get Timed Window

        ${expected}=    Expected From    ${coins}    ${operation}    ${example}
        Should Be Equal    ${cold_outputs}    ${expected}    The coins are not the TRNG's    values=False
        Should Be Equal    ${outputs}    ${expected}    Prefetching changed the outputs    values=False
        Should Be Equal As Integers    ${cold.se_calls.random}    1
        Should Be Equal As Integers    ${prefetched.se_calls.random}    0    TRNG calls despite prefetching
        Should Be True    ${prefetched.virtual_time} < ${cold.virtual_time}
    END

Prefetched Coins Are Used Once
    Prefetch Entropy
    ${first}=    Generate Keys
    ${second}=    Generate Keys
    Should Not Be Equal    ${first}[0]    ${second}[0]

A Failed TRNG Leaves No Output
    ${example}=    Make Standard Example    ${SEED}
    Order Secure Element Failure    error
    Call Should Fail    SE_ERROR    Generate Keys
    Order Secure Element Failure    stuck    value=0x55
    Call Should Fail    ENTROPY    Draw And Run    ${{"Encaps" if $example.ct else "Sign"}}    ${example}
    Generate Keys


*** Keywords ***
Draw And Run
    [Arguments]    ${operation}    ${example}
    IF    $operation == "KeyGen"
        ${outputs}=    Generate Keys
    ELSE IF    $operation == "Encaps"
        ${outputs}=    Encapsulate    ${example.pk}
    ELSE
        ${outputs}=    Sign    ${example.sk}    ${example.msg}
    END
    RETURN    ${outputs}

Expected From
    [Arguments]    ${coins}    ${operation}    ${example}
    IF    $operation == "KeyGen"
        ${outputs}=    Model Generate Keys    ${{$coins[:len($example.keygen_coins)]}}
    ELSE IF    $operation == "Encaps"
        ${outputs}=    Model Encapsulate    ${example.pk}    ${coins}[:32]
    ELSE
        ${outputs}=    Model Sign    ${example.sk}    ${example.msg}    coins=${coins}[:32]
    END
    RETURN    ${outputs}
