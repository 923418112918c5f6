#include <stddef.h>

#include "variant.h"

const bool image_is_cca = false;
const timed_function kem_functions[3] = {NULL, NULL, NULL};
