/* ML-DSA.Verify and Verify_internal: Algorithms 3 and 8 of FIPS 204. All here is public. verify.h says why
 * checks are made twice. */
#include "verify.h"

#include <stdbool.h>

#include "ct.h"
#include "hashing.h"
#include "product.h"

/* In assembly, so that no compiler keeps a bit's number, or a check's result, in one register for both copies. */
#define RECORD(word, first_bit, passed) \
    __asm__ volatile("orr %0, %0, %1, lsl %2" : "+r"(word) : "r"((uint32_t)(passed)), "n"(first_bit) : "memory")

#define RECORD_TWICE(evidence, first_bit, passed) \
    do {                                          \
        RECORD((evidence)[0], first_bit, passed); \
        RECORD((evidence)[1], first_bit, passed); \
    } while (0)

ALWAYS_INLINE bool equal(const void *a, const void *b, size_t count)
{
    uint32_t difference = 0;
    UNROLL
    for (size_t i = 0; i < count; i += sizeof difference)
        difference |= load_word((const uint8_t *)a + i) ^ load_word((const uint8_t *)b + i);
    return difference == 0;
}

/* Each has its size inside it. A caller could keep that in one register for both copies of a check. */
NOINLINE static bool has_right_length(const volatile mu_arguments *given)
{
    return given->sig_bytes == MLDSA_SIG_BYTES;
}

NOINLINE static bool same_commitment(const uint8_t *a, const uint8_t *b)
{
    return equal(a, b, C_TILDE_BYTES);
}

NOINLINE static bool same_mu(const uint8_t *a, const uint8_t *b)
{
    return equal(a, b, MLDSA_MU_BYTES);
}

NOINLINE static bool same_poly(const poly *a, const poly *b)
{
    return equal(a, b, sizeof *a);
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
    size_t end = places[OMEGA + i] < OMEGA ? places[OMEGA + i] : OMEGA; /* they may be malformed */
    for (size_t next = i ? places[OMEGA + i - 1] : 0; next < end; next++) {
        int32_t *r = &w->at[places[next]];
        int32_t low = (*r < 0 ? *r + Q : *r) % (2 * GAMMA2);
        *r += low > 0 && low <= GAMMA2 ? GAMMA2 : -GAMMA2 - 1;
    }
}

NOINLINE static void take_z(product *az, volatile uint32_t evidence[2], const uint8_t *sig)
{
    poly z;
    for (size_t j = 0; j < L; j++) {
        RECORD(evidence[0], PASSED_Z, (mldsa_unpack_z(&z, sig + SIG_Z(j)) == 0) << j);
        RECORD(evidence[1], PASSED_Z, (mldsa_count_large_z(&z) == 0) << j);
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
NOINLINE static void commit(product *az, volatile uint32_t evidence[2], uint8_t *c_tilde,
                            const volatile mu_arguments *given)
{
    poly c, w;
    keccak_sponge hash;
    derive_challenge(&c, given->sig);
    const poly *c_hat = (const poly *)ct_barrier((uintptr_t)&c); /* so the check below sees what the rows saw */
    mldsa_start_commitment(&hash, given->mu);
    for (size_t i = 0; i < K; i++) {
        mldsa_unpack_minus_t1(&w, given->pk + PK_T1(i));
        mldsa_ntt(&w);
        mldsa_product_row_plus(&w, az, i, c_hat);
        mldsa_inverse_ntt(&w);
        use_hints(&w, given->sig + SIG_HINTS, i);
        mldsa_commit_row(&hash, &w);
        RECORD_TWICE(evidence, PASSED_ROWS, 1 << i);
    }
    mldsa_finish_commitment(&hash, c_tilde);

    /* Anyone can sign for a c that is known beforehand, such as zero. So c is derived again. */
    derive_challenge(&w, given->sig);
    RECORD_TWICE(evidence, PASSED_CHALLENGE, same_poly(c_hat, &w));
}

void mldsa_examine_with(product *az, volatile uint32_t evidence[2], const volatile mu_arguments *given)
{
    /* If a fault leaves this unwritten, it must not hold what the sender could foresee and match. */
    _Alignas(uint32_t) uint8_t c_tilde[C_TILDE_BYTES];
    for (size_t i = 0; i < sizeof c_tilde; i += sizeof(uint32_t))
        store_word(c_tilde + i, ~load_word(given->sig + i));

    RECORD_TWICE(evidence, PASSED_LENGTH, has_right_length(given));
    RECORD_TWICE(evidence, PASSED_HINTS, hints_are_well_formed(given->sig + SIG_HINTS));
    mldsa_product_start(az, given->pk);
    take_z(az, evidence, given->sig);
    commit(az, evidence, c_tilde, given);
    RECORD_TWICE(evidence, PASSED_COMMITMENT, same_commitment(c_tilde, given->sig));
}

int mldsa_examine_mu(volatile uint32_t evidence[2], const volatile mu_arguments *given)
{
    mldsa_examine(evidence, given);
    RECORD_TWICE(evidence, PASSED_MESSAGE, true);
    return MLDSA_ERR_SIGNATURE;
}

NOINLINE static void hash_message(uint8_t mu[MLDSA_MU_BYTES], const uint8_t tr[TR_BYTES],
                                  const volatile message_arguments *given)
{
    mldsa_hash_message(mu, tr, given->context, given->context_bytes, given->message, given->message_bytes);
}

NOINLINE static bool stands_for(const volatile mu_arguments *hashed, const volatile message_arguments *given)
{
    return hashed->sig == given->sig && hashed->sig_bytes == given->sig_bytes && hashed->pk == given->pk &&
           given->context_bytes <= MLDSA_MAX_CONTEXT_BYTES;
}

int mldsa_examine_message(volatile uint32_t evidence[2], const volatile message_arguments *given)
{
    if (given->context_bytes > MLDSA_MAX_CONTEXT_BYTES)
        return MLDSA_ERR_CONTEXT;

    _Alignas(uint32_t) uint8_t tr[TR_BYTES], mu[MLDSA_MU_BYTES];
    const volatile mu_arguments hashed = {given->sig, given->sig_bytes, mu, given->pk};
    keccak_shake256(tr, sizeof tr, given->pk, MLDSA_PK_BYTES);
    hash_message(mu, tr, given);
    /* A fault that dropped part of the message would let one signature serve another. So it is hashed again. */
    uint8_t *again = tr;
    hash_message(again, tr, given);

    mldsa_examine(evidence, &hashed);
    RECORD_TWICE(evidence, PASSED_MESSAGE, same_mu(hashed.mu, again) && stands_for(&hashed, given));
    return MLDSA_ERR_SIGNATURE;
}
