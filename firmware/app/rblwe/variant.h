/* What the commands need to know of the image. Each configuration links two files of variants/. */
#ifndef VARIANT_H
#define VARIANT_H

#include <stdbool.h>

#include "hal.h"

/* cpa.c or cca.c. The functions are the KEM's keypair, enc and dec, or null. */
extern const bool image_is_cca;
extern const timed_function kem_functions[3];

/* plain.c or masked.c. The arguments are those of rblwe_decrypt. */
extern const bool image_is_masked;
int timed_decrypt(uint8_t *const arguments[4], uint32_t *ticks);

#endif
