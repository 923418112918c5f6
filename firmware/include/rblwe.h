/* The public API. An image holds one scheme, CPA or CCA, at one parameter set.
 *
 * Each function returns RBLWE_OK, or a negative error of status.h with its outputs zeroed.
 * Buffers may have any alignment and must not overlap. No start-up code is needed beyond loading
 * the image and turning the FPU on. Nothing here is reentrant. */
#ifndef RBLWE_H
#define RBLWE_H

#include "params.h"
#include "status.h"

#define RBLWE_MSG_BYTES RBLWE_BINARY_BYTES
#define RBLWE_PK_BYTES (2 * RBLWE_N) /* a, p */

#define RBLWE_CPA_SK_BYTES RBLWE_BINARY_BYTES                            /* r2 */
#define RBLWE_CPA_CT_BYTES (2 * RBLWE_N)                                 /* c1, c2 */
#define RBLWE_CPA_KEYGEN_COIN_BYTES (RBLWE_N + 2 * RBLWE_BINARY_BYTES)   /* a, r1, r2 */
#define RBLWE_CPA_ENCRYPT_COIN_BYTES (3 * RBLWE_BINARY_BYTES)            /* e1, e2, e3 */

#define RBLWE_CCA_SK_TAIL_BYTES (RBLWE_PK_BYTES + 2 * RBLWE_HASH_BYTES)  /* pk, H(0, pk), z */
#define RBLWE_CCA_SK_BYTES (RBLWE_CPA_SK_BYTES + RBLWE_CCA_SK_TAIL_BYTES)
#define RBLWE_CCA_CT_BYTES (RBLWE_CPA_CT_BYTES + RBLWE_MSG_BYTES + RBLWE_HASH_BYTES) /* c1 to c4 */
#define RBLWE_CCA_KEYGEN_COIN_BYTES (RBLWE_CPA_KEYGEN_COIN_BYTES + RBLWE_HASH_BYTES) /* then z */
#define RBLWE_CCA_ENCRYPT_COIN_BYTES RBLWE_BINARY_BYTES                  /* v */

#define RBLWE_SHARED_SECRET_BYTES RBLWE_HASH_BYTES
/* Two shares of r2, a byte a coefficient, that add up to it mod q; then the rest of sk. */
#define RBLWE_SHARED_KEY_BYTES (2 * RBLWE_N + RBLWE_CCA_SK_TAIL_BYTES)

#ifndef __ASSEMBLER__

#include <stdint.h>

int rblwe_keygen(uint8_t *pk, uint8_t *sk);
int rblwe_encrypt(uint8_t *ct, const uint8_t *msg, const uint8_t *pk);
/* CCA rejection is implicit: an invalid ciphertext gives RBLWE_OK and a pseudorandom message. */
int rblwe_decrypt(uint8_t *msg, const uint8_t *ct, const uint8_t *sk);

/* The same with the caller's coins, for test vectors. */
int rblwe_keygen_coins(uint8_t *pk, uint8_t *sk, const uint8_t *coins);
int rblwe_encrypt_coins(uint8_t *ct, const uint8_t *msg, const uint8_t *pk, const uint8_t *coins);

/* Fills the entropy pool, so that the next operation need not wait for the TRNG. `tuned-full`'s Decrypt takes
 * more than the pool holds, and draws the rest while it works. */
int rblwe_prefetch(void);

/* CCA images only. */
int crypto_kem_keypair(uint8_t *pk, uint8_t *sk);
int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk);
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);

/* Masked images only. Each decryption refreshes the shares in `key`, which an error leaves usable. */
int rblwe_import_key(uint8_t *key, const uint8_t *sk);
int rblwe_decrypt_shared(uint8_t *msg, const uint8_t *ct, uint8_t *key);

/* `tuned-full` only. The output is two shares, one after the other, whose xor is the message or the shared
 * secret. Nothing that depends on r2 is ever unmasked, not even whether the ciphertext is valid. */
int rblwe_decrypt_masked(uint8_t *msg_shares, const uint8_t *ct, uint8_t *key);
int crypto_kem_dec_masked(uint8_t *ss_shares, const uint8_t *ct, uint8_t *key);

#endif
#endif
