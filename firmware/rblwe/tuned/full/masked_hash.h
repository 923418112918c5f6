/* The wire format's hashes of a secret in shares, on the processor: the Secure Element takes no shares. */
#ifndef MASKED_HASH_H
#define MASKED_HASH_H

#include "hash.h"
#include "sha256_gadgets.h"
#include "shares.h"

/* X(tag, secrets || suffix, 32 * digests). Each of `outputs` that is not null gets it from a run of the last
 * block of its own, so no one fault changes a few bits of both. */
typedef struct {
    enum hash_tag tag;
    const shared_bits *secrets;
    size_t secret_count;
    const uint8_t *suffix;
    size_t suffix_bytes; /* a multiple of 4 */
    size_t digests;      /* at most MASKED_HASH_DIGESTS */
    shared_bits *outputs[2];
} masked_hash_job;

#define MASKED_HASH_DIGESTS (RBLWE_CPA_ENCRYPT_COIN_BYTES / RBLWE_HASH_BYTES)

void masked_hash(const masked_hash_job *job, mask_supply *masks);

/* How many masks that takes at most. Only the first block differs among the digests, so they share the
 * schedules of the others. A block with no secret has a schedule with no masks. */
#define BLOCKS_FOR(bytes) (((bytes) + SHA256_BLOCK_BYTES - 1) / SHA256_BLOCK_BYTES)
#define SECRET_END(secret_count) (4 + (secret_count) * RBLWE_BINARY_BYTES)
#define HASHED_BLOCKS(secret_count, suffix_bytes) BLOCKS_FOR(SECRET_END(secret_count) + (suffix_bytes) + 9)
#define MASKED_HASH_MASKS(secret_count, suffix_bytes, digests, outputs)                                   \
    ((digests) * SHA256_STATE_WORDS +                                                                     \
     (digests) * (HASHED_BLOCKS(secret_count, suffix_bytes) + (outputs) - 1) *                            \
         (SHA256_STATE_WORDS + CONVERSION_MASKS) +                                                        \
     ((digests) + BLOCKS_FOR(SECRET_END(secret_count)) + (outputs) - 2) *                                 \
         (SHA256_BLOCK_WORDS + CONVERSION_MASKS))

#endif
