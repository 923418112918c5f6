/* See wipe.h. */
#include "thumb.inc"

function mldsa_wipe_stack
    mov r1, r0
    mov ip, sp
    sub r0, ip, r0
    mov sp, r0 /* or an interrupt could use this memory meanwhile */
    b .Lzero
end_function mldsa_wipe_stack

function mldsa_wipe
    mov ip, sp
.Lzero:
    movs r2, #0
    movs r3, #0
    subs r1, #128
    blo 2f
1:  .rept 16
    stm r0!, {r2, r3}
    .endr
    subs r1, #128
    bhs 1b
2:  adds r1, #128
    beq 4f
3:  stm r0!, {r2}
    subs r1, #4
    bhi 3b
4:  mov sp, ip
    bx lr
end_function mldsa_wipe
