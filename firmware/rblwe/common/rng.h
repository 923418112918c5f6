/* Slot `rng`: random bytes from the Secure Element's TRNG. It also defines rblwe_prefetch. */
#ifndef RNG_H
#define RNG_H

#include <stddef.h>
#include <stdint.h>

#include "ct.h"
#include "health.h"

/* Fills `out`, or zeroes it and returns an error. `count` is a multiple of RNG_BLOCK_BYTES.
 * Bytes come in the TRNG's order, prefetched or not, and no copy of them stays behind. */
int rng_bytes(uint8_t *out, size_t count);

/* Wipes any prefetched bytes, so that the next operation starts cold. */
void rng_discard(void);

#endif
