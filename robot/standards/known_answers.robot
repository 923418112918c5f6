*** Settings ***
Documentation       ML-KEM and ML-DSA give the answers of a vector file, and those of the host's libraries.

Resource            ../common.resource

Suite Setup         Test Each Chosen Firmware

Test Tags           needs:standard


*** Variables ***
# A file of ACVP, Wycheproof or NIST's generator, in place of the built-in one.
${VECTORS}      ${EMPTY}


*** Test Cases ***
Every Known Answer Matches
    Vectors Should Match    ${VECTORS}

The Host Opens What The Board Encapsulates
    [Tags]    needs:ml-kem
    ${pk}    ${sk}=    Generate Keys
    ${ct}    ${sent}=    Encapsulate    ${pk}
    ${received}=    Model Decapsulate    ${sk}    ${ct}
    Should Be Equal    ${received}    ${sent}

The Host Verifies What The Board Signs
    [Tags]    needs:ml-dsa
    ${pk}    ${sk}=    Generate Keys
    ${sig}=    Sign    ${sk}    c0ffee    context=firmware
    Model Verify    ${pk}    c0ffee    ${sig}    context=firmware
