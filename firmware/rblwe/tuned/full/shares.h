/* Secrets in two shares, and the masks that work on them uses up.
 *
 * C passes pointers and never reads a share. Each function that does is assembly, and leaves nothing of one
 * in a register, a latch or a bus. Shares and masks are aligned; public bytes may have any alignment. */
#ifndef SHARES_H
#define SHARES_H

#include "ct.h"
#include "rblwe.h"

/* A message, a binary polynomial or a digest: the xor of the two. */
typedef struct {
    _Alignas(uint32_t) uint8_t share[2][RBLWE_BINARY_BYTES];
} shared_bits;

/* The sum of the two, mod q. */
typedef struct {
    _Alignas(uint32_t) uint8_t share[2][RBLWE_N];
} shared_poly;

typedef struct {
    const uint32_t *next, *end;
} mask_supply;

/* The words that a draw must have to supply `words`: whole blocks of the TRNG. */
#define DRAW_WORDS(words) (((words) + 7) / 8 * 8)
#define SUPPLY_OF(array) ((mask_supply){(array), (array) + sizeof(array) / sizeof(uint32_t)})

ALWAYS_INLINE const uint32_t *take_masks(mask_supply *supply, size_t words)
{
    const uint32_t *masks = supply->next;
    supply->next += words;
    if (supply->next > supply->end) {
        __builtin_trap();
    }
    return masks;
}

/* memcpy for one share, at any alignment. `count` is a positive multiple of 4. */
void copy_share(uint8_t *out, const uint8_t *share, size_t count);

/* Zero only if `output` equals `share`. It wipes `share` as it reads, so that no wipe, which could stray,
 * need follow. */
uint32_t confirm_copy(const uint8_t output[RBLWE_MSG_BYTES], uint8_t share[RBLWE_MSG_BYTES]);

#endif
