/* CCA Decrypt for an unshared key. */
#include "guard.inc"
#include "params.h"

guarded rblwe_decrypt, cca_decrypt, (RBLWE_BINARY_BYTES)
