#include "rblwe.h"
#include "variant.h"

const bool image_is_masked = false;

int timed_decrypt(uint8_t *const arguments[4], uint32_t *ticks)
{
    return dwt_timed_call(TIMED(rblwe_decrypt), arguments, ticks);
}
