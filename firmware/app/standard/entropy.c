#include "entropy.h"

#include "capacity.h"
#include "health.h"
#include "pqboard.h"
#include "se.h"

/* ML-KEM's d and z. */
#define POOL_BYTES (2 * RNG_BLOCK_BYTES)

static struct {
    size_t next, end; /* the bytes between these are unused, and the others zero */
    uint8_t bytes[POOL_BYTES];
} pool;
static int failure;

void entropy_discard(void)
{
    wipe(&pool, sizeof pool);
}

int entropy_failure(void)
{
    return failure;
}

/* Replaces the pool with as many whole blocks as `wanted` needs, in one command. */
static int refill(size_t wanted)
{
    size_t count = wanted > RNG_BLOCK_BYTES ? POOL_BYTES : RNG_BLOCK_BYTES;
    int status = se_random(pool.bytes, count);
    uint32_t stuck = 0;
    for (size_t i = 0; i < count; i += RNG_BLOCK_BYTES) {
        stuck |= rng_block_is_stuck(pool.bytes + i);
    }
    if (status == RBLWE_OK && PQBOARD_DECLASSIFIED(stuck)) {
        status = RBLWE_ERR_ENTROPY;
    }
    if (status != RBLWE_OK) {
        entropy_discard();
        failure = status;
        return status;
    }
    pool.next = 0;
    pool.end = count;
    return RBLWE_OK;
}

int entropy_prefetch(void)
{
    return pool.end - pool.next == POOL_BYTES ? RBLWE_OK : refill(POOL_BYTES);
}

int randombytes(uint8_t *out, size_t count)
{
    for (size_t done = 0; done < count;) {
        int status = pool.next < pool.end ? RBLWE_OK : refill(count - done);
        if (status != RBLWE_OK) {
            wipe(out, count);
            return status;
        }
        size_t unused = pool.end - pool.next, taken = unused < count - done ? unused : count - done;
        memcpy(out + done, pool.bytes + pool.next, taken);
        wipe(pool.bytes + pool.next, taken);
        pool.next += taken;
        done += taken;
    }
    return RBLWE_OK;
}
