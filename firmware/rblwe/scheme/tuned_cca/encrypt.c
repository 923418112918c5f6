/* CCA Encrypt. The Secure Element sets the pace: nearly all the arithmetic runs during its hashes. */
#include "rng.h"
#include "seal.h"
#include "wire.h"
#include "words.h"

/* The coins are in state->secret.v, unless `status` is an error. */
static int encrypt(uint8_t *ct, const uint8_t *msg, const uint8_t *pk, seal_state *state, int status)
{
    uint8_t pk_hash[RBLWE_HASH_BYTES];
    hash_queue hashes;
    hash_open(&hashes);
    hashes.status = status;
    hash_add(&hashes, TAG_PUBLIC_KEY, pk_hash, sizeof pk_hash, pk, RBLWE_PK_BYTES, NULL, 0);
    hash_advance(&hashes);
    seal_add_noise_hash(state, &hashes, pk_hash);
    seal_add_pad_hash(state, &hashes);
    memcpy(state->secret.msg, msg, RBLWE_MSG_BYTES);
    bool malformed = pair_is_malformed(pk);
    seal_prepare(state, pk);
    seal(ct, state, &hashes);

    hash_add(&hashes, TAG_CONFIRMATION, ct + C4, RBLWE_HASH_BYTES, state->secret.v, RBLWE_BINARY_BYTES, ct, C4);
    hash_wait(&hashes);
    apply_pad(ct + C3, state->secret.msg, state);
    hash_advance(&hashes);
    wipe_words(&state->scratch, sizeof state->scratch);
    status = hash_drain(&hashes);
    wipe_words(&state->secret, sizeof state->secret);
    if (malformed || status != RBLWE_OK) {
        wipe(ct, RBLWE_CCA_CT_BYTES);
    }
    return malformed ? RBLWE_ERR_MALFORMED : status;
}

int rblwe_encrypt_coins(uint8_t *ct, const uint8_t *msg, const uint8_t *pk, const uint8_t *coins)
{
    seal_state state;
    memcpy(state.secret.v, coins, RBLWE_BINARY_BYTES);
    return encrypt(ct, msg, pk, &state, RBLWE_OK);
}

int rblwe_encrypt(uint8_t *ct, const uint8_t *msg, const uint8_t *pk)
{
    seal_state state;
    return encrypt(ct, msg, pk, &state, rng_bytes(state.secret.v, RBLWE_BINARY_BYTES));
}
