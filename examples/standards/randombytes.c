/* The one function that the libraries need: here, the Secure Element's TRNG. A product also needs a timeout
 * and a health test, as pqboard's firmware/app/standard/entropy.c has. */
#include "mlkem.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CMU_CLKEN1 REGISTER(0x40008068)
#define SE_FIFO REGISTER(0x4C000000)
#define SE_TX_STATUS REGISTER(0x4C000040)
#define SE_RX_STATUS REGISTER(0x4C000044)
#define SE_TX_HEADER REGISTER(0x4C000050)
#define SE_RX_HEADER REGISTER(0x4C000054)

enum { MAILBOX_CLOCK = 1 << 10, READY = 1 << 20, STATUS = 15 << 16, REALIGN = 1 << 29, LAST_BUFFER = 1 };
enum { GET_RANDOM = 0x07000000, MESSAGE_BYTES = 20 };

/* The libraries ask for 32 or 64 bytes, so `count` is a whole number of words, as the command needs. */
int randombytes(uint8_t *out, size_t count)
{
    const uintptr_t output[3] = {(uintptr_t)out, LAST_BUFFER, count | REALIGN};
    CMU_CLKEN1 |= MAILBOX_CLOCK;
    __asm__ volatile("dsb" : : "r"(output) : "memory");
    while (!(SE_TX_STATUS & READY)) {
    }
    SE_TX_HEADER = MESSAGE_BYTES;
    SE_FIFO = GET_RANDOM;
    SE_FIFO = 0; /* no input */
    SE_FIFO = (uintptr_t)output;
    SE_FIFO = count;
    while (!(SE_RX_STATUS & READY)) {
    }
    __asm__ volatile("dsb" : : "r"(output) : "memory");
    return SE_RX_HEADER & STATUS ? -1 : 0;
}
