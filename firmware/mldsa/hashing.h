/* All that ML-DSA derives with SHAKE. Nothing here wipes the stack; see wipe.h. */
#ifndef MLDSA_HASHING_H
#define MLDSA_HASHING_H

#include "keccak.h"
#include "kernels.h"

/* What SampleInBall drew, from which c is quickly made again. */
typedef struct {
    uint8_t signs[8];
    uint8_t places[TAU];
} challenge;

/* mu, of a message and a context of at most 255 bytes. It may overwrite tr. */
void mldsa_hash_message(uint8_t mu[MLDSA_MU_BYTES], const uint8_t tr[TR_BYTES], const uint8_t *context,
                        size_t context_bytes, const uint8_t *message, size_t message_bytes);

/* c~ = H(mu || w1Encode(w1)), a row at a time. */
void mldsa_start_commitment(keccak_sponge *hash, const uint8_t mu[MLDSA_MU_BYTES]);
void mldsa_commit_row(keccak_sponge *hash, const poly *w);
void mldsa_finish_commitment(keccak_sponge *hash, uint8_t c_tilde[C_TILDE_BYTES]);

/* One polynomial of ExpandA, ExpandS or ExpandMask. A mask stays packed. */
void mldsa_expand_a(poly *a, const uint8_t rho[RHO_BYTES], size_t row, size_t column);
void mldsa_expand_s(poly *s, const uint8_t seed[PRIVATE_SEED_BYTES], size_t number);
void mldsa_expand_mask(uint8_t y[Z_BYTES], const uint8_t seed[PRIVATE_SEED_BYTES], size_t number);

/* Both branch on c~, or index by it. */
void mldsa_sample_in_ball(challenge *c, const uint8_t c_tilde[C_TILDE_BYTES]);
void mldsa_challenge_ntt(poly *c_hat, const challenge *c);

#endif
