/* Hashes that run on the Secure Element, one block after another, while the processor multiplies.
 *
 * The caller adds hashes, and calls hash_advance wherever the next block should start. A block's input
 * must be ready by then, and stay unchanged until the block has been waited for. After a failure no
 * more blocks start, the work goes on over wrong data, and hash_drain reports the error. */
#ifndef HASH_QUEUE_H
#define HASH_QUEUE_H

#include <stdbool.h>

#include "hash.h"
#include "params.h"

/* Blocks in the hash of a binary polynomial's length. */
#define HASH_BLOCKS (RBLWE_BINARY_BYTES / RBLWE_HASH_BYTES)
/* Decrypt's: two plain hashes; the rejection value, the pad and three noise polynomials. */
#define HASH_QUEUE_JOBS (2 + 5 * HASH_BLOCKS)

typedef struct {
    se_job job;
    se_descriptor prefix_link, first, second;
    uint32_t prefix, length;
    bool finished;
} hash_job;

typedef struct {
    hash_job *running, *next, *end;
    int status;
    hash_job jobs[HASH_QUEUE_JOBS];
} hash_queue;

static inline void hash_open(hash_queue *queue)
{
    queue->running = NULL;
    queue->next = queue->end = queue->jobs;
    queue->status = RBLWE_OK;
}

/* Adds the blocks of X(tag, first || second, out_bytes). `second_bytes` may be 0. */
void hash_add(hash_queue *queue, enum hash_tag tag, uint8_t *out, size_t out_bytes, const uint8_t *first,
              size_t first_bytes, const uint8_t *second, size_t second_bytes);

/* Waits for the running block, if there is one. */
void hash_wait(hash_queue *queue);

/* If a block is yet to start, waits for the running one and starts it. */
void hash_advance(hash_queue *queue);

/* Finishes every block, and returns the status of them all. */
int hash_drain(hash_queue *queue);

#endif
