/* A vector of K transformed polynomials, and its products. The configurations differ in nothing else. */
#ifndef MLKEM_VECTOR_H
#define MLKEM_VECTOR_H

#include "layout.h"

/* To set an entry, build the polynomial in the draft, which may be `spare`. Then have it transformed. */
poly *mlkem_vector_draft(vector *v, size_t i, poly *spare);
void mlkem_vector_transform(vector *v, size_t i, poly *draft);
void mlkem_vector_encode(uint8_t out[K * ENCODED_BYTES], const vector *v);

/* Inner products of `v` with row i of the matrix that `rho` gives, with its column i, and with an encoded vector. */
void mlkem_add_row_product(poly *sum, const keccak_seed *rho, size_t i, const vector *v);
void mlkem_column_product(poly *result, const keccak_seed *rho, size_t i, const vector *v);
void mlkem_encoded_product(poly *result, const uint8_t encoded[K * ENCODED_BYTES], const vector *v);

/* The XOF of an entry of the matrix. */
static inline void start_entry(keccak_sponge *xof, const keccak_seed *rho, size_t row, size_t column)
{
    keccak_start_seeded(xof, SHAKE128_RATE, rho, (uint32_t)(column | row << 8), 2);
}

#endif
