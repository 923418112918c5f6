/* The vector is kept, and A is expanded a row at a time. Each sum is reduced once. */
#include "product.h"

#include "hashing.h"
#include "wipe.h"

struct product {
    const uint8_t *rho;
    poly vector[L], row[L];
};

void mldsa_product_start(product *av, const uint8_t rho[RHO_BYTES])
{
    av->rho = rho;
}

void mldsa_product_give(product *av, size_t column, const poly *entry)
{
    mldsa_copy(&av->vector[column], entry);
}

static void expand_row(product *av, size_t row)
{
    for (size_t column = 0; column < L; column++)
        mldsa_expand_a(&av->row[column], av->rho, row, column);
}

void mldsa_product_row(poly *out, product *av, size_t row)
{
    expand_row(av, row);
    mldsa_dot(out, av->row, av->vector);
}

void mldsa_product_row_plus(poly *out, product *av, size_t row, const poly *factor)
{
    expand_row(av, row);
    mldsa_dot_plus(out, av->row, av->vector, factor);
}

int mldsa_keypair_seeded(uint8_t *pk, uint8_t *sk, const uint8_t *seed)
{
    product as1;
    mldsa_keygen_with(&as1, pk, sk, seed);
    mldsa_wipe(as1.vector, sizeof as1.vector);
    mldsa_wipe_stack(SCRATCH_STACK_BYTES);
    return MLDSA_OK;
}

void mldsa_examine(volatile uint32_t evidence[2], const volatile mu_arguments *given)
{
    product az;
    mldsa_examine_with(&az, evidence, given);
}
