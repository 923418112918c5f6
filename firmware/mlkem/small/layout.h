/* The `small` configuration holds a vector in 12 bits a coefficient. */
#ifndef MLKEM_LAYOUT_H
#define MLKEM_LAYOUT_H

#include "kernels.h"

/* What is wiped after an operation: its stack under GCC or Clang at -Os to -O3, and some to spare. */
#define STACK_BYTES (ENCODED_BYTES * K + 1856 + (ETA1 == 3 ? 128 : 0))

typedef struct {
    _Alignas(4) uint8_t entries[K][ENCODED_BYTES];
} vector;

#endif
