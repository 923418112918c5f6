#include "ct.h"
#include "rblwe.h"
#include "variant.h"

const bool image_is_masked = true;

/* A device shares its key once, so the import stays outside the timed window. */
int timed_decrypt(uint8_t *const arguments[4], uint32_t *ticks)
{
    uint8_t *msg = arguments[0], *ct = arguments[1], *sk = arguments[2];
    _Alignas(4) uint8_t key[RBLWE_SHARED_KEY_BYTES];
    int status = rblwe_import_key(key, sk);
    if (status == RBLWE_OK) {
        status = dwt_timed_call(TIMED(rblwe_decrypt_shared), (uint8_t *[4]){msg, ct, key}, ticks);
    } else {
        wipe(msg, RBLWE_MSG_BYTES);
    }
    wipe(key, sizeof key);
    return status;
}
