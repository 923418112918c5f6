/* How secrets leave the stack.
 *
 * An entry point owns whatever is large, hands it to a function that is never inlined, and wipes it. It then
 * wipes the stack below itself, where those functions had their frames. So they never wipe, but must stay
 * within SCRATCH_STACK_BYTES. The residue check holds each build to that. */
#ifndef MLDSA_WIPE_H
#define MLDSA_WIPE_H

#include "keccak.h"
#include "kernels.h"

/* Two polynomials, a sponge and the calls on it, and the frames in between. */
#define SCRATCH_STACK_BYTES (2 * sizeof(poly) + sizeof(keccak_sponge) + KECCAK_STACK_BYTES + 352)

/* For whole, aligned words. */
void mldsa_wipe(void *secret, size_t count);
/* Zeroes this much below the caller's frame, a multiple of 8, and the scratch registers. */
void mldsa_wipe_stack(size_t count);

#endif
