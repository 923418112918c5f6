#ifndef CAPACITY_H
#define CAPACITY_H

#include "mldsa.h"

/* For a context and a message together: NIST's longest vectors fit. The host sends mu for a longer one. */
#define MESSAGE_BYTES (256 + 8192)

/* SIGN_COINS, with the context's length. */
#define COMMAND_DATA_BYTES (MLDSA_SK_BYTES + MLDSA_RND_BYTES + 2 + MESSAGE_BYTES + MLDSA_SIG_BYTES)

#endif
