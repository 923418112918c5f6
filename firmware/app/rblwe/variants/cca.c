#include "rblwe.h"
#include "variant.h"

const bool image_is_cca = true;
const timed_function kem_functions[3] = {TIMED(crypto_kem_keypair), TIMED(crypto_kem_enc),
                                         TIMED(crypto_kem_dec)};
