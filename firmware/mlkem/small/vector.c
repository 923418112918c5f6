/* The matrix is never held: each block of its XOF is multiplied in as it comes. */
#include "vector.h"

#include "ct.h"

#define GROUP 8 /* coefficients that are multiplied together */

/* Of one entry: how many coefficients are multiplied in, and those that wait for their group to fill. */
typedef struct {
    size_t done, waiting_count;
    int16_t waiting[GROUP];
} progress;

poly *mlkem_vector_draft(vector *v, size_t i, poly *spare)
{
    (void)v, (void)i;
    return spare;
}

void mlkem_vector_transform(vector *v, size_t i, poly *draft)
{
    mlkem_ntt(draft);
    mlkem_encode(v->entries[i], draft);
}

void mlkem_vector_encode(uint8_t out[K * ENCODED_BYTES], const vector *v)
{
    memcpy(out, v->entries, sizeof v->entries);
}

/* Not inlined, so that its buffer and the permutation's frame take the same stack. */
static NOINLINE void add_block_product(poly *sum, progress *entry, const keccak_lane *block, const uint8_t *factor)
{
    _Alignas(4) int16_t sampled[GROUP + UNIFORM_PER_BLOCK + GROUP];
    size_t missing = N - entry->done, wanted = missing < GROUP + UNIFORM_PER_BLOCK ? missing : GROUP + UNIFORM_PER_BLOCK;
    memcpy(sampled, entry->waiting, sizeof entry->waiting);
    size_t count = (size_t)(mlkem_sample_uniform(sampled + entry->waiting_count, block, sampled + wanted) - sampled);
    size_t taken = count < missing ? count - count % GROUP : missing;
    if (taken > 0) {
        mlkem_add_partial_product(sum, sampled, factor, entry->done, entry->done + taken);
    }
    entry->done += taken;
    entry->waiting_count = count - taken;
    memcpy(entry->waiting, sampled + taken, sizeof entry->waiting);
}

/* Algorithm 7, SampleNTT, with the product. */
static void add_entry_product(poly *sum, const keccak_seed *rho, size_t row, size_t column, const uint8_t *factor)
{
    keccak_sponge xof;
    progress entry = {0};
    start_entry(&xof, rho, row, column);
    while (entry.done < N) {
        add_block_product(sum, &entry, keccak_squeeze_block(&xof), factor);
    }
}

void mlkem_add_row_product(poly *sum, const keccak_seed *rho, size_t i, const vector *v)
{
    for (size_t j = 0; j < K; j++) {
        add_entry_product(sum, rho, i, j, v->entries[j]);
    }
}

void mlkem_column_product(poly *result, const keccak_seed *rho, size_t i, const vector *v)
{
    memset(result, 0, sizeof *result);
    for (size_t j = 0; j < K; j++) {
        add_entry_product(result, rho, j, i, v->entries[j]);
    }
}

void mlkem_encoded_product(poly *result, const uint8_t encoded[K * ENCODED_BYTES], const vector *v)
{
    mlkem_inner_product_of_encoded(result, encoded, (const uint8_t *)v->entries);
}
