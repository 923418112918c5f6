/* int mlkem_wipe_stack(int result, size_t count)
 *
 * Zeroes `count` bytes under the caller's frame, a multiple of 64, and the registers and flags that a call may change.
 * It returns `result`. C cannot reach the spills and the saved registers that lie there. */
#include "thumb.inc"

function mlkem_wipe_stack
    mov ip, sp
    sub r1, ip, r1
    movs r2, #0
    movs r3, #0
1:  .rept 8
    push {r2, r3}
    .endr
    cmp sp, r1
    bhi 1b
    mov sp, ip
    msr APSR_nzcvqg, r2
    bx lr
end_function mlkem_wipe_stack
