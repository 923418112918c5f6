/* K-PKE, of section 5. Nothing here wipes. */
#ifndef MLKEM_PKE_H
#define MLKEM_PKE_H

#include "kernels.h"

#define VECTOR_BYTES (K * ENCODED_BYTES)

/* A ciphertext that is being compared with another, piece by piece. They are equal if `next` has reached its
 * end and `difference` is still 0. It has its own seed and nonce for the noise. */
typedef struct {
    const uint8_t *next;
    uint32_t difference, nonce;
    keccak_seed r;
} comparison;

void mlkem_pke_keygen(uint8_t ek[MLKEM_PK_BYTES], uint8_t dk[VECTOR_BYTES], const uint8_t d[SEED_BYTES]);
void mlkem_pke_encrypt(uint8_t c[MLKEM_CT_BYTES], const uint8_t *ek, const uint8_t *m, const uint8_t *r);
void mlkem_pke_decrypt(uint8_t m[MLKEM_MESSAGE_BYTES], const uint8_t *dk, const uint8_t *c);

/* Encrypts, and compares the result with `c` twice. A fault that makes one miss a difference leaves the other. */
void mlkem_pke_reencrypt(comparison both[2], const uint8_t *c, const uint8_t *ek, const uint8_t *m, const uint8_t *r);

#endif
