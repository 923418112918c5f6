/* CCA KeyGen: the bodies behind cca_keygen_entry.S. The weight test reads the keys as they were written out. */
#include "fused.h"
#include "guard.h"
#include "tuned_key.h"
#include "wire.h"
#include "words.h"

enum { R1 = RBLWE_N, R2 = R1 + RBLWE_BINARY_BYTES, COINS_Z = R2 + RBLWE_BINARY_BYTES };
enum { KEYGEN_STEPS = 3 };

/* Apart, and tidy, so that no partial weight stays in a register that a later call would push. */
static NOINLINE uint32_t is_weak(const uint8_t bits[RBLWE_BINARY_BYTES])
{
    uint32_t weak = is_lopsided(bits);
    __asm__ volatile("movs r1, #0; movs r2, #0; movs r3, #0" : "+r"(weak) : : "r1", "r2", "r3", "cc");
    return weak;
}

static NOINLINE uint32_t is_binary(const uint8_t poly[RBLWE_N])
{
    uint32_t seen = 0;
    for (size_t i = 0; i < RBLWE_N; i += 4) {
        seen |= load_word(poly + i);
    }
    return ct_is_zero(seen & ~EACH_BYTE(1));
}

/* `fresh` is null, or `coins` itself, whose z the TRNG then fills during the product; it gets wiped. */
static int generate(uint8_t *pk, uint8_t *sk, const uint8_t *coins, keygen_witness *witness, uint8_t *fresh)
{
    _Alignas(uint32_t) uint8_t product[RBLWE_N];
    uint8_t *tail = sk + RBLWE_CPA_SK_BYTES;
    guard_token token = GUARD_PASSED - KEYGEN_STEPS;
    hash_queue hashes;
    rng_draw z;
    rng_skip(&z);
    if (fresh) {
        rng_start(&z, fresh + COINS_Z, RBLWE_HASH_BYTES);
    }
    int status = key_product(product, coins, coins + R2, &z);
    subtract_from_noise(pk + RBLWE_N, coins + R1, product);
    copy_poly(pk, coins);
    token++;
    hash_open(&hashes);
    hash_name pk_hash =
        hash_prepare(&hashes, TAG_PUBLIC_KEY, tail + PK_HASH, RBLWE_HASH_BYTES, pk, RBLWE_PK_BYTES, NULL, 0);
    hash_submit(&hashes, pk_hash);
    hash_cancel_on_error(&hashes, rng_finish(&z) == RBLWE_OK ? status : z.status);
    hash_advance(&hashes);

    memcpy(sk, coins + R2, RBLWE_CPA_SK_BYTES);
    memcpy(tail, pk, RBLWE_PK_BYTES);
    memcpy(tail + Z, coins + COINS_Z, RBLWE_HASH_BYTES);
    token++;

    /* p is made a second time, so that the r1 in it is the r1 that is weighed. */
    subtract_from_noise(product, coins + R1, product);
    uint32_t fault = declassify(differences(product, witness->pk + RBLWE_N, RBLWE_N, 0));
    uint32_t weak = declassify(is_weak(coins + R1));
    wipe_words(product, sizeof product);
    if (fresh) {
        wipe_words(fresh, RBLWE_CCA_KEYGEN_COIN_BYTES);
    }
    token++;

    if (fresh) {
        /* A lost product leaves p = r1. A caller's own coins may do so honestly, with a = 0. */
        fault |= declassify(is_binary(witness->pk + RBLWE_N));
    }
    weak |= declassify(is_weak(witness->sk));

    status = hash_wait(&hashes, pk_hash);
    if (status != RBLWE_OK) {
        return status;
    }
    if (weak) {
        return RBLWE_ERR_WEAK_KEY;
    }
    return fault ? RBLWE_ERR_FAULT : token;
}

int cca_keygen_coins(uint8_t *pk, uint8_t *sk, const uint8_t *coins, keygen_witness *witness)
{
    return generate(pk, sk, coins, witness, NULL);
}

int cca_keygen(uint8_t *pk, uint8_t *sk, const void *unused, keygen_witness *witness)
{
    (void)unused;
    _Alignas(uint32_t) uint8_t coins[RBLWE_CCA_KEYGEN_COIN_BYTES];
    int status = key_draw_coins(coins, COINS_Z);
    return status == RBLWE_OK ? generate(pk, sk, coins, witness, coins) : status;
}
