/* The health test of the TRNG's output. */
#ifndef HEALTH_H
#define HEALTH_H

#include "ct.h"

#define RNG_BLOCK_BYTES 32

/* A block of eight equal words means a stuck TRNG, or a reply that was zeroed.
 * Returns 1 for such a block. The verdict is as secret as the block until it is declassified. */
static inline uint32_t rng_block_is_stuck(const uint8_t block[RNG_BLOCK_BYTES])
{
    uint32_t first = load_word(block), change = 0;
    UNROLL
    for (size_t i = 4; i < RNG_BLOCK_BYTES; i += 4) {
        change |= first ^ load_word(block + i);
    }
    return ct_is_zero(change);
}

#endif
