/* The secret key as two shares of r2, then the rest of sk. */
#include "shared_tuned.h"
#include "tuned_key.h"
#include "words.h"

const size_t key_tail_offset = 2 * RBLWE_N;

int rblwe_import_key(uint8_t *key, const uint8_t *sk)
{
    int status = share_binary(key, sk);
    if (status == RBLWE_OK) {
        memcpy(key + key_tail_offset, sk + RBLWE_CPA_SK_BYTES, RBLWE_CCA_SK_TAIL_BYTES);
    } else {
        wipe(key, RBLWE_SHARED_KEY_BYTES);
    }
    return status;
}

/* Nothing can be multiplied before the first share is in, so one command draws it with all the coins. */
int key_draw_coins(uint8_t *coins, size_t count)
{
    int status = rng_reserve(RBLWE_CCA_KEYGEN_COIN_BYTES + RBLWE_N);
    return status == RBLWE_OK ? rng_bytes(coins, count) : status;
}

int key_product(uint8_t product[RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t r2[RBLWE_BINARY_BYTES],
                rng_draw *running)
{
    struct {
        _Alignas(uint32_t) uint8_t r2[2 * RBLWE_N];
        uint8_t product[2 * RBLWE_N];
    } shares;
    int status = rng_finish(running);
    if (status == RBLWE_OK) {
        status = share_binary(shares.r2, r2);
    }
    if (status == RBLWE_OK) {
        shared_product(shares.product, a, shares.r2);
        share_add(product, shares.product, shares.product + RBLWE_N);
    }
    wipe_words(&shares, sizeof shares);
    return status;
}

int key_decrypt(uint8_t msg[RBLWE_MSG_BYTES], const uint8_t ct[RBLWE_CPA_CT_BYTES], const uint8_t *key,
                hash_queue *hashes)
{
    struct {
        _Alignas(uint32_t) uint8_t random[SHARED_DECRYPT_RANDOM_BYTES];
        uint8_t msg[2 * RBLWE_MSG_BYTES];
    } secret;
    shared_background background;
    background.hashes = hashes;
    rng_start(&background.draw, secret.random, sizeof secret.random);
    /* The key is const only on its way through cca_decrypt: rblwe_decrypt_shared takes it writable. */
    int status = shared_cpa_decrypt(secret.msg, ct, (uint8_t *)key, secret.random, &background);
    if (status == RBLWE_OK) {
        combine_message(msg, secret.msg);
    } else {
        hashes->status = status;
    }
    wipe_words(&secret, sizeof secret);
    return status;
}
