/* The steps of ML-DSA.Sign_internal that all three ways to sign share. */
#ifndef MLDSA_SIGNING_H
#define MLDSA_SIGNING_H

#include <pqboard.h>
#include <stdbool.h>

#include "hashing.h"

/* Appendix C of FIPS 204 allows a limit. With a key from KeyGen, this one is met less than once in 2^256. */
#define MOST_ATTEMPTS 1024

/* The layout of mldsa_expanded_key. All its polynomials are transformed, and `s` is as mldsa_secret_ntt gives. */
typedef struct __attribute__((may_alias)) {
    uint8_t key[KEY_BYTES];
    poly s[K], t0[K];
    /* The rest is public. */
    uint8_t tr[TR_BYTES];
    poly a[K][L];
} expanded_key;

/* The hints of one attempt. It starts as zeros. */
typedef struct {
    hint_bits rows[K];
    uint32_t count, large_ct0;
} hint_vector;

/* Makes public whether there are any failures, but not how many. The status shows that of a malformed key.
 * Of an attempt, this shows the polynomial and the bound that refuse it, whose chances by design do not depend
 * on s1 or s2. */
static inline bool refuses(uint32_t failures)
{
    return PQBOARD_DECLASSIFIED((failures | -failures) >> 31);
}

/* Zeroes the signature unless `status` is MLDSA_OK. Returns `status`. */
int mldsa_conclude(uint8_t *sig, int status);

/* rho'' = H(K || rnd || mu) */
void mldsa_mask_seed(uint8_t seed[PRIVATE_SEED_BYTES], const uint8_t *key, const uint8_t *rnd, const uint8_t *mu);

/* The transform of row i of s2, joined with that of s1 if it has one. Returns the number of coefficients that
 * are out of range. */
uint32_t mldsa_secret_ntt(poly *s_hat, poly *scratch, const uint8_t *sk, size_t i);

/* Ends the commitment, and draws the challenge from it. */
void mldsa_draw_challenge(challenge *c, uint8_t c_tilde[C_TILDE_BYTES], keccak_sponge *hash);

/* From row i of r = w - cs2, and of ct0. */
void mldsa_add_hints(hint_vector *h, size_t i, const poly *r, const poly *ct0);
/* If h passes its two bounds, packs it into the signature. */
bool mldsa_release_hints(uint8_t *sig, hint_vector *h);

int mldsa_sign_expanded_mu(uint8_t *sig, const uint8_t *mu, const expanded_key *key, const uint8_t *rnd);

#endif
