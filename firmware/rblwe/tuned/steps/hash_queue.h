/* Hashes that run on the Secure Element, one block after another, while the processor multiplies.
 *
 * Submit a hash once its input is ready or comes from an earlier hash, and leave that input alone until
 * the hash is done. Call hash_wait with its name before reading its output. That is all that correctness
 * needs: hash_advance only keeps the Secure Element busy, and may stand anywhere.
 *
 * After a failure no more blocks start, the work goes on over wrong data, and each wait gives the error. */
#ifndef HASH_QUEUE_H
#define HASH_QUEUE_H

#include <stdbool.h>

#include "ct.h"
#include "hash.h"
#include "params.h"

/* Blocks in the hash of a binary polynomial's length. */
#define HASH_BLOCKS (RBLWE_BINARY_BYTES / RBLWE_HASH_BYTES)
/* Decrypt's: two plain hashes; the pad, three noise polynomials, and the rejection value twice. */
#define HASH_QUEUE_BLOCKS (2 + 6 * HASH_BLOCKS)

typedef struct {
    se_job job;
    se_descriptor prefix_link, first, second;
    uint32_t prefix, length;
    bool finished;
} hash_block;

/* A hash is named by its last block. */
typedef const hash_block *hash_name;

typedef struct {
    hash_block *running, *next;
    const hash_block *submitted_end;
    hash_block *prepared_end;
    int status;
    hash_block blocks[HASH_QUEUE_BLOCKS];
} hash_queue;

ALWAYS_INLINE void hash_open(hash_queue *queue)
{
    queue->running = NULL;
    queue->submitted_end = queue->prepared_end = queue->next = queue->blocks;
    queue->status = RBLWE_OK;
}

/* Instead of hash_open, for a flow with no hashes: it only makes hash_advance do nothing. */
ALWAYS_INLINE void hash_skip(hash_queue *queue)
{
    queue->submitted_end = queue->next = queue->blocks;
}

/* Before any block has started: unless `status` is RBLWE_OK, none will, and each wait gives it. */
ALWAYS_INLINE void hash_cancel_on_error(hash_queue *queue, int status)
{
    queue->status = status;
}

/* Writes the descriptors of X(tag, first || second, out_bytes), and reads no input yet.
 * `second_bytes` may be 0. Hashes run in the order in which they were prepared. */
ALWAYS_INLINE hash_name hash_prepare(hash_queue *queue, enum hash_tag tag, uint8_t *out, size_t out_bytes,
                                     const uint8_t *first, size_t first_bytes, const uint8_t *second,
                                     size_t second_bytes)
{
    hash_block *block = queue->prepared_end;
    uint32_t prefix = (uint32_t)tag | RBLWE_SET_ID << 8;
    for (size_t done = 0; done < out_bytes; done += RBLWE_HASH_BYTES, prefix += 1 << 16, block++) {
        block->job.output = SE_LINK(out + done, RBLWE_HASH_BYTES, SE_STOP);
        block->prefix_link = SE_PIECE(&block->prefix, sizeof prefix, &block->first);
        if (second_bytes) {
            block->first = SE_PIECE(first, first_bytes, &block->second);
            block->second = SE_LINK(second, second_bytes, SE_STOP);
        } else {
            block->first = SE_LINK(first, first_bytes, SE_STOP);
        }
        block->prefix = prefix;
        block->length = sizeof prefix + first_bytes + second_bytes;
        block->finished = false;
    }
    queue->prepared_end = block;
    return block - 1;
}

/* Lets `hash`, and those before it, start. Returns `hash`. */
ALWAYS_INLINE hash_name hash_submit(hash_queue *queue, hash_name hash)
{
    queue->submitted_end = hash + 1;
    return hash;
}

/* Names all of a hash's output but its last `bytes`. */
ALWAYS_INLINE hash_name hash_all_but(hash_name hash, size_t bytes)
{
    return hash - bytes / RBLWE_HASH_BYTES;
}

/* For a check on faults, with hash_prepare's arguments. If the blocks from `block` on are just as that would
 * write them, and have finished, it returns the block after them. Otherwise, or if `block` is null, null. */
const hash_block *hash_read_back(const hash_block *block, enum hash_tag tag, const uint8_t *out, size_t out_bytes,
                                 const uint8_t *first, size_t first_bytes, const uint8_t *second,
                                 size_t second_bytes);

/* If a submitted block is yet to start, waits for the running one and starts it. */
void hash_advance(hash_queue *queue);

/* Runs the queue until a submitted hash is done, and leaves the next submitted block running.
 * Returns the status of all blocks so far. */
int hash_wait(hash_queue *queue, hash_name hash);

#endif
