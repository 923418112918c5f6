*** Settings ***
Documentation       The paper's claims about speed, in modelled cycles: each stage's gain or cost, and what
...                 prefetching saves. Figures are means of ten seeds at n256q256, as the paper's are of ten runs.

Library             pqboard.keywords

Test Tags           paper


*** Test Cases ***
SIMD Speeds Up Encrypt And Decrypt
    [Template]    Gain Should Be Between
    scalar    simd    rblwe_encrypt    1.9    3.6
    scalar    simd    rblwe_decrypt    2.3    3.6

The Packed Codec Gains A Little
    [Template]    Gain Should Be Between
    simd    codec    rblwe_encrypt    1.001    1.1
    simd    codec    rblwe_decrypt    1.001    1.1

The Pool Is KeyGen's Main Gain
    ${simd}=    Get Gain    scalar    simd    rblwe_keygen
    ${pool}=    Get Gain    codec    pool    rblwe_keygen
    Should Be True    ${pool} > ${simd} > 1

SIMD Is The Main Gain Of Encrypt And Decrypt
    FOR    ${function}    IN    rblwe_encrypt    rblwe_decrypt
        ${simd}=    Get Gain    scalar    simd    ${function}
        ${rest}=    Get Gain    simd    pool    ${function}
        Should Be True    ${simd} > ${rest} > 1
    END

Pool Over Scalar Is Within A Fifth Of The Paper's
    [Template]    Gain Should Be Between
    scalar    pool    rblwe_keygen    4.06 * 0.8    4.06 * 1.2
    scalar    pool    rblwe_encrypt    3.35 * 0.8    3.35 * 1.2
    scalar    pool    rblwe_decrypt    3.01 * 0.8    3.01 * 1.2

Constant Time Gives Up The Skipped Half Of The Rows
    [Template]    Gain Should Be Between
    ct    pool    rblwe_keygen    1.3    2.4
    ct    pool    rblwe_encrypt    1.5    2.4
    ct    pool    rblwe_decrypt    1.5    2.4

CCA Costs Little But For The Re-Encryption
    [Template]    Gain Should Be Between
    cca    ct    rblwe_keygen    1.01    1.3
    cca    ct    rblwe_encrypt    1.01    1.3
    cca    ct    rblwe_decrypt    3    4

Masking Costs KeyGen And Decrypt But Not Encrypt
    [Template]    Gain Should Be Between
    masked    cca    rblwe_keygen    2    10
    masked    cca    rblwe_encrypt    0.99    1.01
    masked    cca    rblwe_decrypt    2    6

Prefetching Saves Within Ten Points Of The Paper's Percentage
    [Template]    Prefetching Should Save About
    pool    rblwe_keygen    29.6
    masked    rblwe_keygen    4.0
    masked    rblwe_encrypt    0.9
    masked    rblwe_decrypt    6.8


*** Keywords ***
Get Gain
    [Arguments]    ${slower}    ${faster}    ${function}
    ${before}=    Get Modelled Cycles    ${slower}    ${function}
    ${after}=    Get Modelled Cycles    ${faster}    ${function}
    Set Test Message    ${function}, ${slower}/${faster}: ${{round($before / $after, 2)}}×.    append=True
    RETURN    ${{$before / $after}}

Gain Should Be Between
    [Arguments]    ${slower}    ${faster}    ${function}    ${lowest}    ${highest}
    ${gain}=    Get Gain    ${slower}    ${faster}    ${function}
    Should Be True    ${lowest} <= ${gain} <= ${highest}

Prefetching Should Save About
    [Arguments]    ${config}    ${function}    ${percent}
    ${cold}=    Get Modelled Cycles    ${config}    ${function}
    ${prefetched}=    Get Modelled Cycles    ${config}    ${function}/prefetched
    ${saved}=    Evaluate    100 * (1 - $prefetched / $cold)
    Set Test Message    ${config} ${function}: ${{round($saved, 1)}}%.    append=True
    Should Be True    0 < ${saved} and abs(${saved} - ${percent}) <= 10
