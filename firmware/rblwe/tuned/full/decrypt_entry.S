/* CCA Decrypt's entry points for a key in shares. The bodies are in decrypt.c. */
#include "guard.inc"
#include "rblwe.h"

guarded rblwe_decrypt_masked, decrypt_to_shares, (2 * RBLWE_MSG_BYTES)
guarded rblwe_decrypt_shared, decrypt_and_combine, RBLWE_MSG_BYTES
