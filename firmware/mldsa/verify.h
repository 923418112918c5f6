/* What verify_entry.S shares with verify.c.
 *
 * The C never says that a signature is good. It makes each check twice, and records each pass as a bit of its own
 * in one of two words of evidence. The entry point accepts only if both words have every bit. So a fault must get
 * past both copies of a check, and one that leaves out a check or ends a loop early leaves a bit unset. */
#ifndef MLDSA_VERIFY_H
#define MLDSA_VERIFY_H

#include "parameters.h"

#define PASSED_LENGTH 0
#define PASSED_MESSAGE 1
#define PASSED_HINTS 2
#define PASSED_CHALLENGE 3
#define PASSED_COMMITMENT 4
#define PASSED_Z 5                 /* a bit for each of z's polynomials */
#define PASSED_ROWS (PASSED_Z + L) /* and one for each row that was hashed */
#define ALL_PASSED ((1 << (PASSED_ROWS + K)) - 1)

#ifndef __ASSEMBLER__

/* The arguments of each entry point, as it leaves them on the stack. They are volatile, so that the two copies
 * of a check share no register. */
typedef struct {
    const uint8_t *sig;
    size_t sig_bytes;
    const uint8_t *message;
    size_t message_bytes;
    const uint8_t *context;
    size_t context_bytes;
    const uint8_t *pk;
} message_arguments;

typedef struct {
    const uint8_t *sig;
    size_t sig_bytes;
    const uint8_t *mu, *pk;
} mu_arguments;

/* Each returns the error to give if the evidence falls short, so never MLDSA_OK. */
int mldsa_examine_message(volatile uint32_t evidence[2], const volatile message_arguments *given);
int mldsa_examine_mu(volatile uint32_t evidence[2], const volatile mu_arguments *given);

#endif
#endif
