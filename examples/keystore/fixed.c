#include "keystore.h"

/* Hides a value from the optimiser, which could turn arithmetic on it back into a branch. */
static uint32_t barrier(uint32_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

int verify_tag(const uint8_t *tag, const uint8_t *secret_tag, size_t len)
{
    uint32_t difference = 0;
    for (size_t i = 0; i < len; i++) {
        difference = barrier(difference | (tag[i] ^ secret_tag[i]));
    }
    return -(int)((difference + 255) >> 8);
}

static char hex_digit(uint32_t nibble)
{
    uint32_t is_letter = barrier(9 - nibble) >> 8;
    return (char)('0' + nibble + (is_letter & ('a' - '0' - 10)));
}

void key_to_hex(char *out, const uint8_t *key, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = hex_digit(key[i] >> 4);
        out[2 * i + 1] = hex_digit(key[i] & 15);
    }
}

uint32_t compress(uint32_t secret)
{
    /* 1290168 is 2^32 / 3329, rounded up: exact for every dividend here. */
    return (uint32_t)((uint64_t)(16 * secret + 1664) * 1290168 >> 32) % 16;
}
