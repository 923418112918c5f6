*** Settings ***
Documentation       A cold start against a prefetched pool: the same outputs, with no TRNG call in the timed window.

Resource            common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:rblwe    needs:pool


*** Test Cases ***
Prefetching Takes The TRNG Out Of KeyGen
    Prefetching Should Only Move The TRNG Calls    KeyGen

Prefetching Takes The TRNG Out Of Encrypt
    Prefetching Should Only Move The TRNG Calls    Encrypt

Prefetching Takes The TRNG Out Of Masked Decrypt
    [Tags]    needs:masked
    ${info}=    Get Firmware Info
    IF    $info.config == "tuned-full"
        Prefetching Should Spare The First Of Three Draws
    ELSE
        Prefetching Should Only Move The TRNG Calls    Decrypt
    END

The DWT Sees A Quicker KeyGen
    Discard Entropy
    Generate Keys
    ${cold}=    Get Last Reply
    Prefetch Entropy
    Generate Keys
    ${prefetched}=    Get Last Reply
    Should Be True    ${prefetched.dwt} < ${cold.dwt}

Prefetched Bytes Are Used Once
    Prefetch Entropy
    ${first}=    Generate Keys
    ${second}=    Generate Keys
    Should Not Be Equal    ${first}[1]    ${second}[1]


*** Keywords ***
Prefetching Should Only Move The TRNG Calls
    [Arguments]    ${operation}
    ${example}=    Make Example    ${SEED}
    Start Cold
    ${cold_outputs}=    Perform    ${operation}    ${example}
    ${cold}=    Get Timed Window
    Start Cold
    Prefetch Entropy
    ${outputs}=    Perform    ${operation}    ${example}
    ${prefetched}=    Get Timed Window

    Should Be True    ${cold.se_calls.random} > 0    A cold start made no TRNG call
    Should Be Equal As Integers    ${prefetched.se_calls.random}    0    TRNG calls despite prefetching
    Should Be Equal    ${outputs}    ${cold_outputs}    Equal entropy gave different outputs    values=False
    Should Be Equal    ${prefetched.se_calls.hash}    ${cold.se_calls.hash}
    IF    $prefetched.virtual_time >= $cold.virtual_time
        A Cold Start Should Never Wait    ${operation}    ${example}    ${cold}
    END
    Set Test Message    ${cold.se_calls.random} TRNG calls in ${{round(1e6 * $cold.virtual_time)}} virtual µs;
    Set Test Message    prefetched, ${{round(1e6 * $prefetched.virtual_time)}} µs    append=True

Prefetching Should Spare The First Of Three Draws
    [Documentation]    The other two are larger than the pool, and run during the processor's work.
    ${example}=    Make Example    ${SEED}
    Start Cold
    Decrypt    ${example.sk}    ${example.ct}
    ${cold}=    Get Timed Window
    Prefetch Entropy
    ${msg}=    Decrypt    ${example.sk}    ${example.ct}
    ${prefetched}=    Get Timed Window
    Should Be Equal    ${msg}    ${example.msg}
    Should Be Equal As Integers    ${cold.se_calls.random}    3
    Should Be Equal As Integers    ${prefetched.se_calls.random}    2

A Cold Start Should Never Wait
    [Documentation]    The one excuse for saving no time: the firmware already hides the TRNG behind its work.
    [Arguments]    ${operation}    ${example}    ${cold}
    Start Cold
    Set Secure Element Latency    off
    Perform    ${operation}    ${example}
    ${instant}=    Get Timed Window
    Should Be Equal    ${cold.virtual_time}    ${instant.virtual_time}    Prefetching saved no time
