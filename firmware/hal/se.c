#include "se.h"

#include <stdbool.h>

#include "ct.h"
#include "efm32pg28.h"

/* Over half a million cycles: five times the longest command that this firmware sends. */
#define POLL_LIMIT (1u << 17)
/* The header, the command, two descriptor addresses and one parameter. */
#define MESSAGE_BYTES 20

/* Set by a timeout. That command's reply may still come, and must not pass for the next one's. */
static bool reply_is_overdue;

ALWAYS_INLINE bool becomes_ready(const volatile uint32_t *status)
{
    uint32_t polls = POLL_LIMIT;
    while (!(*status & SE_STATUS_READY)) {
        if (--polls == 0) {
            return false;
        }
    }
    return true;
}

void se_start(se_job *job, uint32_t command, const se_descriptor *input, uint32_t parameter)
{
    SET_BITS(CMU_CLKEN1) = CMU_CLKEN1_SEMAILBOX;
    DATA_BARRIER(); /* also completes the caller's writes to the descriptors and the input */
    if (__builtin_expect(reply_is_overdue, false)) {
        reply_is_overdue = false;
        if (becomes_ready(&SE_RX_STATUS)) {
            (void)SE_RX_HEADER;
        }
    }
    if (!becomes_ready(&SE_TX_STATUS)) {
        job->status = RBLWE_ERR_TIMEOUT;
        return;
    }
    job->status = RBLWE_OK;
    SE_TX_HEADER = MESSAGE_BYTES;
    SE_FIFO = command;
    SE_FIFO = (uintptr_t)input;
    SE_FIFO = (uintptr_t)&job->output;
    SE_FIFO = parameter;
}

static NOINLINE int fail(const se_job *job, int status)
{
    reply_is_overdue = status == RBLWE_ERR_TIMEOUT;
    wipe((void *)job->output.data, job->output.length & ~SE_REALIGN);
    return status;
}

int se_wait(se_job *job)
{
    if (job->status != RBLWE_OK || !becomes_ready(&SE_RX_STATUS)) {
        return fail(job, RBLWE_ERR_TIMEOUT); /* the clock stays on, for a late reply */
    }
    uint32_t header = SE_RX_HEADER;
    CLEAR_BITS(CMU_CLKEN1) = CMU_CLKEN1_SEMAILBOX;
    return header & SE_RX_HEADER_STATUS ? fail(job, RBLWE_ERR_SE) : RBLWE_OK;
}
