/* The tracking decoder: estimates the slow drift in w's noise from each coefficient's neighbours,
 * subtracts it, then decides as the paper does. It gives the same bits as the reference model for
 * every w. Constant time, with no table and no division; not masked. */
#include "ct.h"
#include "decoder.h"

#define RADIUS 8
#define REACH (RADIUS + 1) /* where the triangular window's weight falls to zero */
#define LEAD_IN 32         /* enough for the level to lock before the window needs it */
#define GAIN_SHIFT 3
#define FRACTION_BITS 16
#define WEIGHT_SUM (RADIUS * REACH) /* without the centre, which must not vouch for itself */
#define RECIPROCAL ((1u << FRACTION_BITS) / WEIGHT_SUM)

#define MODULUS_BITS (RBLWE_LOG_Q + FRACTION_BITS)
#define BIAS(i) (RBLWE_DECODE_OFFSET(i) - RBLWE_Q / 4)

/* Writes each sign * (w[i] - BIAS(i)), moved by a multiple of q/2 to lie nearest the running level,
 * and returns the new level. That moves by at most q/16 a step, so no value here can overflow. */
ALWAYS_INLINE int32_t unwrap(int16_t *phases, const uint8_t *w, int first, int count, int sign, int32_t level)
{
    const int spare_bits = 32 - (MODULUS_BITS - 1);
    for (int i = first; i < first + count; i++) {
        uint32_t gap = ((uint32_t)(sign * (w[i] - BIAS(i))) << FRACTION_BITS) - (uint32_t)level;
        int32_t error = (int32_t)(gap << spare_bits) >> spare_bits;
        *phases++ = (int16_t)((level + error) >> FRACTION_BITS);
        level += error >> GAIN_SHIFT;
    }
    return level;
}

/* Works modulo 2^32, which stands for q, so that a message bit is a word's top bit. */
static void decide(uint8_t *msg, const uint8_t *w, const int16_t *phases, uint32_t half_turns)
{
    const uint32_t unit = 1u << (32 - RBLWE_LOG_Q);
    const uint32_t weight_unit = RECIPROCAL << (32 - MODULUS_BITS);
    uint32_t offset = (half_turns << 31) + (uint32_t)(RBLWE_Q / 4 - BIAS(0)) * unit;

    /* A triangle's second difference has three terms, so the window slides in a few additions. */
    int32_t window = REACH * phases[0], slope = 0;
    for (int gap = 1; gap < REACH; gap++) {
        window += (REACH - gap) * (phases[gap] + phases[-gap]);
        slope += phases[gap] - phases[-gap];
    }
    slope += phases[0] - phases[-REACH];

    for (const uint8_t *end = w + RBLWE_N; w != end; w += 8, phases += 8) {
        uint32_t bits = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            uint32_t drift = (uint32_t)(window - REACH * phases[i]) * weight_unit;
            bits |= (w[i] * unit + offset - drift) >> 31 << i;
            offset -= unit;
            slope += phases[i + REACH] - 2 * phases[i] + phases[i - REACH];
            window += slope;
            /* At -O2, GCC would keep phases for later steps, and spill more than that saves. */
            __asm__ volatile("" : "+r"(bits) : : "memory");
        }
        *msg++ = (uint8_t)bits;
    }
}

void decode_message(uint8_t msg[RBLWE_BINARY_BYTES], const uint8_t w[RBLWE_N])
{
    int16_t extended[LEAD_IN + RBLWE_N + REACH];
    int16_t *phases = extended + LEAD_IN;

    /* Since x^n = -1, the noise continues past both ends with its sign reversed. */
    int32_t start = unwrap(extended, w, RBLWE_N - LEAD_IN, LEAD_IN, -1, 0);
    int32_t end = unwrap(phases, w, 0, RBLWE_N, 1, start);
    unwrap(phases + RBLWE_N, w, 0, REACH, -1, end);

    /* So the true levels at 0 and n cancel. If ours are k * q/2 too high, they sum to k * q. */
    decide(msg, w, phases, (uint32_t)(start + end + (1 << (MODULUS_BITS - 1))) >> MODULUS_BITS);
    wipe(extended, sizeof extended);
}
