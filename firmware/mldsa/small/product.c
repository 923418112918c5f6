#include "hashing.h"
#include "sums.h"
#include "wipe.h"

void mldsa_product_start(product *av, const uint8_t rho[RHO_BYTES])
{
    av->rho = rho;
    mldsa_wipe(av->rows, sizeof av->rows);
}

void mldsa_product_give(product *av, size_t column, const poly *entry)
{
    poly a;
    for (size_t row = 0; row < K; row++) {
        mldsa_expand_a(&a, av->rho, row, column);
        mldsa_accumulate(&av->rows[row], &a, entry);
    }
}

void mldsa_product_row(poly *out, product *av, size_t row)
{
    mldsa_unpack_wide(out, &av->rows[row]);
}

void mldsa_product_row_plus(poly *out, product *av, size_t row, const poly *factor)
{
    mldsa_accumulate(&av->rows[row], out, factor);
    mldsa_product_row(out, av, row);
}

int mldsa_keypair_seeded(uint8_t *pk, uint8_t *sk, const uint8_t *seed)
{
    product as1;
    mldsa_keygen_with(&as1, pk, sk, seed);
    mldsa_wipe(&as1, sizeof as1);
    mldsa_wipe_stack(SCRATCH_STACK_BYTES);
    return MLDSA_OK;
}

void mldsa_examine(volatile uint32_t evidence[2], const volatile mu_arguments *given)
{
    product az;
    mldsa_examine_with(&az, evidence, given);
}
