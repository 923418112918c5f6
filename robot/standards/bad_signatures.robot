*** Settings ***
Documentation       ML-DSA rejects a signature if anything about it has changed, and refuses to sign with bad inputs.

Resource            ../common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:ml-dsa


*** Test Cases ***
Any Change Is Rejected
    ${example}=    Make Standard Example    ${SEED}
    Verify    ${example.pk}    ${example.msg}    ${example.sig}
    # The challenge, z, and the count of hints.
    FOR    ${byte}    IN    0    1000    -1
        ${sig}=    Flip Bit    ${example.sig}    ${byte}
        Call Should Fail    BAD_SIGNATURE    Verify    ${example.pk}    ${example.msg}    ${sig}
    END
    Call Should Fail    BAD_SIGNATURE    Verify    ${example.pk}    ${example.msg}    ${example.sig}[:-1]
    Call Should Fail    BAD_SIGNATURE    Verify    ${example.pk}    ${example.msg}[:-1]    ${example.sig}
    Call Should Fail    BAD_SIGNATURE    Verify    ${example.pk}    ${example.msg}    ${example.sig}    other
    ${pk}=    Flip Bit    ${example.pk}    byte=-1
    Call Should Fail    BAD_SIGNATURE    Verify    ${pk}    ${example.msg}    ${example.sig}

A Long Context Or A Malformed Key Is Refused
    ${example}=    Make Standard Example    ${SEED}
    Call Should Fail    BAD_CONTEXT    Sign    ${example.sk}    ${example.msg}    ${{bytes(256)}}
    # Byte 128 holds the first coefficients of s1.
    VAR    ${sk}    ${{$example.sk[:128] + bytes([0xFF]) + $example.sk[129:]}}
    Call Should Fail    BAD_KEY    Sign    ${sk}    ${example.msg}
