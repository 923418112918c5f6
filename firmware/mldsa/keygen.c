/* ML-DSA.KeyGen and KeyGen_internal: Algorithms 1 and 6 of FIPS 204. */
#include <pqboard.h>

#include "ct.h"
#include "hashing.h"
#include "product.h"
#include "wipe.h"

/* (rho, rho', K) = H(xi || k || l) */
NOINLINE static void derive_seeds(uint8_t *sk, uint8_t rho_prime[PRIVATE_SEED_BYTES], const uint8_t *xi)
{
    static const uint8_t dimensions[2] = {K, L};
    keccak_sponge hash;
    keccak_start(&hash, SHAKE256_RATE);
    keccak_absorb(&hash, xi, MLDSA_SEED_BYTES);
    keccak_absorb(&hash, dimensions, sizeof dimensions);
    keccak_finish(&hash, SHAKE_SUFFIX);
    keccak_squeeze(&hash, sk, RHO_BYTES);
    keccak_squeeze(&hash, rho_prime, PRIVATE_SEED_BYTES);
    keccak_squeeze(&hash, sk + SK_KEY, KEY_BYTES);
    PQBOARD_DECLASSIFY(sk, RHO_BYTES); /* part of the public key */
}

NOINLINE static void draw_s1(product *as1, uint8_t *sk, const uint8_t rho_prime[PRIVATE_SEED_BYTES])
{
    poly s1;
    for (size_t j = 0; j < L; j++) {
        mldsa_expand_s(&s1, rho_prime, j);
        mldsa_pack_eta(sk + SK_S1(j), &s1);
        mldsa_ntt(&s1);
        mldsa_product_give(as1, j, &s1);
    }
}

/* (t1, t0) = Power2Round(A s1 + s2) */
NOINLINE static void make_t(product *as1, uint8_t *pk, uint8_t *sk, const uint8_t rho_prime[PRIVATE_SEED_BYTES])
{
    poly row, s2;
    for (size_t i = 0; i < K; i++) {
        mldsa_expand_s(&s2, rho_prime, L + i);
        mldsa_pack_eta(sk + SK_S2(i), &s2);
        mldsa_product_row(&row, as1, i);
        mldsa_inverse_ntt(&row);
        mldsa_pack_t(pk + PK_T1(i), sk + SK_T0(i), &row, &s2);
    }
}

void mldsa_keygen_with(product *as1, uint8_t *pk, uint8_t *sk, const uint8_t *seed)
{
    _Alignas(uint32_t) uint8_t rho_prime[PRIVATE_SEED_BYTES];
    derive_seeds(sk, rho_prime, seed);
    memcpy(pk, sk, RHO_BYTES);
    mldsa_product_start(as1, pk);
    draw_s1(as1, sk, rho_prime);
    make_t(as1, pk, sk, rho_prime);
    PQBOARD_DECLASSIFY(pk, MLDSA_PK_BYTES);
    keccak_shake256(sk + SK_TR, TR_BYTES, pk, MLDSA_PK_BYTES);
}

int crypto_sign_keypair(uint8_t *pk, uint8_t *sk)
{
    _Alignas(uint32_t) uint8_t seed[MLDSA_SEED_BYTES];
    int status = randombytes(seed, sizeof seed) ? MLDSA_ERR_RANDOM : mldsa_keypair_seeded(pk, sk, seed);
    mldsa_wipe(seed, sizeof seed);
    if (status != MLDSA_OK) {
        memset(pk, 0, MLDSA_PK_BYTES);
        memset(sk, 0, MLDSA_SK_BYTES);
    }
    return status;
}
