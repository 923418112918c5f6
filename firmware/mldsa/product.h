/* The product of the matrix A with a vector, for KeyGen and Verify. Each configuration has its own way, and
 * its own struct, so it also defines the two functions that own one. */
#ifndef MLDSA_PRODUCT_H
#define MLDSA_PRODUCT_H

#include "kernels.h"
#include "verify.h"

typedef struct product product;

/* Give every entry of the vector, transformed. Then take each row once, divided by 2^32 as in kernels.h. */
void mldsa_product_start(product *av, const uint8_t rho[RHO_BYTES]);
void mldsa_product_give(product *av, size_t column, const poly *entry);
void mldsa_product_row(poly *out, product *av, size_t row);
/* out = the row + factor out */
void mldsa_product_row_plus(poly *out, product *av, size_t row, const poly *factor);

/* From keygen.c, for mldsa_keypair_seeded. */
void mldsa_keygen_with(product *as1, uint8_t *pk, uint8_t *sk, const uint8_t *seed);

/* The first is from verify.c, for the second. */
void mldsa_examine_with(product *az, volatile uint32_t evidence[2], const volatile mu_arguments *given);
void mldsa_examine(volatile uint32_t evidence[2], const volatile mu_arguments *given);

#endif
