/* The order of the steps on shares. This file passes pointers, and never reads a share itself. */
#include "fused.h"
#include "nussbaumer.h"
#include "shared_tuned.h"
#include "words.h"

int share_binary(uint8_t shares[2 * RBLWE_N], const uint8_t bits[RBLWE_BINARY_BYTES])
{
    int status = rng_bytes(shares, RBLWE_N);
    if (status == RBLWE_OK) {
        subtract_from_noise(shares + RBLWE_N, bits, shares);
    }
    return status;
}

static NOINLINE void multiply_shares(uint8_t product[2 * RBLWE_N], const nussbaumer_spectrum *a,
                                     const uint8_t s[2 * RBLWE_N], hash_queue *hashes)
{
    struct {
        nussbaumer_spectrum share, work;
    } secret;
    for (size_t start = 0; start < 2 * RBLWE_N; start += RBLWE_N) {
        nussbaumer_transform(&secret.share, s + start);
        nussbaumer_multiply(product + start, a, &secret.share, &secret.work);
        if (hashes) {
            hash_advance(hashes);
        }
        /* After the first share too, or the second would overwrite it. */
        wipe_words(&secret, sizeof secret);
    }
}

void shared_product(uint8_t product[2 * RBLWE_N], const uint8_t a[RBLWE_N], const uint8_t s[2 * RBLWE_N])
{
    nussbaumer_spectrum spectrum;
    nussbaumer_transform(&spectrum, a);
    multiply_shares(product, &spectrum, s, NULL);
}

int shared_cpa_decrypt(uint8_t msg[2 * RBLWE_MSG_BYTES], const uint8_t ct[RBLWE_CPA_CT_BYTES],
                       uint8_t r2[2 * RBLWE_N], const uint8_t random[SHARED_DECRYPT_RANDOM_BYTES],
                       shared_background *background)
{
    nussbaumer_spectrum c1;
    _Alignas(uint32_t) uint8_t w[2 * RBLWE_N];
    hash_queue *hashes = NULL;
    nussbaumer_transform(&c1, ct);
    if (background) {
        int status = rng_finish(&background->draw);
        if (status != RBLWE_OK) {
            return status;
        }
        hashes = background->hashes;
        hash_advance(hashes);
    }
    share_add(r2, r2, random);
    share_subtract(r2 + RBLWE_N, r2 + RBLWE_N, random);
    multiply_shares(w, &c1, r2, hashes);
    share_add(w + RBLWE_N, w + RBLWE_N, ct + RBLWE_N);
    masked_decode(msg, w, random + RBLWE_N);
    wipe_words(w, sizeof w);
    return RBLWE_OK;
}
