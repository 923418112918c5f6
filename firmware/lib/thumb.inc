/* Assembler macros that open and close a function. */
    .syntax unified
    .thumb

.macro function name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
\name:
.endm

/* Turns a skipped return into a crash. It outlasts a glitch that skips ten bytes from the return on. */
.macro trap
    .rept 5
    udf #0
    .endr
.endm

.macro end_function name
9:  trap
    .size \name, . - \name
.endm

/* Closes the loop that starts at label 1, on the pointer that it writes through. If a fault made it run
 * past the end, it traps: what it overwrote might otherwise decide the outcome. */
.macro repeat_until pointer, end
    cmp \pointer, \end
    blo 1b
    bne 9f
.endm

/* Leaves no secret in the registers that a caller does not get back. */
.macro clear_scratch
    movs r0, #0
    movs r1, #0
    movs r2, #0
    movs r3, #0
    mov ip, r0
.endm

/* After work on one share: the next to overwrite a register or the GE flags may be the other share. */
.macro scrub
    clear_scratch
    uadd8 r0, r0, r0
.endm
