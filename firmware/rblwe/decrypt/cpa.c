#include "cpa.h"
#include "ct.h"
#include "wire.h"

int rblwe_decrypt(uint8_t *msg, const uint8_t *ct, const uint8_t *sk)
{
    if (pair_is_malformed(ct)) {
        wipe(msg, RBLWE_MSG_BYTES);
        return RBLWE_ERR_MALFORMED;
    }
    cpa_decrypt(msg, ct, sk);
    return RBLWE_OK;
}
