*** Settings ***
Documentation       Variables and keywords that the suites share. Set a variable with ``-v NAME:value``.

Library             pqboard.keywords


*** Variables ***
${CONFIGS}      tuned-cpa,tuned-cca,fast
${SETS}         all
# A pyserial URL. The suites then test the firmware there, and ignore the two above.
${PORT}         ${EMPTY}
${SEED}         1
# An edited copy of the firmware folder.
${SOURCE}       ${EMPTY}


*** Keywords ***
Test Each Chosen Firmware
    Repeat Tests For Each Firmware    ${CONFIGS}    ${SETS}    seed=${SEED}    source=${SOURCE}    port=${PORT}

Perform
    [Documentation]    Runs KeyGen, Encrypt or Decrypt on an example's inputs, with coins from the TRNG.
    [Arguments]    ${operation}    ${example}
    IF    $operation == "KeyGen"
        ${outputs}=    Generate Keys
    ELSE IF    $operation == "Encrypt"
        ${outputs}=    Encrypt    ${example.pk}    ${example.msg}
    ELSE
        ${outputs}=    Decrypt    ${example.sk}    ${example.ct}
    END
    RETURN    ${outputs}

Start Cold
    [Documentation]    Empties the pool and restarts the TRNG, so that what follows can be repeated exactly.
    Discard Entropy
    Seed Trng    ${SEED}
