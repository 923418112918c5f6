/* The `fast` configuration holds a vector as it is. */
#ifndef MLKEM_LAYOUT_H
#define MLKEM_LAYOUT_H

#include "kernels.h"

/* How far under its entry point an operation may leave secrets. */
#define STACK_BYTES (1024 * K + 1920)

typedef struct {
    poly entries[K];
} vector;

#endif
