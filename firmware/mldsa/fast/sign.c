/* Signing with the key expanded once, on the stack. */
#include "signing.h"
#include "wipe.h"

int mldsa_sign_mu(uint8_t *sig, const uint8_t *mu, const uint8_t *sk, const uint8_t *rnd)
{
    mldsa_expanded_key key;
    int status = mldsa_expand_key(&key, sk);
    if (status != MLDSA_OK)
        return mldsa_conclude(sig, status);
    status = mldsa_sign_expanded_mu(sig, mu, (const expanded_key *)&key, rnd);
    mldsa_wipe(&key, offsetof(expanded_key, tr));
    return status;
}
