/* The choice `redundant` of the slot `release`: select the message, then read it back and confirm it.
 * Everything is secret, and the time does not depend on it. `msg` may have any alignment. */
#ifndef RELEASE_H
#define RELEASE_H

#include "guard.h"
#include "rblwe.h"

/* A write that a fault moves by a byte or two ends in a gap. If it reached the next field, the read-back would
 * fail unless those few secret bytes happened to match, and so would tell the sender something about them. */
typedef struct {
    _Alignas(uint32_t) uint8_t candidate[RBLWE_MSG_BYTES];
    uint32_t gap;
    uint8_t rejection[RBLWE_MSG_BYTES];
} release_choices;

/* What the output is confirmed against. */
typedef struct {
    release_choices complemented; /* so no one stray write spoils a choice and its copy alike */
    volatile uint32_t first_difference;
    uint32_t gap;
    guard_token token; /* between the two, so no stray write clears both and leaves it right */
    volatile uint32_t second_difference;
} release_record;

/* Writes the candidate if `difference` is zero, else the rejection value. `out` may be the candidate. */
void release_select(uint8_t *out, const release_choices *choices, uint32_t difference);

/* Zero only if `msg` is the whole rejection value, or both differences are zero and it is the whole
 * candidate. It wipes all but the token as it reads, so that no wipe, which could stray, need follow. */
uint32_t release_confirm(const uint8_t *msg, release_record *record);

#endif
