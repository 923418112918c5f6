/* Apart from kem.c, so that a configuration can mask this function alone. */
#include "kem.h"

int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk)
{
    uint8_t msg[RBLWE_MSG_BYTES];
    return derive_secret(ss, msg, rblwe_decrypt(msg, ct, sk));
}
