/* Verify's entry points, where the verdict is made. See verify.h. */
#include "thumb.inc"
#include "verify.h"

.macro verifier name, examine
function \name
    movw ip, #MLDSA_SIG_BYTES
    cmp r1, ip
    bne 3f
    push {r0-r3}
    /* A length that became zero on its way here would pass for that of an empty message. */
    .irp number, 0, 1, 2, 3
    ldr ip, [sp, #4 * \number]
    cmp ip, r\number
    bne 9f
    .endr
    movs r0, #0
    movs r1, #0
    mvn lr, lr /* or a function whose SP was faulted could pop it, and return past the verdict */
    push {r0, r1, r4, lr}
    mov r0, sp
    add r1, sp, #16
    bl \examine
    pop {r1, r2, r4, lr}
    add sp, #16
    mvn lr, lr

    /* Far enough apart that no burst of skips covers both. */
    .irp word, r1, r2, r1, r2
    movw r3, #ALL_PASSED & 0xffff
    movt r3, #ALL_PASSED >> 16
    cmp \word, r3
    bne 1f
    .endr
    subs r0, r1, r3
    bx lr
    trap

3:  mov r0, #MLDSA_ERR_SIGNATURE
    /* Zero means success, and is what a fault most often leaves. So the error is checked after its last write. */
1:  cbnz r0, 2f
    mov r0, #MLDSA_ERR_SIGNATURE
2:  bx lr
end_function \name
.endm

verifier crypto_sign_verify_ctx, mldsa_examine_message
verifier mldsa_verify_mu, mldsa_examine_mu
