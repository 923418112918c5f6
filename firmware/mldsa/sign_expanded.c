/* ML-DSA.Sign_internal, Algorithm 7 of FIPS 204, with all that depends only on the key worked out first. */
#include "ct.h"
#include "signing.h"
#include "wipe.h"

_Static_assert(sizeof(expanded_key) == sizeof(mldsa_expanded_key), "mldsa.h has the wrong size");

typedef struct {
    uint8_t mask_seed[PRIVATE_SEED_BYTES], c_tilde[C_TILDE_BYTES];
    uint8_t y[L][Z_BYTES]; /* packed; it becomes z */
    poly y_hat[L];
    poly w[K]; /* it becomes w - cs2 */
} workspace;

/* w = A y, and c from H(mu || HighBits(w)) */
NOINLINE static void commit(workspace *work, challenge *c, const expanded_key *key, const uint8_t *mu, size_t kappa)
{
    for (size_t j = 0; j < L; j++) {
        mldsa_expand_mask(work->y[j], work->mask_seed, kappa + j);
        mldsa_unpack_y(&work->y_hat[j], work->y[j]);
        mldsa_ntt(&work->y_hat[j]);
    }
    keccak_sponge hash;
    mldsa_start_commitment(&hash, mu);
    for (size_t i = 0; i < K; i++) {
        mldsa_dot(&work->w[i], key->a[i], work->y_hat);
        mldsa_inverse_ntt(&work->w[i]);
        mldsa_commit_row(&hash, &work->w[i]);
    }
    mldsa_draw_challenge(c, work->c_tilde, &hash);
}

/* z = y + cs1 and h = MakeHint(-ct0, w - cs2 + ct0), unless a bound refuses the attempt. */
NOINLINE static bool respond(workspace *work, uint8_t *sig, const challenge *c, const expanded_key *key)
{
    poly c_hat, times_c;
    mldsa_challenge_ntt(&c_hat, c);
    for (size_t i = 0; i < K; i++) {
        mldsa_multiply(&times_c, &c_hat, &key->s[i]);
        mldsa_inverse_ntt(&times_c);
        if (refuses(mldsa_subtract_cs2(&work->w[i], &times_c)))
            return false;
        if (i < L && refuses(mldsa_add_cs1(work->y[i], &times_c)))
            return false;
    }
    hint_vector h = {0};
    for (size_t i = 0; i < K; i++) {
        mldsa_multiply(&times_c, &c_hat, &key->t0[i]);
        mldsa_inverse_ntt(&times_c);
        mldsa_add_hints(&h, i, &work->w[i], &times_c);
    }
    return mldsa_release_hints(sig, &h);
}

NOINLINE static int sign(workspace *work, uint8_t *sig, const uint8_t *mu, const expanded_key *key, const uint8_t *rnd)
{
    mldsa_mask_seed(work->mask_seed, key->key, rnd, mu);
    for (size_t kappa = 0; kappa < MOST_ATTEMPTS * L; kappa += L) {
        challenge c;
        commit(work, &c, key, mu, kappa);
        if (respond(work, sig, &c, key)) {
            memcpy(sig, work->c_tilde, C_TILDE_BYTES);
            memcpy(sig + SIG_Z(0), work->y, sizeof work->y);
            return MLDSA_OK;
        }
    }
    return MLDSA_ERR_KEY;
}

NOINLINE int mldsa_sign_expanded_mu(uint8_t *sig, const uint8_t *mu, const expanded_key *key, const uint8_t *rnd)
{
    workspace work;
    int status = sign(&work, sig, mu, key, rnd);
    mldsa_wipe(&work, sizeof work);
    mldsa_wipe_stack(SCRATCH_STACK_BYTES);
    return mldsa_conclude(sig, status);
}

int mldsa_sign_expanded(uint8_t *sig, const uint8_t *message, size_t message_bytes, const uint8_t *context,
                        size_t context_bytes, const mldsa_expanded_key *key, const uint8_t *rnd)
{
    const expanded_key *parts = (const expanded_key *)key;
    _Alignas(uint32_t) uint8_t mu[MLDSA_MU_BYTES];
    if (context_bytes > MLDSA_MAX_CONTEXT_BYTES)
        return mldsa_conclude(sig, MLDSA_ERR_CONTEXT);
    mldsa_hash_message(mu, parts->tr, context, context_bytes, message, message_bytes);
    return mldsa_sign_expanded_mu(sig, mu, parts, rnd);
}

NOINLINE static int expand(expanded_key *key, const uint8_t *sk)
{
    uint32_t out_of_range = 0;
    memcpy(key->key, sk + SK_KEY, KEY_BYTES);
    memcpy(key->tr, sk + SK_TR, TR_BYTES);
    for (size_t i = 0; i < K; i++) {
        out_of_range += mldsa_secret_ntt(&key->s[i], &key->t0[i], sk, i);
        mldsa_unpack_t0(&key->t0[i], sk + SK_T0(i));
        mldsa_ntt(&key->t0[i]);
        for (size_t j = 0; j < L; j++)
            mldsa_expand_a(&key->a[i][j], sk, i, j);
    }
    return refuses(out_of_range) ? MLDSA_ERR_KEY : MLDSA_OK;
}

int mldsa_expand_key(mldsa_expanded_key *key, const uint8_t *sk)
{
    int status = expand((expanded_key *)key, sk);
    if (status != MLDSA_OK)
        mldsa_wipe(key, sizeof *key);
    mldsa_wipe_stack(SCRATCH_STACK_BYTES);
    return status;
}
