/* ML-KEM, as FIPS 203 defines it. Define MLKEM_SET as 512, 768 or 1024, for the library and for your own code.
 *
 * Each function returns MLKEM_OK, or a negative error with its outputs zeroed. Buffers may have any alignment
 * and must not overlap. The library keeps no state, and wipes the stack that it used. It needs the DSP
 * instructions, and no FPU. Assembly may include this file. */
#ifndef MLKEM_H
#define MLKEM_H

#if MLKEM_SET == 512
#define MLKEM_K 2
#define MLKEM_CT_BYTES 768
#elif MLKEM_SET == 768
#define MLKEM_K 3
#define MLKEM_CT_BYTES 1088
#elif MLKEM_SET == 1024
#define MLKEM_K 4
#define MLKEM_CT_BYTES 1568
#else
#error "MLKEM_SET must be 512, 768 or 1024"
#endif

#define MLKEM_PK_BYTES (384 * MLKEM_K + 32)
#define MLKEM_SK_BYTES (768 * MLKEM_K + 96)
#define MLKEM_SS_BYTES 32
#define MLKEM_SEED_BYTES 64
#define MLKEM_MESSAGE_BYTES 32

#define MLKEM_OK 0
#define MLKEM_ERR_PUBLIC_KEY (-1) /* a coefficient of the encapsulation key is not below q */
#define MLKEM_ERR_SECRET_KEY (-2) /* the decapsulation key does not hold the hash of its encapsulation key */
#define MLKEM_ERR_RANDOM (-4)     /* randombytes failed */

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* You provide this. It fills `out` from an approved generator and returns 0, or returns anything else. */
int randombytes(uint8_t *out, size_t count);

/* ML-KEM.KeyGen, Encaps and Decaps with their input checks, under pqm4's names. A wrong ciphertext is no error:
 * it gives a secret that the sender cannot know. */
int crypto_kem_keypair(uint8_t *pk, uint8_t *sk);
int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk);
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);

/* For test vectors, and for a key that is stored as its seed, d || z. Never use a message twice. */
int mlkem_keypair_seeded(uint8_t *pk, uint8_t *sk, const uint8_t *seed);
int mlkem_enc_seeded(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *message);

#ifdef __cplusplus
}
#endif

#endif
#endif
