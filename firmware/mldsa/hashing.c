#include "hashing.h"

#include <pqboard.h>

#include "ct.h"
#include "wipe.h"

#define NIBBLES 8 /* in a word */

void mldsa_hash_message(uint8_t mu[MLDSA_MU_BYTES], const uint8_t tr[TR_BYTES], const uint8_t *context,
                        size_t context_bytes, const uint8_t *message, size_t message_bytes)
{
    const uint8_t prefix[2] = {0, (uint8_t)context_bytes};
    keccak_sponge hash;
    keccak_start(&hash, SHAKE256_RATE);
    keccak_absorb(&hash, tr, TR_BYTES);
    keccak_absorb(&hash, prefix, sizeof prefix);
    keccak_absorb(&hash, context, context_bytes);
    keccak_absorb(&hash, message, message_bytes);
    keccak_finish(&hash, SHAKE_SUFFIX);
    keccak_squeeze(&hash, mu, MLDSA_MU_BYTES);
}

void mldsa_start_commitment(keccak_sponge *hash, const uint8_t mu[MLDSA_MU_BYTES])
{
    keccak_start(hash, SHAKE256_RATE);
    keccak_absorb(hash, mu, MLDSA_MU_BYTES);
}

void mldsa_commit_row(keccak_sponge *hash, const poly *w)
{
    _Alignas(uint32_t) uint8_t w1[W1_BYTES];
    mldsa_pack_high_bits(w1, w);
    keccak_absorb(hash, w1, sizeof w1);
}

void mldsa_finish_commitment(keccak_sponge *hash, uint8_t c_tilde[C_TILDE_BYTES])
{
    keccak_finish(hash, SHAKE_SUFFIX);
    keccak_squeeze(hash, c_tilde, C_TILDE_BYTES);
}

/* The stream of a seed and a 16-bit number. */
static void open_stream(keccak_sponge *stream, size_t rate, const uint8_t *seed, size_t seed_bytes, size_t number)
{
    const uint8_t suffix[2] = {(uint8_t)number, (uint8_t)(number >> 8)};
    keccak_start(stream, rate);
    keccak_absorb(stream, seed, seed_bytes);
    keccak_absorb(stream, suffix, sizeof suffix);
    keccak_finish(stream, SHAKE_SUFFIX);
}

/* RejNTTPoly. Four times in five the first 256 candidates are all below q, so they are taken at once. */
void mldsa_expand_a(poly *a, const uint8_t rho[RHO_BYTES], size_t row, size_t column)
{
    keccak_sponge stream;
    uint8_t *bytes = (uint8_t *)a + sizeof *a - 3 * N;
    open_stream(&stream, SHAKE128_RATE, rho, RHO_BYTES, row << 8 | column);
    keccak_squeeze(&stream, bytes, 3 * N);
    if (mldsa_unpack_candidates(a, bytes) == 0)
        return;

    int32_t *next = a->at;
    UNROLL
    for (size_t i = 0; i < N; i++) {
        if (a->at[i] < Q)
            *next++ = a->at[i];
    }
    while (next < a->at + N) {
        uint8_t three[3];
        keccak_squeeze(&stream, three, sizeof three);
        *next = three[0] | three[1] << 8 | (three[2] & 0x7f) << 16;
        next += *next < Q;
    }
}

/* CoeffFromHalfByte, on all of a word's. The lowest bit of each says whether it is kept. */
ALWAYS_INLINE uint32_t kept_nibbles(uint32_t word)
{
#if ETA == 2
    uint32_t refused = word & word >> 1 & word >> 2 & word >> 3; /* 15 */
#else
    uint32_t refused = word >> 3 & (word | word >> 1 | word >> 2); /* 9 to 15 */
#endif
    return ~refused & 0x11111111;
}

/* Each becomes eta less its coefficient. */
ALWAYS_INLINE uint32_t reduced_nibbles(uint32_t word)
{
#if ETA == 2
    /* Below 15, a number's quotient by 5 is 13 times it, over 64. */
    uint32_t even = (word & 0x0f0f0f0f) * 13 >> 6 & 0x03030303;
    uint32_t odd = (word >> 4 & 0x0f0f0f0f) * 13 >> 6 & 0x03030303;
    return word - 5 * (even | odd << 4);
#else
    return word;
#endif
}

/* A refused nibble is written too, and the next overwrites it. Returns where that one goes. */
ALWAYS_INLINE int32_t *take_nibble(int32_t *next, uint32_t values, uint32_t kept, size_t number)
{
    *next = ETA - (int32_t)(values >> 4 * number & 15);
    return next + (kept >> 4 * number & 1);
}

/* RejBoundedPoly. */
void mldsa_expand_s(poly *s, const uint8_t seed[PRIVATE_SEED_BYTES], size_t number)
{
    keccak_sponge stream;
    uint32_t block[SHAKE256_RATE / sizeof(uint32_t)];
    int32_t *next = s->at, *const end = s->at + N;
    open_stream(&stream, SHAKE256_RATE, seed, PRIVATE_SEED_BYTES, number);
    while (next < end) {
        keccak_squeeze(&stream, (uint8_t *)block, sizeof block);
        for (size_t i = 0; i < sizeof block / sizeof *block && next < end; i++) {
            uint32_t values = reduced_nibbles(block[i]);
            /* Which nibbles are thrown away says nothing of those that are kept. */
            uint32_t kept = PQBOARD_DECLASSIFIED(kept_nibbles(block[i]));
            if (next <= end - NIBBLES) {
                UNROLL
                for (size_t k = 0; k < NIBBLES; k++)
                    next = take_nibble(next, values, kept, k);
            } else {
                for (size_t k = 0; k < NIBBLES && next < end; k++)
                    next = take_nibble(next, values, kept, k);
            }
        }
    }
}

void mldsa_expand_mask(uint8_t y[Z_BYTES], const uint8_t seed[PRIVATE_SEED_BYTES], size_t number)
{
    keccak_sponge stream;
    open_stream(&stream, SHAKE256_RATE, seed, PRIVATE_SEED_BYTES, number);
    keccak_squeeze(&stream, y, Z_BYTES);
}

void mldsa_sample_in_ball(challenge *c, const uint8_t c_tilde[C_TILDE_BYTES])
{
    keccak_sponge stream;
    _Alignas(uint32_t) uint8_t lane[KECCAK_LANE_BYTES];
    keccak_start(&stream, SHAKE256_RATE);
    keccak_absorb(&stream, c_tilde, C_TILDE_BYTES);
    keccak_finish(&stream, SHAKE_SUFFIX);
    keccak_squeeze(&stream, c->signs, sizeof c->signs);
    for (size_t drawn = 0; drawn < TAU;) {
        keccak_squeeze(&stream, lane, sizeof lane);
        for (size_t i = 0; i < sizeof lane && drawn < TAU; i++) {
            if (lane[i] <= N - TAU + drawn)
                c->places[drawn++] = lane[i];
        }
    }
}

void mldsa_challenge_ntt(poly *c_hat, const challenge *c)
{
    mldsa_wipe(c_hat, sizeof *c_hat);
    for (size_t i = 0; i < TAU; i++) {
        c_hat->at[N - TAU + i] = c_hat->at[c->places[i]];
        c_hat->at[c->places[i]] = 1 - 2 * (c->signs[i / 8] >> i % 8 & 1);
    }
    mldsa_ntt(c_hat);
}
