/* A whole row or column of the matrix is sampled, so that each sum of products is reduced only once. */
#include "vector.h"

poly *mlkem_vector_draft(vector *v, size_t i, poly *spare)
{
    (void)spare;
    return &v->entries[i];
}

void mlkem_vector_transform(vector *v, size_t i, poly *draft)
{
    (void)draft;
    mlkem_ntt(&v->entries[i]);
}

void mlkem_vector_encode(uint8_t out[K * ENCODED_BYTES], const vector *v)
{
    for (size_t i = 0; i < K; i++) {
        mlkem_encode(out + i * ENCODED_BYTES, &v->entries[i]);
    }
}

/* Algorithm 7, SampleNTT. It may overrun the entry. */
static void sample_entry(int16_t *entry, const keccak_seed *rho, size_t row, size_t column)
{
    keccak_sponge xof;
    start_entry(&xof, rho, row, column);
    for (int16_t *next = entry; next < entry + N;) {
        next = mlkem_sample_uniform(next, keccak_squeeze_block(&xof), entry + N);
    }
}

void mlkem_add_row_product(poly *sum, const keccak_seed *rho, size_t i, const vector *v)
{
    _Alignas(4) int16_t row[K * N + UNIFORM_OVERRUN];
    for (size_t j = 0; j < K; j++) {
        sample_entry(&row[j * N], rho, i, j);
    }
    mlkem_add_inner_product(sum, row, v->entries);
}

void mlkem_column_product(poly *result, const keccak_seed *rho, size_t i, const vector *v)
{
    _Alignas(4) int16_t column[K * N + UNIFORM_OVERRUN];
    for (size_t j = 0; j < K; j++) {
        sample_entry(&column[j * N], rho, j, i);
    }
    mlkem_inner_product(result, column, v->entries);
}

void mlkem_encoded_product(poly *result, const uint8_t encoded[K * ENCODED_BYTES], const vector *v)
{
    mlkem_encoded_inner_product(result, encoded, v->entries);
}
