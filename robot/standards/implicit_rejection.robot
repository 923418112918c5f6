*** Settings ***
Documentation       An invalid ciphertext of ML-KEM gives J(z, ct), with status OK and in the same time. A malformed key is refused.

Resource            ../common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:ml-kem


*** Test Cases ***
A Changed Ciphertext Gives The Rejection Value In The Same Time
    ${example}=    Make Standard Example    ${SEED}
    ${secret}=    Decapsulate    ${example.sk}    ${example.ct}
    ${accepted}=    Get Last Reply
    Should Be Equal    ${secret}    ${example.ss}
    # The lowest bit of u, which decryption does not notice, and the highest of v, which it does.
    FOR    ${byte}    ${bit}    IN    0    0    -1    7
        ${tampered}=    Flip Bit    ${example.ct}    ${byte}    ${bit}
        ${secret}=    Decapsulate    ${example.sk}    ${tampered}
        ${rejected}=    Get Last Reply
        ${rejection}=    Model Rejection Value    ${example.sk}    ${tampered}
        Should Be Equal    ${secret}    ${rejection}    A change to byte ${byte} was not rejected    values=False
        # On a kit, the flash cache makes the count vary.
        IF    not $PORT    Should Be Equal    ${rejected.dwt}    ${accepted.dwt}
    END

A Malformed Key Is Refused
    ${example}=    Make Standard Example    ${SEED}
    # The last coefficient becomes q.
    VAR    ${pk}    ${{$example.pk[:-34] + bytes([$example.pk[-34] & 0x0F | 0x10, 0xD0]) + $example.pk[-32:]}}
    Call Should Fail    BAD_KEY    Encapsulate    ${pk}
    ${sk}=    Flip Bit    ${example.sk}    byte=-33
    Call Should Fail    BAD_KEY    Decapsulate    ${sk}    ${example.ct}
