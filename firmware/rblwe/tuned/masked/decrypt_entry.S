/* CCA Decrypt's entry point for a key in shares. The body is in ../cca.c. */
#include "guard.inc"
#include "rblwe.h"

guarded rblwe_decrypt_shared, cca_decrypt, RBLWE_MSG_BYTES
