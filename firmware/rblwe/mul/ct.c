/* Shift and add in constant time: every row is added, masked by its coefficient. */
#include "mul.h"
#include "rows.h"

void poly_mul_binary(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t bits[RBLWE_BINARY_BYTES])
{
    memset(out, 0, RBLWE_N);
    for (size_t shift = 0; shift < RBLWE_N; shift++) {
        add_row(out, a, shift, ct_mask(bit_at(bits, shift)));
    }
    poly_reduce(out);
}
