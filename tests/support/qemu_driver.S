@ Runs short programs on QEMU's Cortex-M55, each from the state in its record, and writes the records to a file.
@ A program ends in SVC. That and any fault come to `next`, which saves the state and returns into the next program.
@ A record is r0-r3, r12, lr, pc and xPSR as they are stacked; r4-r11; s0-s31; FPSCR; VPR; and a sum of the data.

    .arch armv8.1-m.main
    .fpu fpv5-d16
    .arch_extension mve.fp
    .syntax unified
    .thumb

    .equ COUNT, 0x60000000
    .equ CLEAN_DATA, COUNT + 4
    .equ RECORDS, CLEAN_DATA + DATA_BYTES
    .equ RECORD_BYTES, 4 * 51

    .section .vectors, "a"
    .word 0x20080000, start
    .rept 14
    .word next
    .endr

    .text
    .thumb_func
start:
    ldr     r0, =0xe000ed88         @ CPACR: the FPU is on
    mov     r1, #0xf00000
    str     r1, [r0]
    ldr     r0, =0xe000ef34         @ FPCCR: an exception leaves its registers alone
    movs    r1, #0
    str     r1, [r0]
    isb
    svc     #0

    .thumb_func
next:
    ldr     r1, =current
    ldr     r0, [r1]
    ldr     r2, =RECORDS
    cbz     r0, load
    add     r2, r0, #32
    stm     r2!, {r4-r11}
    vstm    r2!, {s0-s31}
    ldm     sp, {r4-r11}
    stm     r0, {r4-r11}
    vmrs    r4, fpscr
    vmrs    r5, vpr
    ldr     r7, =data
    movs    r6, #0
    mov     r8, #1
1:  ldr     r3, [r7], #4
    mla     r6, r3, r8, r6
    add     r8, #2
    cmp     r8, #DATA_BYTES / 2
    blo     1b
    stm     r2!, {r4-r6}
load:
    str     r2, [r1]
    ldr     r0, =COUNT
    ldr     r3, [r0]
    subs    r3, #1
    bmi     finish
    str     r3, [r0], #4
    ldr     r7, =data
    mov     r8, #DATA_BYTES
2:  subs    r8, #4
    ldr     r3, [r0, r8]
    str     r3, [r7, r8]
    bne     2b
    ldm     r2!, {r4-r11}
    stm     sp, {r4-r11}
    ldm     r2!, {r4-r11}
    vldm    r2!, {s0-s31}
    ldm     r2, {r0, r1}
    vmsr    fpscr, r0
    vmsr    vpr, r1
    bx      lr

finish:
    ldr     r3, =RECORDS
    subs    r4, r2, r3
    movs    r0, #1                  @ SYS_OPEN
    adr     r1, opening
    bkpt    #0xab
    push    {r0, r3, r4}
    movs    r0, #5                  @ SYS_WRITE
    mov     r1, sp
    bkpt    #0xab
    movs    r0, #0x18               @ SYS_EXIT
    ldr     r1, =0x20026
    bkpt    #0xab

    .balign 4
opening:
    .word   name, 5, 7
name:
    .asciz  "results"
    .ltorg

    .global programs
programs:
    .incbin "programs"

    .bss
    .global data
data:
    .space  DATA_BYTES
current:
    .space  4
