#include "masked_hash.h"

#include "words.h"

/* FIPS 180-4, 5.3.3, in the order of sha256_state; and 4.2.2. */
static const uint32_t initial_state[SHA256_STATE_WORDS] = {
    0xa54ff53a, 0x3c6ef372, 0xbb67ae85, 0x6a09e667, 0x5be0cd19, 0x1f83d9ab, 0x9b05688c, 0x510e527f,
};
static const uint32_t round_constants[SHA256_ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

typedef struct {
    sha256_work work;
    sha256_state states[MASKED_HASH_DIGESTS], last;
    _Alignas(uint32_t) uint8_t block[2 * SHA256_BLOCK_BYTES];
} hashing;

/* Copies what a block that begins at `start` has of a piece that begins at `at`. */
static void place(uint8_t *block, size_t start, const void *piece, size_t at, size_t count)
{
    size_t from = start > at ? start : at;
    size_t to = start + SHA256_BLOCK_BYTES < at + count ? start + SHA256_BLOCK_BYTES : at + count;
    if (from < to) {
        copy_share(block + (from - start), (const uint8_t *)piece + (from - at), to - from);
    }
}

/* A block of the padded input, as two shares. Public bytes go in the first. */
static void fill_block(uint8_t *block, const masked_hash_job *job, size_t index, size_t digest)
{
    size_t start = index * SHA256_BLOCK_BYTES, suffix_at = SECRET_END(job->secret_count);
    size_t length = suffix_at + job->suffix_bytes;
    size_t padded = HASHED_BLOCKS(job->secret_count, job->suffix_bytes) * SHA256_BLOCK_BYTES;
    const uint32_t prefix = job->tag | RBLWE_SET_ID << 8 | digest << 16;
    const uint32_t end_mark = 0x80, bit_count = __builtin_bswap32(8 * length);
    wipe_words(block, 2 * SHA256_BLOCK_BYTES);
    place(block, start, &prefix, 0, sizeof prefix);
    for (size_t i = 0; i < job->secret_count; i++) {
        for (size_t share = 0; share < 2; share++) {
            place(block + share * SHA256_BLOCK_BYTES, start, job->secrets[i].share[share], SECRET_END(i),
                  RBLWE_BINARY_BYTES);
        }
    }
    place(block, start, job->suffix, suffix_at, job->suffix_bytes);
    place(block, start, &end_mark, length, sizeof end_mark);
    place(block, start, &bit_count, padded - sizeof bit_count, sizeof bit_count);
}

ALWAYS_INLINE uint32_t rotated(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

static NOINLINE void schedule_public(sha256_word w[SHA256_ROUNDS], const uint8_t block[SHA256_BLOCK_BYTES])
{
    for (size_t t = 0; t < SHA256_BLOCK_WORDS; t++) {
        w[t].mask = 0;
        w[t].less = __builtin_bswap32(load_word(block + 4 * t));
    }
    for (size_t t = SHA256_BLOCK_WORDS; t < SHA256_ROUNDS; t++) {
        uint32_t early = w[t - 15].less, late = w[t - 2].less;
        w[t].mask = 0;
        w[t].less = w[t - 16].less + (rotated(early, 7) ^ rotated(early, 18) ^ early >> 3) + w[t - 7].less +
                    (rotated(late, 17) ^ rotated(late, 19) ^ late >> 10);
    }
}

static void schedule(hashing *hash, const masked_hash_job *job, size_t index, size_t digest,
                     mask_supply *masks)
{
    fill_block(hash->block, job, index, digest);
    if (index * SHA256_BLOCK_BYTES < SECRET_END(job->secret_count)) {
        const uint32_t *conversion = take_masks(masks, CONVERSION_MASKS);
        sha256_take_block(hash->work.w, hash->block, take_masks(masks, SHA256_BLOCK_WORDS), conversion);
        sha256_expand(hash->work.w, conversion);
    } else {
        schedule_public(hash->work.w, hash->block);
    }
}

static void compress(sha256_state *next, const sha256_state *state, sha256_work *work, mask_supply *masks)
{
    const uint32_t *conversion = take_masks(masks, CONVERSION_MASKS);
    sha256_take_state(work, state);
    sha256_rounds(work, round_constants, conversion);
    sha256_feed_forward(next->words, work->a, take_masks(masks, 4), conversion);
    sha256_feed_forward(next->words + 4, work->e, take_masks(masks, 4), conversion);
}

/* One block of every digest. With an `output` it is the last, and leaves the states as they were. */
static void run_block(hashing *hash, const masked_hash_job *job, size_t index, shared_bits *output,
                      mask_supply *masks)
{
    enum { PER_OUTPUT = RBLWE_BINARY_BYTES / RBLWE_HASH_BYTES };
    for (size_t digest = 0; digest < job->digests; digest++) {
        sha256_state *state = &hash->states[digest];
        if (index == 0 || digest == 0) {
            schedule(hash, job, index, digest, masks);
        }
        compress(output ? &hash->last : state, state, &hash->work, masks);
        if (output) {
            uint8_t *first_share = output[digest / PER_OUTPUT].share[0];
            sha256_give_digest(first_share + digest % PER_OUTPUT * RBLWE_HASH_BYTES, &hash->last);
        }
    }
}

NOINLINE void masked_hash(const masked_hash_job *job, mask_supply *masks)
{
    hashing hash;
    size_t last = HASHED_BLOCKS(job->secret_count, job->suffix_bytes) - 1;
    for (size_t digest = 0; digest < job->digests; digest++) {
        sha256_mask_state(&hash.states[digest], initial_state, take_masks(masks, SHA256_STATE_WORDS));
    }
    for (size_t index = 0; index < last; index++) {
        run_block(&hash, job, index, NULL, masks);
    }
    run_block(&hash, job, last, job->outputs[0], masks);
    if (job->outputs[1]) {
        run_block(&hash, job, last, job->outputs[1], masks);
    }
    wipe_words(&hash, sizeof hash);
}
