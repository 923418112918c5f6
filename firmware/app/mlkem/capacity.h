#ifndef CAPACITY_H
#define CAPACITY_H

#include "mlkem.h"

/* KEYGEN_COINS. No ciphertext is longer than its public key. */
#define COMMAND_DATA_BYTES (MLKEM_SEED_BYTES + MLKEM_PK_BYTES + MLKEM_SK_BYTES)

#endif
