/* The parts of a masked SHA-256 block, from sha256_gadgets.py. `masks` are fresh words, and so are the two
 * of `conversion`, which serve every conversion between the forms of a word. */
#ifndef SHA256_GADGETS_H
#define SHA256_GADGETS_H

#include <stdint.h>

enum { SHA256_BLOCK_BYTES = 64, SHA256_BLOCK_WORDS = 16, SHA256_ROUNDS = 64, SHA256_STATE_WORDS = 8 };
enum { CONVERSION_MASKS = 2 };

/* x ^ mask, the mask, and x - mask. */
typedef struct {
    uint32_t xored, mask, less;
} sha256_word;

/* d, c, b, a, then h, g, f, e: the order in which the rounds made them. */
typedef struct {
    sha256_word words[SHA256_STATE_WORDS];
} sha256_state;

/* Every value of a, of e and of the schedule. */
typedef struct {
    sha256_word a[4 + SHA256_ROUNDS], e[4 + SHA256_ROUNDS], w[SHA256_ROUNDS];
} sha256_work;

void sha256_mask_state(sha256_state *state, const uint32_t words[SHA256_STATE_WORDS],
                       const uint32_t masks[SHA256_STATE_WORDS]);

/* The first 16 words of the schedule, from two xor shares of a block, and then the rest. */
void sha256_take_block(sha256_word w[SHA256_ROUNDS], const uint8_t shares[2 * SHA256_BLOCK_BYTES],
                       const uint32_t masks[SHA256_BLOCK_WORDS], const uint32_t conversion[CONVERSION_MASKS]);
void sha256_expand(sha256_word w[SHA256_ROUNDS], const uint32_t conversion[CONVERSION_MASKS]);

/* The rounds leave the schedule as it is, and read only `mask` and `less` of it. */
void sha256_take_state(sha256_work *work, const sha256_state *state);
void sha256_rounds(sha256_work *work, const uint32_t constants[SHA256_ROUNDS],
                   const uint32_t conversion[CONVERSION_MASKS]);

/* Half of the next state, from `a` or from `e`. */
void sha256_feed_forward(sha256_word half[4], const sha256_word values[4 + SHA256_ROUNDS],
                         const uint32_t masks[4], const uint32_t conversion[CONVERSION_MASKS]);

/* `chunk` is 32 bytes in the first share of a shared_bits. */
void sha256_give_digest(uint8_t *chunk, const sha256_state *state);

#endif
