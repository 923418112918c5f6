*** Settings ***
Documentation       When the Secure Element fails, the call gives an error and zeroed outputs, and the next one works.

Resource            common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:rblwe


*** Test Cases ***
An Error At Any Command Fails KeyGen
    An Error At Any Command Should Fail    KeyGen

An Error At Any Command Fails Encrypt
    An Error At Any Command Should Fail    Encrypt

An Error At Any Command Fails Decrypt
    [Tags]    needs:cca
    An Error At Any Command Should Fail    Decrypt

A Hang Is A Timeout
    ${example}=    Make Example    ${SEED}
    ${expected}    ${commands}=    Rehearse    Encrypt    ${example}
    Order Secure Element Failure    hang    nth=${commands}
    Should Fail And Then Work    SE_TIMEOUT    Encrypt    ${example}    ${expected}

A Stuck TRNG Fails The Health Test
    Set Secure Element Latency    off
    ${example}=    Make Example    ${SEED}
    FOR    ${operation}    ${byte}    IN    KeyGen    0x55    Encrypt    0x00    Encrypt    0xFF
        ${expected}    ${_}=    Rehearse    ${operation}    ${example}
        Order Secure Element Failure    stuck    count=None    value=${byte}
        Should Fail And Then Work    ENTROPY    ${operation}    ${example}    ${expected}
    END

A Failed Prefetch Is Reported
    [Tags]    needs:pool
    ${example}=    Make Example    ${SEED}
    ${expected}    ${_}=    Rehearse    KeyGen    ${example}
    Order Secure Element Failure    error
    Call Should Fail    SE_ERROR    Prefetch Entropy
    Start Cold
    ${keys}=    Generate Keys
    Should Be Equal    ${keys}    ${expected}


*** Keywords ***
An Error At Any Command Should Fail
    [Arguments]    ${operation}
    Set Secure Element Latency    off
    ${example}=    Make Example    ${SEED}
    ${expected}    ${commands}=    Rehearse    ${operation}    ${example}
    FOR    ${nth}    IN RANGE    1    ${commands} + 1
        Start Cold
        Order Secure Element Failure    error    nth=${nth}
        Should Fail And Then Work    SE_ERROR    ${operation}    ${example}    ${expected}
    END
    Set Test Message    ${commands} commands

Rehearse
    [Documentation]    Returns the outputs of a cold run and its number of commands, and starts cold again.
    [Arguments]    ${operation}    ${example}
    Start Cold
    ${before}=    Get Secure Element Calls
    ${outputs}=    Perform    ${operation}    ${example}
    ${after}=    Get Secure Element Calls
    Should Be True    ${after.total} > ${before.total}    ${operation} never used the Secure Element
    Start Cold
    RETURN    ${outputs}    ${{$after.total - $before.total}}

Should Fail And Then Work
    [Documentation]    The pool is not emptied in between, so bytes left over from the failure would show.
    [Arguments]    ${status}    ${operation}    ${example}    ${expected}
    Call Should Fail    ${status}    Perform    ${operation}    ${example}
    Cancel Secure Element Failures
    Seed Trng    ${SEED}
    ${outputs}=    Perform    ${operation}    ${example}
    Should Be Equal    ${outputs}    ${expected}    The call after a failure went wrong    values=False
