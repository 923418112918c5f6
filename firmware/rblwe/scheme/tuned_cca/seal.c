#include "seal.h"

#include "ct.h"
#include "fused.h"

void seal(uint8_t pair[RBLWE_CPA_CT_BYTES], seal_state *state, hash_queue *hashes)
{
    const uint8_t *e1 = state->scratch.noise, *e2 = e1 + RBLWE_BINARY_BYTES, *e3 = e2 + RBLWE_BINARY_BYTES;
    for (unsigned block = 0; block <= HASH_BLOCKS; block++) {
        hash_advance(hashes); /* the last of these waits for e1 */
    }
    ring_transform_bits(&state->scratch.e1, e1);
    /* At n = 512 there are more steps than blocks left, so the first product pairs its steps up. */
    for (unsigned step = 0; step < RING_STEPS; step++) {
        if (step == 2) {
            hash_advance(hashes);
        }
        ring_multiply_step(pair, &state->a, &state->scratch.e1, &state->scratch.work, step);
    }
    for (unsigned step = 0; step < RING_STEPS; step++) {
        hash_advance(hashes);
        ring_multiply_step(pair + RBLWE_N, &state->p, &state->scratch.e1, &state->scratch.work, step);
    }
    hash_advance(hashes); /* e2 and e3 are in by now */
    add_noise(pair, e2);
    add_noise_and_message(pair + RBLWE_N, e3, state->secret.v);
}

NOINLINE void apply_pad(uint8_t out[RBLWE_MSG_BYTES], const uint8_t in[RBLWE_MSG_BYTES], const seal_state *state)
{
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += 4) {
        store_word(out + i, load_word(in + i) ^ load_word(state->secret.pad + i));
    }
}
