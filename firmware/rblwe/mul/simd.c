/* Shift and add with UADD8 and USUB8. Zero coefficients are skipped, so the time reveals `bits`. */
#include "mul.h"
#include "rows.h"

void poly_mul_binary(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t bits[RBLWE_BINARY_BYTES])
{
    memset(out, 0, RBLWE_N);
    for (size_t shift = 0; shift < RBLWE_N; shift++) {
        if (bit_at(bits, shift)) {
            add_row(out, a, shift, ~0u);
        }
    }
    poly_reduce(out);
}
