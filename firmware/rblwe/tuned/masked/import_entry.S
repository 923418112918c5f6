/* CCA Decrypt's entry point for a key as it is on the wire, in an image that decrypts on shares. */
#include "guard.inc"
#include "rblwe.h"

guarded rblwe_decrypt, import_and_decrypt, RBLWE_MSG_BYTES

#define CHECKSUM RBLWE_SHARED_KEY_BYTES
#define FRAME_BYTES (CHECKSUM + 8)
#define WITNESS FRAME_BYTES

/* The inner guard vouches only for the arguments that it was given. It leaves them in r1 to r3, so they are
 * compared with the outer witness, and so is a checksum from before the import. Each of the two calls adds
 * its half of the token. */
function import_and_decrypt
    push {r3-r7, lr}
    sub sp, #FRAME_BYTES
    mov r4, r0
    mov r5, r1
    mov r6, r2
    movs r7, #0
    ldrd r0, r1, [r3, #4]
    adds r1, #RBLWE_CPA_SK_BYTES
    bl sum_decrypt_inputs
    str r0, [sp, #CHECKSUM]

    mov r0, sp
    mov r1, r6
    bl rblwe_import_key
    add r7, #GUARD_PASSED_WORD & 0xFF00FF00
    cbnz r0, 1f
    mov r0, r4
    mov r1, r5
    mov r2, sp
    bl rblwe_decrypt_shared
    add r7, #GUARD_PASSED_WORD & 0x00FF00FF
    cbnz r0, 1f

    ldr r6, [sp, #WITNESS]
    ldrd r4, r0, [r6]
    eors r4, r1
    eors r2, r0
    sub r3, sp, r3
    orrs r4, r2
    orrs r4, r3
    add r1, sp, #2 * RBLWE_N
    bl sum_decrypt_inputs
    ldr r1, [sp, #CHECKSUM]
    eors r0, r1
    orrs r0, r4
    cmp r0, #1
    sbcs r0, r0
    bl declassify
    ands r0, r7

1:  mov r7, r0
    mov r0, sp
    movw r1, #FRAME_BYTES
    bl wipe_words
    mov r0, r7
    add sp, #FRAME_BYTES
    pop {r3-r7, pc}
end_function import_and_decrypt
