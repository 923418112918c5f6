/* See guard.h. The outputs are the first argument and, unless its size is 0, the second.
 * A success returns the witness in r1 to r3, for a caller in assembly to check. */
#include "guard.h"
#include "status.h"
#include "thumb.inc"

/* The return address is stacked inverted: a jump to another function's exit could pop it, past the guard. */
.macro enter_guard
    mvn lr, lr
    push {r0-r2, lr}
.endm

.macro leave_guard
    pop {r1-r3, lr}
    mvn lr, lr
    bx lr
.endm

.macro guarded name, body, first_bytes, second_bytes=0
function \name
    enter_guard
    mov r3, sp
    bl \body
    eors r0, #GUARD_PASSED_WORD /* no instruction writes RBLWE_OK, so no skip or jump can reach one */
    bne 1f
    leave_guard
    trap
1:  eor r0, #GUARD_PASSED_WORD
    str r0, [sp, #8]
    ldr r0, [sp]
    movw r1, #\first_bytes
    bl wipe
    .if \second_bytes
    ldr r0, [sp, #4]
    movw r1, #\second_bytes
    bl wipe
    .endif
    ldr r0, [sp, #8]
    subs r1, r0, #RBLWE_ERR_FAULT /* a stray value, zero included, becomes a fault */
    cmp r1, #-RBLWE_ERR_FAULT
    it hs
    mvnhs r0, #-RBLWE_ERR_FAULT - 1
    leave_guard
end_function \name
.endm
