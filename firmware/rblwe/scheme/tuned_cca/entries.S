#include "guard.inc"
#include "params.h"

#define PK_BYTES (2 * RBLWE_N)
#define SK_BYTES (RBLWE_BINARY_BYTES + PK_BYTES + 2 * RBLWE_HASH_BYTES)

guarded rblwe_keygen, cca_keygen, PK_BYTES, SK_BYTES
guarded rblwe_keygen_coins, cca_keygen_coins, PK_BYTES, SK_BYTES
