/* CPA decryption on two shares, for the tuned flows: the choice `shared_tuned` of the slot `key`.
 *
 * The names and the layout of shares are those of shared.h. Buffers may have any alignment.
 * Only assembly touches a share, and each assembly function ends in `scrub`, so the C between them
 * has nothing but pointers to spill or to combine. docs/design/masking.md has the argument. */
#ifndef SHARED_TUNED_H
#define SHARED_TUNED_H

#include "hash_queue.h"
#include "rblwe.h"
#include "rng_draw.h"

#define MASKED_DECODER_RANDOM_BYTES RBLWE_BINARY_BYTES
#define SHARED_DECRYPT_RANDOM_BYTES (RBLWE_N + MASKED_DECODER_RANDOM_BYTES)

/* The Secure Element's work during a decryption: a draw that is filling `random`, then some hashes. */
typedef struct {
    rng_draw draw;
    hash_queue *hashes;
} shared_background;

/* Splits a binary polynomial; the first share comes from the TRNG. After an error there are no shares. */
int share_binary(uint8_t shares[2 * RBLWE_N], const uint8_t bits[RBLWE_BINARY_BYTES]);

/* out = a + b, and out = a - b, bytewise. `out` may be `a`. */
void share_add(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t b[RBLWE_N]);
void share_subtract(uint8_t out[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t b[RBLWE_N]);

/* Shares of a * s, from shares of s. */
void shared_product(uint8_t product[2 * RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t s[2 * RBLWE_N]);

/* Shares of the message, from shares of w, which it leaves transposed for the caller to wipe. */
void masked_decode(uint8_t msg[2 * RBLWE_MSG_BYTES], uint8_t w[2 * RBLWE_N],
                   const uint8_t random[MASKED_DECODER_RANDOM_BYTES]);

/* Refreshes the shares of r2 in place, then multiplies and decodes. If the draw fails, it returns the
 * error before it has touched a share. With a null `background`, `random` is ready and nothing can fail. */
int shared_cpa_decrypt(uint8_t msg[2 * RBLWE_MSG_BYTES], const uint8_t ct[RBLWE_CPA_CT_BYTES],
                       uint8_t r2[2 * RBLWE_N], const uint8_t random[SHARED_DECRYPT_RANDOM_BYTES],
                       shared_background *background);

/* The one place where two shares meet. */
void combine_message(uint8_t msg[RBLWE_MSG_BYTES], const uint8_t shares[2 * RBLWE_MSG_BYTES]);

#endif
