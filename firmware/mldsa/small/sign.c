/* ML-DSA.Sign_internal, Algorithm 7 of FIPS 204, streamed. Only w is kept, packed. The matrix, the mask, the
 * key's vectors and the challenge are made again whenever they are needed, in two polynomials of room. */
#include "ct.h"
#include "signing.h"
#include "sums.h"
#include "wipe.h"

typedef struct {
    uint8_t mask_seed[PRIVATE_SEED_BYTES];
    product w; /* its rows leave the NTT domain, and then become w - cs2 */
    challenge c;
} workspace;

NOINLINE static bool key_is_malformed(const uint8_t *sk)
{
    poly s;
    uint32_t out_of_range = 0;
    for (size_t i = 0; i < L + K; i++)
        out_of_range += mldsa_unpack_eta(&s, sk + SK_S1(i));
    return refuses(out_of_range);
}

NOINLINE static void draw_mask(poly *y, const workspace *work, size_t number)
{
    _Alignas(uint32_t) uint8_t packed[Z_BYTES];
    mldsa_expand_mask(packed, work->mask_seed, number);
    mldsa_unpack_y(y, packed);
}

/* w = A y */
NOINLINE static void multiply_mask(workspace *work, const uint8_t *rho, size_t kappa)
{
    poly y;
    mldsa_product_start(&work->w, rho);
    for (size_t j = 0; j < L; j++) {
        draw_mask(&y, work, kappa + j);
        mldsa_ntt(&y);
        mldsa_product_give(&work->w, j, &y);
    }
}

/* c from H(mu || HighBits(w)) */
NOINLINE static void commit(workspace *work, uint8_t c_tilde[C_TILDE_BYTES], const uint8_t *mu)
{
    poly w;
    keccak_sponge hash;
    mldsa_start_commitment(&hash, mu);
    for (size_t i = 0; i < K; i++) {
        mldsa_product_row(&w, &work->w, i);
        mldsa_inverse_ntt(&w);
        mldsa_pack_wide(&work->w.rows[i], &w);
        mldsa_commit_row(&hash, &w);
    }
    mldsa_draw_challenge(&work->c, c_tilde, &hash);
}

/* From a transform to its product with c. */
static void times_challenge(poly *p, poly *scratch, const challenge *c)
{
    mldsa_challenge_ntt(scratch, c);
    mldsa_multiply(p, p, scratch);
    mldsa_inverse_ntt(p);
}

/* z = y + cs1, unless a bound refuses the attempt. A row reaches the caller's buffer only once it has passed
 * its bound, when it is uniform whatever the key. */
NOINLINE static bool respond(workspace *work, uint8_t *sig, const uint8_t *sk, size_t kappa)
{
    poly cs, scratch;
    uint8_t *y = (uint8_t *)&scratch;
    for (size_t i = 0; i < K; i++) {
        mldsa_secret_ntt(&cs, &scratch, sk, i);
        times_challenge(&cs, &scratch, &work->c);
        mldsa_unpack_wide(&scratch, &work->w.rows[i]);
        if (refuses(mldsa_subtract_cs2(&scratch, &cs)))
            return false;
        mldsa_pack_wide(&work->w.rows[i], &scratch);
        if (i < L) {
            mldsa_expand_mask(y, work->mask_seed, kappa + i);
            if (refuses(mldsa_add_cs1(y, &cs)))
                return false;
            memcpy(sig + SIG_Z(i), y, Z_BYTES);
        }
    }
    return true;
}

/* h = MakeHint(-ct0, w - cs2 + ct0), unless a bound refuses the attempt. */
NOINLINE static bool hint(const workspace *work, uint8_t *sig, const uint8_t *sk)
{
    poly ct0, scratch;
    hint_vector h = {0};
    for (size_t i = 0; i < K; i++) {
        mldsa_unpack_t0(&ct0, sk + SK_T0(i));
        mldsa_ntt(&ct0);
        times_challenge(&ct0, &scratch, &work->c);
        mldsa_unpack_wide(&scratch, &work->w.rows[i]);
        mldsa_add_hints(&h, i, &scratch, &ct0);
    }
    return mldsa_release_hints(sig, &h);
}

NOINLINE static int sign(workspace *work, uint8_t *sig, const uint8_t *mu, const uint8_t *sk, const uint8_t *rnd)
{
    if (key_is_malformed(sk))
        return MLDSA_ERR_KEY;
    mldsa_mask_seed(work->mask_seed, sk + SK_KEY, rnd, mu);
    for (size_t kappa = 0; kappa < MOST_ATTEMPTS * L; kappa += L) {
        multiply_mask(work, sk, kappa);
        commit(work, sig, mu);
        if (respond(work, sig, sk, kappa) && hint(work, sig, sk))
            return MLDSA_OK;
    }
    return MLDSA_ERR_KEY;
}

int mldsa_sign_mu(uint8_t *sig, const uint8_t *mu, const uint8_t *sk, const uint8_t *rnd)
{
    workspace work;
    int status = sign(&work, sig, mu, sk, rnd);
    mldsa_wipe(&work, sizeof work);
    mldsa_wipe_stack(SCRATCH_STACK_BYTES);
    return mldsa_conclude(sig, status);
}
