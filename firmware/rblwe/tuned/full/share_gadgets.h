/* The steps of re-encryption, comparison and selection, from share_gadgets.py. `masks` are fresh words. */
#ifndef SHARE_GADGETS_H
#define SHARE_GADGETS_H

#include "shares.h"

/* poly += noise, and the shares of `poly` become uniform. */
void add_noise_shares(shared_poly *poly, const shared_bits *noise, const uint32_t masks[RBLWE_N / 4]);
/* On one share of each: poly += q/2 * msg, and out = share ^ bytes. */
void add_message_share(uint8_t poly[RBLWE_N], const uint8_t msg[RBLWE_MSG_BYTES]);
void xor_public(uint8_t out[RBLWE_MSG_BYTES], const uint8_t share[RBLWE_MSG_BYTES],
                const uint8_t bytes[RBLWE_MSG_BYTES]);

/* Holds while the xor of the two is all ones. So one that was wiped, or never started, does not. */
typedef struct {
    uint32_t share[2];
} verdict;

enum { CHUNK_BYTES = 32, CHUNK_MASKS = 2, POLY_MASKS = RBLWE_N / CHUNK_BYTES * CHUNK_MASKS, FOLD_MASKS = 10 };

void verdict_start(verdict *equal, const uint32_t masks[1]);

/* These clear some of the verdict's bits unless the two are equal. A public byte of q or more is unequal. */
void compare_poly(verdict *equal, const shared_poly *poly, const uint8_t bytes[RBLWE_N],
                  const uint32_t masks[POLY_MASKS]);
/* A `chunk` is 32 bytes in the first share of a shared_bits. `chunk` has uniform masks that `other` lacks. */
void compare_public(verdict *equal, const uint8_t *chunk, const uint8_t bytes[CHUNK_BYTES],
                    const uint32_t masks[CHUNK_MASKS]);
void compare_shared(verdict *equal, const uint8_t *chunk, const uint8_t *other,
                    const uint32_t masks[CHUNK_MASKS]);

/* Clears all its bits if any is clear. The functions below take verdicts that have been folded. */
void verdict_fold(verdict *equal, const uint32_t masks[FOLD_MASKS]);

/* Replaces the candidate by the rejection value unless the verdict holds. It gets new masks either way. */
void select_shares(shared_bits *candidate, const verdict *valid, const uint8_t rejection[RBLWE_MSG_BYTES],
                   const uint32_t masks[RBLWE_MSG_BYTES / 4]);

/* Zero if either holds. This alone is unmasked. */
uint32_t neither_holds(const verdict *first, const verdict *second, const uint32_t masks[1]);

#endif
