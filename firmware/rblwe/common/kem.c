/* NIST's KEM interface over the CCA scheme: the shared secret is the hash of a random message. */
#include "kem.h"

#include "hash.h"
#include "rng.h"

int derive_secret(uint8_t *ss, uint8_t msg[RBLWE_MSG_BYTES], int status)
{
    if (status == RBLWE_OK) {
        status = hash_chain(ss, RBLWE_SHARED_SECRET_BYTES, TAG_SHARED_SECRET,
                            &SE_LINK(msg, RBLWE_MSG_BYTES, SE_STOP));
    } else {
        wipe(ss, RBLWE_SHARED_SECRET_BYTES);
    }
    wipe(msg, RBLWE_MSG_BYTES);
    return status;
}

int crypto_kem_keypair(uint8_t *pk, uint8_t *sk)
{
    return rblwe_keygen(pk, sk);
}

int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk)
{
    uint8_t msg[RBLWE_MSG_BYTES];
    int status = rng_bytes(msg, sizeof msg);
    if (status == RBLWE_OK) {
        status = rblwe_encrypt(ct, msg, pk);
    }
    status = derive_secret(ss, msg, status);
    if (status != RBLWE_OK) {
        wipe(ct, RBLWE_CCA_CT_BYTES);
    }
    return status;
}
