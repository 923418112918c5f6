/* masked_decode of shared_tuned.h: the top bit of x + y, 32 coefficients at a time, where x and y are
 * the shares of w. Each share alone is harmless, though a chosen ciphertext can make it far from uniform.
 * So no value, register or bus transfer may combine anything of x with anything of y, unless masked. */
#include "decode_offsets.inc"
#include "thumb.inc"

#define GROUP_BYTES 32
/* Where the transposition leaves a group's word of bit b. */
#define PLANE(b) (4 * (((b) & 3) * 2 + ((b) >> 2)))

/* In a and b, and in c and d, swaps the first's upper fields with the second's lower ones. */
.macro swap_fields a, b, c, d, width, lower
    eor r2, \b, \a, lsr #\width
    eor r3, \d, \c, lsr #\width
    and r2, r2, #\lower
    and r3, r3, #\lower
    eor \a, \a, r2, lsl #\width
    eor \c, \c, r3, lsl #\width
    eor \b, \b, r2
    eor \d, \d, r3
.endm

/* Words k and k + 4 of the group, with their middle halves swapped. r1 has word k's offsets. */
.macro load_halves first, second, k, centred
    ldr r2, [r0, #4 * \k]
    ldr r3, [r0, #4 * \k + 16]
    .if \centred
    usub8 r2, r2, r1
    usub8 r3, r3, r1
    uadd8 r1, r1, ip
    usub8 r3, r3, lr
    .endif
    pkhbt \first, r2, r3, lsl #16
    pkhtb \second, r3, r2, asr #16
.endm

/* Transposes one share in place: coefficient i of a group becomes bit i of each of its eight words. */
.macro slicer name, centred
function \name
    add r1, r0, #RBLWE_N
    push {r1, r4-r11, lr}
    .if \centred
    load_first_offsets r1
    mov ip, #0x04040404
    mov lr, #0x10101010
    .endif
    .balign 4
1:  load_halves r4, r8, 0, \centred
    load_halves r5, r9, 1, \centred
    load_halves r6, r10, 2, \centred
    load_halves r7, r11, 3, \centred
    .if \centred
    uadd8 r1, r1, lr
    .endif
    swap_fields r4, r6, r5, r7, 8, 0x00FF00FF
    swap_fields r8, r10, r9, r11, 8, 0x00FF00FF
    swap_fields r4, r5, r6, r7, 4, 0x0F0F0F0F
    swap_fields r8, r9, r10, r11, 4, 0x0F0F0F0F
    swap_fields r4, r8, r5, r9, 2, 0x33333333
    swap_fields r6, r10, r7, r11, 2, 0x33333333
    swap_fields r4, r6, r5, r7, 1, 0x55555555
    swap_fields r8, r10, r9, r11, 1, 0x55555555
    ldr r2, [sp]
    .irp word, r4, r5, r6, r7, r8, r9, r10, r11
    str \word, [r0], #4
    .endr
    repeat_until r0, r2
    scrub
    pop {r1, r4-r11, pc}
end_function \name
.endm

slicer slice_centred_share, 1
slicer slice_share, 0

/* Each register keeps to one role, which is what makes its overwrites harmless. No instruction on
 * these sets the flags. */
msg .req r0
planes .req r1
masks .req r2
next_masks .req r3
x .req r4
y .req r5
x_term .req r6
y_term .req r7
even_mask .req r8
odd_mask .req r9
even_carry .req r10
odd_carry .req r11
carry_term .req ip

/* Reloading a mask puts it on the bus between the two shares. */
.macro load_planes bit
    ldr y, [planes, #RBLWE_N + PLANE(\bit)]
    ldr even_mask, [masks]
    ldr x, [planes, #PLANE(\bit)]
    ldr odd_mask, [next_masks]
.endm

/* From carry = c + mask, next = majority(x, y, c) + next_mask, all over GF(2). That is
 * next_mask + x (y + carry) + x mask + y mask + y carry. The value of each term is spread in a way that
 * depends on one share at most, and next_mask joins before any two terms meet. */
.macro carry_step bit, next, next_mask, carry, mask
    load_planes \bit
    eor \next, y, \carry
    and \next, \next, x
    eor \next, \next_mask, \next
    and x_term, \mask, x
    eor \next, \next, x_term
    and y_term, y, \mask
    eor \next, \next, y_term
    and carry_term, \carry, y
    eor \next, \next, carry_term
.endm

.macro store_top_bit carry, mask
    load_planes (RBLWE_LOG_Q - 1)
    eor \carry, \carry, x
    eor \carry, y, \carry /* y keeps out of the operand latch that x was in */
    str \mask, [msg, #RBLWE_BINARY_BYTES]
    str lr, [msg] /* a public word between the message's shares, on the bus */
    str \carry, [msg], #4
    ldr \carry, [sp] /* and another before the next mask */
.endm

/* Group g masks its carries with words g - 1 and g of `random` by turns; the first group wraps round. */
function masked_decode
    push {r0-r2, r4-r11, lr}
    mov r0, r1
    bl slice_centred_share
    ldr r0, [sp, #4]
    add r0, #RBLWE_N
    bl slice_share
    pop {msg, planes, next_masks}
    add masks, next_masks, #RBLWE_BINARY_BYTES - 4
    add lr, msg, #RBLWE_BINARY_BYTES
    .balign 4
1:  ldr even_carry, [masks]
    .irp bit, 0, 2, 4
    carry_step \bit, odd_carry, odd_mask, even_carry, even_mask
    carry_step (\bit + 1), even_carry, even_mask, odd_carry, odd_mask
    .endr
#if RBLWE_LOG_Q == 8
    carry_step 6, odd_carry, odd_mask, even_carry, even_mask
    store_top_bit odd_carry, odd_mask
#else
    store_top_bit even_carry, even_mask
#endif
    /* Neighbouring groups have a mask in common, which would cancel in an overwrite. */
    .irp register, even_carry, odd_carry, carry_term
    mov \register, #0
    .endr
    mov masks, next_masks
    adds next_masks, #4
    adds planes, #GROUP_BYTES
    repeat_until msg, lr
    scrub
    pop {r4-r11, pc}
end_function masked_decode
