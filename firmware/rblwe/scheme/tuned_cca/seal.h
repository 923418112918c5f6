/* The CPA encryption inside both CCA Encrypt and CCA Decrypt, interleaved with the hashes that feed it. */
#ifndef SEAL_H
#define SEAL_H

#include "hash_queue.h"
#include "rblwe.h"
#include "ring.h"

typedef struct {
    ring_spectrum a, p;
    struct {
        ring_spectrum e1;
        ring_workspace work;
        uint8_t noise[RBLWE_CPA_ENCRYPT_COIN_BYTES];
    } scratch;
    struct {
        uint8_t v[RBLWE_BINARY_BYTES], msg[RBLWE_MSG_BYTES]; /* hashed as one */
        uint8_t pad[RBLWE_MSG_BYTES];
    } secret;
} seal_state;

static inline void seal_prepare(seal_state *state, const uint8_t pk[RBLWE_PK_BYTES])
{
    ring_transform(&state->a, pk);
    ring_transform(&state->p, pk + RBLWE_N);
}

static inline void seal_add_noise_hash(seal_state *state, hash_queue *hashes, const uint8_t *pk_hash)
{
    hash_add(hashes, TAG_NOISE, state->scratch.noise, sizeof state->scratch.noise,
             (const uint8_t *)&state->secret, 2 * RBLWE_MSG_BYTES, pk_hash, RBLWE_HASH_BYTES);
}

static inline void seal_add_pad_hash(seal_state *state, hash_queue *hashes)
{
    hash_add(hashes, TAG_PAD, state->secret.pad, RBLWE_MSG_BYTES, state->secret.v, RBLWE_BINARY_BYTES, NULL, 0);
}

/* Writes c1 and c2. The noise's blocks are next in `hashes`, and another block must follow them: it may
 * still be running on return. The caller wipes `scratch` and `secret`. */
void seal(uint8_t pair[RBLWE_CPA_CT_BYTES], seal_state *state, hash_queue *hashes);

/* out = in XOR pad, which turns m into c3, and c3 into m. */
void apply_pad(uint8_t out[RBLWE_MSG_BYTES], const uint8_t in[RBLWE_MSG_BYTES], const seal_state *state);

#endif
