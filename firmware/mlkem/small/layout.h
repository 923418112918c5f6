/* The `small` configuration holds a vector in 12 bits a coefficient. */
#ifndef MLKEM_LAYOUT_H
#define MLKEM_LAYOUT_H

#include "kernels.h"

/* How far under its entry point an operation may leave secrets. */
#define STACK_BYTES (ENCODED_BYTES * K + 1792)

typedef struct {
    _Alignas(4) uint8_t entries[K][ENCODED_BYTES];
} vector;

#endif
