/* Shift and add, a byte at a time. Zero coefficients are skipped, so the time reveals `bits`. */
#include "coefficients.h"
#include "mul.h"

void poly_mul_binary(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t bits[RBLWE_BINARY_BYTES])
{
    memset(out, 0, RBLWE_N);
    for (size_t shift = 0; shift < RBLWE_N; shift++) {
        if (!bit_at(bits, shift)) {
            continue;
        }
        size_t kept = RBLWE_N - shift;
        for (size_t i = 0; i < kept; i++) {
            out[shift + i] += a[i];
        }
        for (size_t i = 0; i < shift; i++) { /* x^n = -1 */
            out[i] -= a[kept + i];
        }
    }
    poly_reduce(out);
}
