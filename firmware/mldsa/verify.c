/* ML-DSA.Verify and Verify_internal: Algorithms 3 and 8 of FIPS 204. All here is public. verify.h says why
 * checks are made twice. */
#include "verify.h"

#include <stdbool.h>

#include "ct.h"
#include "hashing.h"
#include "product.h"

/* The barrier keeps the compiler from reusing one check's result for the other. */
ALWAYS_INLINE void record(volatile uint32_t *evidence, size_t check, bool passed)
{
    *evidence |= (uint32_t)passed << check;
    __asm__ volatile("" ::: "memory");
}

#define RECORD_TWICE(evidence, check, condition) \
    (record(&(evidence)[0], check, condition), record(&(evidence)[1], check, condition))

NOINLINE static bool equal(const void *a, const void *b, size_t count)
{
    uint32_t difference = 0;
    UNROLL
    for (size_t i = 0; i < count; i += sizeof difference)
        difference |= load_word((const uint8_t *)a + i) ^ load_word((const uint8_t *)b + i);
    return difference == 0;
}

/* HintBitUnpack's checks, which leave each h one encoding. */
NOINLINE static bool hints_are_well_formed(const uint8_t *places)
{
    size_t next = 0;
    for (size_t i = 0; i < K; i++) {
        size_t end = places[OMEGA + i];
        if (end < next || end > OMEGA)
            return false;
        for (next++; next < end; next++) {
            if (places[next - 1] >= places[next])
                return false;
        }
        next = end;
    }
    for (; next < OMEGA; next++) {
        if (places[next] != 0)
            return false;
    }
    return true;
}

/* UseHint: moves each hinted coefficient just far enough to change its high bits, the way its low bits point. */
static void use_hints(poly *w, const uint8_t *places, size_t i)
{
    for (size_t next = i ? places[OMEGA + i - 1] : 0; next < places[OMEGA + i]; next++) {
        int32_t *r = &w->at[places[next]];
        int32_t low = (*r < 0 ? *r + Q : *r) % (2 * GAMMA2);
        *r += low > 0 && low <= GAMMA2 ? GAMMA2 : -GAMMA2 - 1;
    }
}

NOINLINE static void take_z(product *az, volatile uint32_t evidence[2], const uint8_t *sig)
{
    poly z;
    for (size_t j = 0; j < L; j++) {
        record(&evidence[0], PASSED_Z(j), mldsa_unpack_z(&z, sig + SIG_Z(j)) == 0);
        record(&evidence[1], PASSED_Z(j), mldsa_count_large_z(&z) == 0);
        mldsa_ntt(&z);
        mldsa_product_give(az, j, &z);
    }
}

NOINLINE static void derive_challenge(poly *c_hat, const uint8_t *c_tilde)
{
    challenge c;
    mldsa_sample_in_ball(&c, c_tilde);
    mldsa_challenge_ntt(c_hat, &c);
}

/* c~ = H(mu || UseHint(h, A z - c t1 2^d)) */
NOINLINE static void commit(product *az, volatile uint32_t evidence[2], uint8_t *c_tilde, const uint8_t *sig,
                            const uint8_t *mu, const uint8_t *pk)
{
    /* Anyone can sign for a c that is known beforehand, such as zero. So c is derived twice. */
    poly c_hat, w;
    derive_challenge(&c_hat, sig);
    derive_challenge(&w, sig);
    RECORD_TWICE(evidence, PASSED_CHALLENGE, equal(&c_hat, &w, sizeof w));

    keccak_sponge hash;
    mldsa_start_commitment(&hash, mu);
    for (size_t i = 0; i < K; i++) {
        mldsa_unpack_minus_t1(&w, pk + PK_T1(i));
        mldsa_ntt(&w);
        mldsa_product_row_plus(&w, az, i, &c_hat);
        mldsa_inverse_ntt(&w);
        use_hints(&w, sig + SIG_HINTS, i);
        mldsa_commit_row(&hash, &w);
        RECORD_TWICE(evidence, PASSED_ROW(i), true);
    }
    mldsa_finish_commitment(&hash, c_tilde);
}

void mldsa_examine_with(product *az, volatile uint32_t evidence[2], const uint8_t *sig, const uint8_t *mu,
                        const uint8_t *pk)
{
    RECORD_TWICE(evidence, PASSED_HINTS, hints_are_well_formed(sig + SIG_HINTS));
    if (!(evidence[0] & 1 << PASSED_HINTS))
        return;

    /* If a fault leaves this unwritten, it must not hold what the sender could foresee and match. */
    _Alignas(uint32_t) uint8_t c_tilde[C_TILDE_BYTES];
    for (size_t i = 0; i < sizeof c_tilde; i += sizeof(uint32_t))
        store_word(c_tilde + i, ~load_word(sig + i));

    mldsa_product_start(az, pk);
    take_z(az, evidence, sig);
    commit(az, evidence, c_tilde, sig, mu, pk);
    RECORD_TWICE(evidence, PASSED_COMMITMENT, equal(c_tilde, sig, sizeof c_tilde));
}

int mldsa_examine_mu(volatile uint32_t evidence[2], const volatile mu_arguments *given)
{
    RECORD_TWICE(evidence, PASSED_LENGTH, given->sig_bytes == MLDSA_SIG_BYTES);
    RECORD_TWICE(evidence, PASSED_MESSAGE, true);
    if (given->sig_bytes == MLDSA_SIG_BYTES)
        mldsa_examine(evidence, given->sig, given->mu, given->pk);
    return MLDSA_ERR_SIGNATURE;
}

/* A fault that dropped part of the message would let one signature serve another message. So it is hashed twice. */
NOINLINE static void hash_message(uint8_t mu[MLDSA_MU_BYTES], volatile uint32_t evidence[2],
                                  const volatile message_arguments *given)
{
    _Alignas(uint32_t) uint8_t tr[TR_BYTES], again[MLDSA_MU_BYTES];
    keccak_shake256(tr, sizeof tr, given->pk, MLDSA_PK_BYTES);
    mldsa_hash_message(mu, tr, given->context, given->context_bytes, given->message, given->message_bytes);
    mldsa_hash_message(again, tr, given->context, given->context_bytes, given->message, given->message_bytes);
    RECORD_TWICE(evidence, PASSED_MESSAGE,
                 given->context_bytes <= MLDSA_MAX_CONTEXT_BYTES && equal(mu, again, sizeof again));
}

int mldsa_examine_message(volatile uint32_t evidence[2], const volatile message_arguments *given)
{
    if (given->context_bytes > MLDSA_MAX_CONTEXT_BYTES)
        return MLDSA_ERR_CONTEXT;
    RECORD_TWICE(evidence, PASSED_LENGTH, given->sig_bytes == MLDSA_SIG_BYTES);
    if (given->sig_bytes == MLDSA_SIG_BYTES) {
        _Alignas(uint32_t) uint8_t mu[MLDSA_MU_BYTES];
        hash_message(mu, evidence, given);
        mldsa_examine(evidence, given->sig, mu, given->pk);
    }
    return MLDSA_ERR_SIGNATURE;
}
