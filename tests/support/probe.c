/* Test firmware for the board: says "ready", then runs one experiment for each letter it receives. */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define SE(offset) REG(0x4C000000 + (offset))
#define CYCCNT REG(0xE0001004)

static volatile uint32_t interrupts = 1; /* keeps .data, and so .bss, in RAM */
static uint32_t output[8], descriptor[3];

static void put(uint8_t byte) { REG(0x5005C03C) = byte; }

static void put_word(uint32_t word)
{
    for (int i = 0; i < 32; i += 8)
        put(word >> i);
}

static uint8_t get(void)
{
    while (!(REG(0x5005C018) & 0x80)) {
        __asm__ volatile("wfi");
        REG(0xE000E280) = 1 << 9;
    }
    return REG(0x5005C024);
}

static uint32_t now(void)
{
    __asm__ volatile("isb");
    return CYCCNT;
}

static void start_random(void *to)
{
    descriptor[0] = (uint32_t)to, descriptor[1] = 1, descriptor[2] = 32;
    __asm__ volatile("dsb" ::: "memory");
    SE(0x50) = 20, SE(0) = 0x07000000, SE(0) = 0, SE(0) = (uint32_t)descriptor, SE(0) = 32;
}

static void on_reply(void)
{
    SE(0x58) = 0;
    interrupts++;
}

static void on_tick(void) { interrupts++; }

static void sleep_until(uint32_t count)
{
    REG(0xE000E280) = 1 << 9;
    while (interrupts < count)
        __asm__ volatile("wfi; cpsie i; isb; cpsid i");
}

static void random_by(uint8_t letter)
{
    uint32_t start = now();
    output[0] = interrupts = 0;
    start_random(letter == 'b' ? (void *)0x30000000 : output);
    uint32_t early = *(volatile uint32_t *)output;
    if (letter == 'i') {
        SE(0x58) = 2;
        sleep_until(1);
    }
    while (!(SE(0x44) & 1 << 20)) {
    }
    put_word(now() - start), put_word(SE(0x54) >> 16), put_word(early);
    for (int i = 0; i < 8; i++)
        put_word(((volatile uint32_t *)output)[i]);
}

static void experiment(uint8_t letter)
{
    uint32_t first, second;
    switch (letter) {
    case 'r': /* random bytes, by polling */
    case 'i': /* by interrupt */
    case 'b': /* to a bad pointer */
        return random_by(letter);
    case 'c': /* 1,003 instructions from one read of CYCCNT to the next */
        __asm__ volatile("isb; ldr %0, [%2]; mov r3, #500; 1: subs r3, #1; bne 1b; isb; ldr %1, [%2]"
                         : "=&r"(first), "=&r"(second) : "r"(&CYCCNT) : "r3", "cc");
        return put_word(second - first);
    case 'n': /* 6 instructions, with no barrier */
        __asm__ volatile("nop; ldr %0, [%2]; nop; nop; nop; nop; nop; ldr %1, [%2]; nop"
                         : "=&r"(first), "=&r"(second) : "r"(&CYCCNT));
        return put_word(second - first);
    case 't': /* ten SysTick periods of 100,000 */
        first = now(), interrupts = 0;
        REG(0xE000E014) = 99999, REG(0xE000E018) = 0, REG(0xE000E010) = 7;
        sleep_until(10);
        REG(0xE000E010) = 0;
        return put_word(now() - first);
    case 'h':
        for (;;) {
        }
    case 'j':
        return ((void (*)(void))0x30000001)();
    case 'x':
        REG(0xE000ED0C) = 0x05FA0004;
        for (;;)
            __asm__ volatile("wfi");
    default:
        return put(letter ^ 0x80);
    }
}

static void reset(void)
{
    __asm__ volatile("cpsid i");
    REG(0x50009064) = 1 << 9 | 1 << 26, REG(0x50009068) = 1 << 10;
    REG(0x5003D0D0) = 0xC0, REG(0x5003D0C4) = 0x44000000, REG(0x5003D0CC) = 1;
    REG(0x5003C7B0) = 0x70003, REG(0x5003C7A8) = 0x80003, REG(0x5003C798) = 0x14;
    REG(0x5005C004) = 1, REG(0x5005C04C) = 4, REG(0x5005C014) = 5;
    REG(0xE000E100) = 1 << 9, REG(0xE000E108) = 1 << (67 - 64);
    REG(0xE0001000) = 1;
    for (const char *text = "ready\n"; *text; text++)
        put(*text);
    for (;;)
        experiment(get());
}

__attribute__((section(".vectors"), used)) static void (*const vectors[16 + 68])(void) = {
    (void (*)(void))0x20040000, reset, [15] = on_tick, [16 + 67] = on_reply};
