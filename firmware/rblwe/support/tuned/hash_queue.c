#include "hash_queue.h"

#include "ct.h"

void hash_add(hash_queue *queue, enum hash_tag tag, uint8_t *out, size_t out_bytes, const uint8_t *first,
              size_t first_bytes, const uint8_t *second, size_t second_bytes)
{
    hash_job *block = queue->end;
    uint32_t prefix = tag | RBLWE_SET_ID << 8;
    for (size_t done = 0; done < out_bytes; done += RBLWE_HASH_BYTES, prefix += 1 << 16, block++) {
        block->job.output = SE_LINK(out + done, RBLWE_HASH_BYTES, SE_STOP);
        block->prefix_link = SE_LINK(&block->prefix, sizeof prefix, &block->first);
        block->first = SE_LINK(first, first_bytes, second_bytes ? &block->second : SE_STOP);
        block->second = SE_LINK(second, second_bytes, SE_STOP);
        block->prefix = prefix;
        block->length = sizeof prefix + first_bytes + second_bytes;
        block->finished = false;
    }
    queue->end = block;
}

ALWAYS_INLINE void wait(hash_queue *queue)
{
    hash_job *block = queue->running;
    if (block) {
        queue->running = NULL;
        block->finished = true;
        queue->status = se_wait(&block->job);
    }
}

void hash_wait(hash_queue *queue)
{
    wait(queue);
}

void hash_advance(hash_queue *queue)
{
    hash_job *block = queue->next;
    if (block < queue->end) {
        queue->next = block + 1;
        wait(queue);
        if (queue->status == RBLWE_OK) {
            queue->running = block;
            se_start(&block->job, SE_COMMAND_SHA256, &block->prefix_link, block->length);
        }
    }
}

int hash_drain(hash_queue *queue)
{
    while (queue->next < queue->end) {
        hash_advance(queue);
    }
    wait(queue);
    return queue->status;
}
