/* See shares.h. Each function ends with a store and a pop, which put public words on both buses. */
#include "params.h"
#include "thumb.inc"

function copy_share
    push {r4, lr}
    add r2, r0
1:  ldr r3, [r1], #4
    str r3, [r0], #4
    repeat_until r0, r2
    scrub
    str r4, [sp]
    pop {r4, pc}
end_function copy_share

function confirm_copy
    push {r4, lr}
    cmp r0, r1 /* a fault must not make it compare the output with itself, and wipe it */
    beq 9f
    movs r2, #0
    mov lr, #0
    .set offset, 0
    .rept RBLWE_BINARY_BYTES / 4
    ldr r3, [r0, #offset]
    ldr ip, [r1, #offset]
    str lr, [r1, #offset]
    eor r3, r3, ip
    orrs r2, r3
    .set offset, offset + 4
    .endr
    mov lr, r2
    scrub
    mov r0, lr
    str r4, [sp]
    pop {r4, pc}
end_function confirm_copy
