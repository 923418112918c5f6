/* Products and squares in the binary fields of AIMer and FAEST.
 *
 *     GF(2^128)  x^128 + x^7 + x^2 + x + 1
 *     GF(2^192)  x^192 + x^7 + x^2 + x + 1
 *     GF(2^256)  x^256 + x^10 + x^5 + x^2 + 1
 *
 * An element is 16, 24 or 32 bytes, and bit i of byte k is the coefficient of x^(8k + i). Buffers may have any
 * alignment, and may be the same buffer. No branch or address depends on an element. Nothing here wipes:
 * parts of the operands stay in the scratch registers and, in the scalar code, on the stack. */
#ifndef GF2N_H
#define GF2N_H

#include <stdint.h>

void gf128_mul(uint8_t *out, const uint8_t *a, const uint8_t *b);
void gf192_mul(uint8_t *out, const uint8_t *a, const uint8_t *b);
void gf256_mul(uint8_t *out, const uint8_t *a, const uint8_t *b);

void gf128_sqr(uint8_t *out, const uint8_t *a);
void gf192_sqr(uint8_t *out, const uint8_t *a);
void gf256_sqr(uint8_t *out, const uint8_t *a);

#endif
