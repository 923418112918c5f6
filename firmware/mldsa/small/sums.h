/* Small's product: only its rows are kept, packed. Each entry of the vector is used once, as it comes. */
#ifndef MLDSA_SUMS_H
#define MLDSA_SUMS_H

#include "product.h"

struct product {
    const uint8_t *rho;
    wide_poly rows[K];
};

#endif
