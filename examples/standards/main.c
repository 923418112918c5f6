/* A device signs a fresh ML-KEM key. Its peer checks the signature, and the two agree on a secret. */
#include <stdio.h>
#include <string.h>

#include "mldsa.h"
#include "mlkem.h"

#define CONTEXT (const uint8_t *)"handshake", 9

static uint8_t identity_pk[MLDSA_PK_BYTES], identity_sk[MLDSA_SK_BYTES], sig[MLDSA_SIG_BYTES];
static uint8_t pk[MLKEM_PK_BYTES], sk[MLKEM_SK_BYTES], ct[MLKEM_CT_BYTES];
static uint8_t sent[MLKEM_SS_BYTES], received[MLKEM_SS_BYTES];

static int fail(const char *why)
{
    puts(why);
    return 1;
}

int main(void)
{
    size_t sig_bytes;
    if (crypto_sign_keypair(identity_pk, identity_sk) != MLDSA_OK || crypto_kem_keypair(pk, sk) != MLKEM_OK ||
        crypto_sign_signature_ctx(sig, &sig_bytes, pk, sizeof pk, CONTEXT, identity_sk) != MLDSA_OK) {
        return fail("the device has no randomness");
    }

    if (crypto_sign_verify_ctx(sig, sig_bytes, pk, sizeof pk, CONTEXT, identity_pk) != MLDSA_OK) {
        return fail("the peer rejects the signature");
    }
    if (crypto_kem_enc(ct, sent, pk) != MLKEM_OK) {
        return fail("the peer cannot use the key");
    }

    if (crypto_kem_dec(received, ct, sk) != MLKEM_OK || memcmp(sent, received, sizeof sent) != 0) {
        return fail("the secrets differ");
    }
    printf("both have the secret %02x%02x%02x%02x...\n", sent[0], sent[1], sent[2], sent[3]);
    return 0;
}
