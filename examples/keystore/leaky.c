#include "keystore.h"

int verify_tag(const uint8_t *tag, const uint8_t *secret_tag, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (tag[i] != secret_tag[i]) {
            return -1;
        }
    }
    return 0;
}

static char hex_digit(uint32_t nibble)
{
    return "0123456789abcdef"[nibble];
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
    return (16 * secret + 1664) / 3329 % 16;
}
