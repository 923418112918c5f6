/* ML-DSA.Sign, Algorithm 2 of FIPS 204, and the steps of signing.h. Each configuration has its mldsa_sign_mu. */
#include "signing.h"

#include "ct.h"
#include "wipe.h"

int mldsa_conclude(uint8_t *sig, int status)
{
    if (status == MLDSA_OK)
        PQBOARD_DECLASSIFY(sig, MLDSA_SIG_BYTES);
    else
        memset(sig, 0, MLDSA_SIG_BYTES);
    return status;
}

int mldsa_sign_seeded(uint8_t *sig, const uint8_t *message, size_t message_bytes, const uint8_t *context,
                      size_t context_bytes, const uint8_t *sk, const uint8_t *rnd)
{
    _Alignas(uint32_t) uint8_t mu[MLDSA_MU_BYTES];
    if (context_bytes > MLDSA_MAX_CONTEXT_BYTES)
        return mldsa_conclude(sig, MLDSA_ERR_CONTEXT);
    mldsa_hash_message(mu, sk + SK_TR, context, context_bytes, message, message_bytes);
    return mldsa_sign_mu(sig, mu, sk, rnd);
}

int crypto_sign_signature_ctx(uint8_t *sig, size_t *sig_bytes, const uint8_t *message, size_t message_bytes,
                              const uint8_t *context, size_t context_bytes, const uint8_t *sk)
{
    _Alignas(uint32_t) uint8_t rnd[MLDSA_RND_BYTES];
    int status = randombytes(rnd, sizeof rnd)
                     ? mldsa_conclude(sig, MLDSA_ERR_RANDOM)
                     : mldsa_sign_seeded(sig, message, message_bytes, context, context_bytes, sk, rnd);
    mldsa_wipe(rnd, sizeof rnd);
    *sig_bytes = status == MLDSA_OK ? MLDSA_SIG_BYTES : 0;
    return status;
}

void mldsa_mask_seed(uint8_t seed[PRIVATE_SEED_BYTES], const uint8_t *key, const uint8_t *rnd, const uint8_t *mu)
{
    static const uint8_t zeros[MLDSA_RND_BYTES];
    keccak_sponge hash;
    keccak_start(&hash, SHAKE256_RATE);
    keccak_absorb(&hash, key, KEY_BYTES);
    keccak_absorb(&hash, rnd ? rnd : zeros, MLDSA_RND_BYTES);
    keccak_absorb(&hash, mu, MLDSA_MU_BYTES);
    keccak_finish(&hash, SHAKE_SUFFIX);
    keccak_squeeze(&hash, seed, PRIVATE_SEED_BYTES);
}

uint32_t mldsa_secret_ntt(poly *s_hat, poly *scratch, const uint8_t *sk, size_t i)
{
    uint32_t out_of_range = mldsa_unpack_eta(s_hat, sk + SK_S2(i));
    if (i < L) {
        out_of_range += mldsa_unpack_eta(scratch, sk + SK_S1(i));
        mldsa_join_secrets(s_hat, scratch);
    }
    mldsa_ntt(s_hat);
    return out_of_range;
}

void mldsa_draw_challenge(challenge *c, uint8_t c_tilde[C_TILDE_BYTES], keccak_sponge *hash)
{
    mldsa_finish_commitment(hash, c_tilde);
    /* A hash of the mask's commitment, made before the key's vectors are used. A signature shows it. */
    PQBOARD_DECLASSIFY(c_tilde, C_TILDE_BYTES);
    mldsa_sample_in_ball(c, c_tilde);
}

void mldsa_add_hints(hint_vector *h, size_t i, const poly *r, const poly *ct0)
{
    h->large_ct0 += mldsa_count_large_ct0(ct0);
    h->count += mldsa_make_hints(&h->rows[i], r, ct0);
}

/* HintBitPack. */
bool mldsa_release_hints(uint8_t *sig, hint_vector *h)
{
    if (refuses(h->large_ct0 | (OMEGA - h->count) >> 31))
        return false;
    PQBOARD_DECLASSIFY(h->rows, sizeof h->rows); /* they are now part of a signature */

    uint8_t *places = sig + SIG_HINTS, *ends = places + OMEGA, count = 0;
    memset(places, 0, OMEGA);
    for (size_t i = 0; i < K; i++) {
        for (size_t word = 0; word < N / 32; word++) {
            for (uint32_t bits = h->rows[i].words[word]; bits != 0; bits &= bits - 1)
                places[count++] = (uint8_t)(32 * word + (size_t)__builtin_ctz(bits));
        }
        ends[i] = count;
    }
    return true;
}
