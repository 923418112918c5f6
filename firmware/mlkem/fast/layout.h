/* The `fast` configuration holds a vector as it is. */
#ifndef MLKEM_LAYOUT_H
#define MLKEM_LAYOUT_H

#include "kernels.h"

/* What is wiped after an operation: its stack under GCC or Clang at -Os to -O3, and some to spare. */
#define STACK_BYTES (1024 * K + 1856)

typedef struct {
    poly entries[K];
} vector;

#endif
