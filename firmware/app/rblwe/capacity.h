#ifndef CAPACITY_H
#define CAPACITY_H

#include "rblwe.h"

/* CCA KeyGen from coins. */
#define COMMAND_DATA_BYTES (RBLWE_CCA_KEYGEN_COIN_BYTES + RBLWE_PK_BYTES + RBLWE_CCA_SK_BYTES)

#endif
