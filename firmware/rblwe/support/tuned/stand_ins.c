/* What the tuned flows call, built on the plain mul.h and decoder.h. These are weak, so that a
 * multiplier or a decoder with a faster form of its own replaces them at link time. */
#include "ct.h"
#include "decoder.h"
#include "fused.h"
#include "mul.h"
#include "ring.h"

#define WEAK __attribute__((weak))

WEAK void ring_transform(ring_spectrum *out, const uint8_t poly[RBLWE_N])
{
    memcpy(out, poly, RBLWE_N);
}

WEAK void ring_transform_bits(ring_spectrum *out, const uint8_t bits[RBLWE_BINARY_BYTES])
{
    memcpy(out, bits, RBLWE_BINARY_BYTES);
}

WEAK void ring_multiply_step(uint8_t out[RBLWE_N], const ring_spectrum *poly, const ring_spectrum *bits,
                             ring_workspace *work, unsigned step)
{
    (void)work;
    if (step == 0) {
        poly_mul_binary(out, (const uint8_t *)poly, (const uint8_t *)bits);
    }
}

WEAK void decode_sum(uint8_t msg[RBLWE_BINARY_BYTES], uint8_t product[RBLWE_N], const uint8_t c2[RBLWE_N])
{
    for (size_t i = 0; i < RBLWE_N; i++) {
        product[i] += c2[i];
    }
    decode_message(msg, product);
}
