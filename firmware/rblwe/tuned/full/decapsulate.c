/* The KEM's decapsulation, with H(6) masked too. As in `tuned-cca`, that hash has no fault defence. */
#include "masked_hash.h"
#include "rng.h"
#include "words.h"

NOINLINE int crypto_kem_dec_masked(uint8_t *ss_shares, const uint8_t *ct, uint8_t *key)
{
    struct {
        uint32_t random[DRAW_WORDS(MASKED_HASH_MASKS(1, 0, 1, 1))];
        shared_bits message, digest;
    } secret;
    int status = rng_bytes((uint8_t *)secret.random, sizeof secret.random);
    if (status == RBLWE_OK) {
        status = rblwe_decrypt_masked((uint8_t *)&secret.message, ct, key);
    }
    if (status == RBLWE_OK) {
        masked_hash(&(masked_hash_job){TAG_SHARED_SECRET, &secret.message, 1, NULL, 0, 1, {&secret.digest}},
                    &SUPPLY_OF(secret.random));
        copy_share(ss_shares, secret.digest.share[0], RBLWE_SHARED_SECRET_BYTES);
        copy_share(ss_shares + RBLWE_SHARED_SECRET_BYTES, secret.digest.share[1], RBLWE_SHARED_SECRET_BYTES);
    } else {
        wipe(ss_shares, 2 * RBLWE_SHARED_SECRET_BYTES);
    }
    wipe_words(&secret, sizeof secret);
    return status;
}

/* Apart, so that no word of it stays in a register that a later call would push. */
static NOINLINE void combine_secret(uint8_t *ss, const uint8_t *first, const uint8_t *second)
{
    for (size_t i = 0; i < RBLWE_SHARED_SECRET_BYTES; i += 4) {
        store_word(ss + i, load_word(first + i) ^ load_word(second + i));
    }
}

/* NIST's interface has no shares, so the key and the shared secret are in the clear at its two ends. */
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk)
{
    struct {
        _Alignas(uint32_t) uint8_t key[RBLWE_SHARED_KEY_BYTES];
        uint8_t ss[2][RBLWE_SHARED_SECRET_BYTES];
    } shares;
    wipe_words(shares.ss, sizeof shares.ss);
    int status = rblwe_import_key(shares.key, sk);
    if (status == RBLWE_OK) {
        status = crypto_kem_dec_masked((uint8_t *)shares.ss, ct, shares.key);
    }
    combine_secret(ss, shares.ss[0], shares.ss[1]);
    wipe_words(&shares, sizeof shares);
    return status;
}
