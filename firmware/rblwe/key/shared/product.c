/* A share is not binary, so it needs the general schoolbook product. */
#include "ct.h"
#include "shared.h"

static NOINLINE void poly_mul_bytes(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t b[RBLWE_N])
{
    for (size_t k = 0; k < RBLWE_N; k++) {
        uint32_t sum = 0;
        for (size_t i = 0; i <= k; i++) {
            sum += a[i] * b[k - i];
        }
        for (size_t i = k + 1; i < RBLWE_N; i++) { /* x^n = -1 */
            sum -= a[i] * b[RBLWE_N + k - i];
        }
        out[k] = (uint8_t)sum;
    }
}

void shared_product(uint8_t product[2 * RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t s[2 * RBLWE_N])
{
    poly_mul_bytes(product, a, s);
    poly_mul_bytes(product + RBLWE_N, a, s + RBLWE_N);
}
