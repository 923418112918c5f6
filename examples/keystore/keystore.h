/* Three things that firmware does with secrets. leaky.c and fixed.c give the same answers. */
#include <stddef.h>
#include <stdint.h>

/* 0 if the `len` bytes of `tag` equal those of `secret_tag`, else -1. */
int verify_tag(const uint8_t *tag, const uint8_t *secret_tag, size_t len);

/* Writes 2 * `len` hex digits. */
void key_to_hex(char *out, const uint8_t *key, size_t len);

/* Rounds a coefficient below 3329 to four bits, as ML-KEM does. */
uint32_t compress(uint32_t secret);
