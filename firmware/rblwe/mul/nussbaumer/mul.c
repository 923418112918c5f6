#include "mul.h"

#include "ct.h"
#include "nussbaumer.h"

void poly_mul_binary(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N],
                     const uint8_t bits[RBLWE_BINARY_BYTES])
{
    nussbaumer_spectrum public, secret[2];
    nussbaumer_transform(&public, a);
    nussbaumer_transform_bits(&secret[0], bits);
    nussbaumer_multiply(out, &public, &secret[0], &secret[1]);
    wipe(secret, sizeof secret);
}
