/* The CPA scheme on given coins, which both wire formats build on. Any alignment; no overlap.
 * The time depends on secrets only as far as the `mul` slot's does. */
#ifndef CPA_H
#define CPA_H

#include "rblwe.h"

/* Slot `cpa`. After a failure, the caller must wipe the outputs. */
int cpa_keygen(uint8_t pk[RBLWE_PK_BYTES], uint8_t r2[RBLWE_BINARY_BYTES],
               const uint8_t coins[RBLWE_CPA_KEYGEN_COIN_BYTES]);
void cpa_encrypt(uint8_t ct[RBLWE_CPA_CT_BYTES], const uint8_t msg[RBLWE_MSG_BYTES],
                 const uint8_t pk[RBLWE_PK_BYTES], const uint8_t coins[RBLWE_CPA_ENCRYPT_COIN_BYTES]);

/* Slot `key` owns every product with r2. This one is p = r1 - a * r2. */
int key_public_polynomial(uint8_t p[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t r1[RBLWE_BINARY_BYTES],
                          const uint8_t r2[RBLWE_BINARY_BYTES]);
/* Only the choice `plain` has this; `shared` has shared.h. Bytes of `ct` count mod q. */
void cpa_decrypt(uint8_t msg[RBLWE_MSG_BYTES], const uint8_t ct[RBLWE_CPA_CT_BYTES],
                 const uint8_t r2[RBLWE_BINARY_BYTES]);

#endif
