/* Algorithms 13 to 15. Each polynomial of a result is finished before the next is begun.
 *
 * A function with a large local is not inlined, so that those that run in turn take the same stack. */
#include "pke.h"

#include <pqboard.h>

#include "ct.h"
#include "vector.h"

static void start_prf(keccak_sponge *prf, const keccak_seed *seed, size_t nonce)
{
    keccak_start_seeded(prf, SHAKE256_RATE, seed, (uint32_t)nonce, 1);
}

static NOINLINE void sample_eta1(poly *noise, const keccak_seed *seed, size_t nonce)
{
    keccak_sponge prf;
    start_prf(&prf, seed, nonce);
#if ETA1 == 2
    mlkem_sample_binomial_2(noise, keccak_squeeze_block(&prf));
#else
    _Alignas(4) uint8_t bytes[64 * ETA1];
    keccak_squeeze(&prf, bytes, sizeof bytes);
    mlkem_sample_binomial_3(noise, bytes);
#endif
}

/* s or y, transformed. */
static void sample_secret(vector *secret, const keccak_seed *seed, poly *spare)
{
    for (size_t i = 0; i < K; i++) {
        poly *draft = mlkem_vector_draft(secret, i, spare);
        sample_eta1(draft, seed, i);
        mlkem_vector_transform(secret, i, draft);
    }
}

/* (rho, sigma) = G(d || k) */
static NOINLINE void derive_seeds(uint8_t rho[SEED_BYTES], keccak_seed *sigma, const uint8_t d[SEED_BYTES])
{
    uint8_t bytes[2 * SEED_BYTES];
    memcpy(bytes, d, SEED_BYTES);
    bytes[SEED_BYTES] = K;
    keccak_sha3_512(bytes, bytes, SEED_BYTES + 1);
    memcpy(rho, bytes, SEED_BYTES);
    PQBOARD_DECLASSIFY(rho, SEED_BYTES);
    keccak_load_seed(sigma, bytes + SEED_BYTES);
}

NOINLINE void mlkem_pke_keygen(uint8_t ek[MLKEM_PK_BYTES], uint8_t dk[VECTOR_BYTES], const uint8_t d[SEED_BYTES])
{
    keccak_seed rho, sigma;
    vector s;
    poly t;
    derive_seeds(ek + VECTOR_BYTES, &sigma, d);
    keccak_load_seed(&rho, ek + VECTOR_BYTES);
    sample_secret(&s, &sigma, &t);
    mlkem_vector_encode(dk, &s);
    for (size_t i = 0; i < K; i++) {
        sample_eta1(&t, &sigma, K + i);
        mlkem_ntt(&t);
        mlkem_add_row_product(&t, &rho, i, &s);
        mlkem_encode(ek + i * ENCODED_BYTES, &t);
    }
}

/* A ciphertext has K + 1 parts: the polynomials of u, and then v. This is a part's product with y. */
static void multiply_part(poly *product, size_t part, const uint8_t *ek, const keccak_seed *rho, const vector *y)
{
    if (part < K) {
        mlkem_column_product(product, rho, part, y);
    } else {
        mlkem_encoded_product(product, ek, y);
    }
}

/* Adds the noise to the product, and for v the message, and compresses the sum. */
static void finish_part(uint8_t *out, poly *sum, size_t part, const poly *product, const keccak_lane *noise,
                        const uint8_t *m)
{
    mlkem_add_binomial_2(sum, noise, product);
    if (part < K) {
        mlkem_compress_u(out, sum);
    } else {
        mlkem_add_message(sum, m);
        mlkem_compress_v(out, sum);
    }
}

static NOINLINE void write_part(uint8_t *c, size_t part, poly *product, const keccak_seed *r, const uint8_t *m)
{
    keccak_sponge prf;
    start_prf(&prf, r, K + part);
    finish_part(c + part * U_BYTES, product, part, product, keccak_squeeze_block(&prf), m);
}

NOINLINE void mlkem_pke_encrypt(uint8_t c[MLKEM_CT_BYTES], const uint8_t *ek, const uint8_t *m, const uint8_t *coins)
{
    keccak_seed rho, r;
    vector y;
    poly product;
    keccak_load_seed(&rho, ek + VECTOR_BYTES);
    keccak_load_seed(&r, coins);
    sample_secret(&y, &r, &product);
    for (size_t part = 0; part <= K; part++) {
        multiply_part(&product, part, ek, &rho, &y);
        mlkem_inverse_ntt(&product);
        write_part(c, part, &product, &r, m);
    }
}

static NOINLINE void compare_sum(comparison *with, const poly *product, const keccak_lane *noise, const uint8_t *m)
{
    poly sum;
    uint8_t *bytes = (uint8_t *)&sum;
    size_t part = with->nonce++ - K, count = part < K ? U_BYTES : V_BYTES;
    uint32_t difference = with->difference;
    finish_part(bytes, &sum, part, product, noise, m);
    for (size_t at = 0; at < count; at += 32) {
        UNROLL
        for (size_t word = 0; word < 32; word += 4) {
            difference |= load_word(bytes + at + word) ^ load_word(with->next + at + word);
        }
    }
    with->difference = difference;
    with->next += count;
}

static NOINLINE void compare_part(comparison *with, const poly *product, const uint8_t *m)
{
    keccak_sponge prf;
    start_prf(&prf, &with->r, with->nonce);
    compare_sum(with, product, keccak_squeeze_block(&prf), m);
}

static NOINLINE void start_comparison(comparison *with, const uint8_t *c, const uint8_t *coins)
{
    with->next = c;
    with->difference = 0;
    with->nonce = K;
    keccak_load_seed(&with->r, coins);
}

/* A fault that changed only a few coefficients could make them those of a forged ciphertext. Before the inverse
 * NTT, any fault changes most of them. So that transform has a checksum, and all that follows it is done twice. */
NOINLINE void mlkem_pke_reencrypt(comparison both[2], const uint8_t *c, const uint8_t *ek, const uint8_t *m,
                                  const uint8_t *coins)
{
    keccak_seed rho;
    vector y;
    poly product;
    keccak_load_seed(&rho, ek + VECTOR_BYTES);
    start_comparison(&both[0], c, coins);
    start_comparison(&both[1], c, coins);
    sample_secret(&y, &both[0].r, &product);
    for (size_t part = 0; part <= K; part++) {
        multiply_part(&product, part, ek, &rho, &y);
        int32_t checksum = mlkem_sum_from_ntt(&product);
        mlkem_inverse_ntt(&product);
        both[0].difference |= (uint32_t)mlkem_subtract_sum(&product, checksum);
        compare_part(&both[0], &product, m);
        compare_part(&both[1], &product, m);
    }
}

NOINLINE void mlkem_pke_decrypt(uint8_t m[MLKEM_MESSAGE_BYTES], const uint8_t *dk, const uint8_t *c)
{
    vector u;
    poly w;
    for (size_t i = 0; i < K; i++) {
        poly *draft = mlkem_vector_draft(&u, i, &w);
        mlkem_decompress_u(draft, c + i * U_BYTES);
        mlkem_vector_transform(&u, i, draft);
    }
    mlkem_encoded_product(&w, dk, &u);
    mlkem_inverse_ntt(&w);
    mlkem_subtract_from_v(&w, c + K * U_BYTES);
    mlkem_compress_message(m, &w);
}
