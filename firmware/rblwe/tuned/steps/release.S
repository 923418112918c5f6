/* See release.h. Assembly, because after any one fault on an invalid ciphertext the outcome must not depend
 * on a bit of a secret: every test is of whole words. */
#include "params.h"
#include "thumb.inc"

/* Offsets in release_record, which starts with a release_choices. */
#define REJECTION (RBLWE_BINARY_BYTES + 4)
#define FIRST_DIFFERENCE (REJECTION + RBLWE_BINARY_BYTES)
#define SECOND_DIFFERENCE (FIRST_DIFFERENCE + 12)

function release_select
    push {r4, r5}
    subs r2, #1
    sbcs r2, r2
    .set offset, 0
    .rept RBLWE_BINARY_BYTES / 4
    ldr r4, [r1, #offset]
    ldr r5, [r1, #offset + REJECTION]
    eors r4, r5
    ands r4, r2
    eors r4, r5
    str r4, [r0, #offset]
    .set offset, offset + 4
    .endr
    clear_scratch
    pop {r4, r5}
    bx lr
end_function release_select

function release_confirm
    push {r4-r7}
    movs r7, #0
    ldr r2, [r1, #FIRST_DIFFERENCE]
    ldr r3, [r1, #SECOND_DIFFERENCE]
    str r7, [r1, #FIRST_DIFFERENCE]
    str r7, [r1, #SECOND_DIFFERENCE]
    orrs r2, r3
    movs r3, #0
    .set offset, 0
    .rept RBLWE_BINARY_BYTES / 4
    ldr r4, [r0, #offset]
    ldr r5, [r1, #offset]
    ldr r6, [r1, #offset + REJECTION]
    str r7, [r1, #offset]
    str r7, [r1, #offset + REJECTION]
    eors r5, r4
    eors r6, r4
    orn r2, r2, r5
    orn r3, r3, r6
    .set offset, offset + 4
    .endr
    umull r0, r1, r2, r3 /* zero only if one of the two is */
    movs r2, #0
    orrs r0, r1
    pop {r4-r7}
    bx lr
end_function release_confirm
