/* ML-DSA, as FIPS 204 defines it. Define MLDSA_SET as 44, 65 or 87, for the library and for your own code.
 *
 * Each function returns MLDSA_OK, or a negative error with its outputs zeroed. Byte buffers may have any
 * alignment and must not overlap. The library keeps no state, and wipes the stack that it used for secrets.
 * It needs the DSP instructions, and no FPU. Assembly may include this file. */
#ifndef MLDSA_H
#define MLDSA_H

#if MLDSA_SET == 44
#define MLDSA_K 4
#define MLDSA_L 4
#define MLDSA_PK_BYTES 1312
#define MLDSA_SK_BYTES 2560
#define MLDSA_SIG_BYTES 2420
#elif MLDSA_SET == 65
#define MLDSA_K 6
#define MLDSA_L 5
#define MLDSA_PK_BYTES 1952
#define MLDSA_SK_BYTES 4032
#define MLDSA_SIG_BYTES 3309
#elif MLDSA_SET == 87
#define MLDSA_K 8
#define MLDSA_L 7
#define MLDSA_PK_BYTES 2592
#define MLDSA_SK_BYTES 4896
#define MLDSA_SIG_BYTES 4627
#else
#error "MLDSA_SET must be 44, 65 or 87"
#endif

#define MLDSA_SEED_BYTES 32
#define MLDSA_RND_BYTES 32
#define MLDSA_MU_BYTES 64
#define MLDSA_MAX_CONTEXT_BYTES 255
#define MLDSA_EXPANDED_KEY_BYTES (96 + 1024 * (MLDSA_K * MLDSA_L + 2 * MLDSA_K))

#define MLDSA_OK 0
#define MLDSA_ERR_SIGNATURE (-1) /* the signature is wrong, malformed, or of another length */
#define MLDSA_ERR_CONTEXT (-2)   /* the context is longer than 255 bytes */
#define MLDSA_ERR_KEY (-3)       /* the secret key has s1 or s2 out of range, or no attempt to sign succeeds */
#define MLDSA_ERR_RANDOM (-4)    /* randombytes failed */

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* You provide this. It fills `out` from an approved generator and returns 0, or returns anything else. */
int randombytes(uint8_t *out, size_t count);

/* ML-DSA.KeyGen, hedged ML-DSA.Sign and ML-DSA.Verify, under pqm4's names. An empty context may be NULL. */
int crypto_sign_keypair(uint8_t *pk, uint8_t *sk);
int crypto_sign_signature_ctx(uint8_t *sig, size_t *sig_bytes, const uint8_t *message, size_t message_bytes,
                              const uint8_t *context, size_t context_bytes, const uint8_t *sk);
int crypto_sign_verify_ctx(const uint8_t *sig, size_t sig_bytes, const uint8_t *message, size_t message_bytes,
                           const uint8_t *context, size_t context_bytes, const uint8_t *pk);

/* The same with the caller's randomness. Here and below, a `rnd` of NULL or of zeros signs deterministically. */
int mldsa_keypair_seeded(uint8_t *pk, uint8_t *sk, const uint8_t *seed);
int mldsa_sign_seeded(uint8_t *sig, const uint8_t *message, size_t message_bytes, const uint8_t *context,
                      size_t context_bytes, const uint8_t *sk, const uint8_t *rnd);

/* Sign_internal and Verify_internal, given mu = SHAKE256(tr || M', 64), where tr = SHAKE256(pk, 64).
 * They serve a message that is hashed elsewhere, HashML-DSA, and NIST's vectors for the internal functions. */
int mldsa_sign_mu(uint8_t *sig, const uint8_t *mu, const uint8_t *sk, const uint8_t *rnd);
int mldsa_verify_mu(const uint8_t *sig, size_t sig_bytes, const uint8_t *mu, const uint8_t *pk);

/* A secret key with its matrix, ready to sign with. It is as secret as the key, signing only reads it, and its
 * layout may change with the library. */
typedef struct {
    uint32_t opaque[MLDSA_EXPANDED_KEY_BYTES / 4];
} mldsa_expanded_key;

int mldsa_expand_key(mldsa_expanded_key *key, const uint8_t *sk);
int mldsa_sign_expanded(uint8_t *sig, const uint8_t *message, size_t message_bytes, const uint8_t *context,
                        size_t context_bytes, const mldsa_expanded_key *key, const uint8_t *rnd);

#ifdef __cplusplus
}
#endif

#endif
#endif
