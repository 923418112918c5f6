#include "request.h"

#include "ct.h"
#include "entropy.h"
#include "status.h"

uint8_t *take(request *asked, size_t count)
{
    uint8_t *input = asked->data + asked->taken;
    if (count > asked->length - asked->taken) {
        asked->is_misshapen = true;
    } else {
        asked->taken += count;
    }
    return input;
}

size_t take_length(request *asked)
{
    const uint8_t *bytes = take(asked, 2);
    return asked->is_misshapen ? 0 : bytes[0] | (size_t)bytes[1] << 8;
}

uint8_t *take_rest(request *asked, size_t *count)
{
    *count = asked->length - asked->taken;
    return take(asked, *count);
}

uint8_t *give(request *asked, size_t count)
{
    size_t used = asked->length + asked->given;
    if (count > COMMAND_DATA_BYTES - used) {
        asked->is_misshapen = true;
    } else {
        asked->given += count;
    }
    return asked->data + used;
}

static outcome call(request *asked, timed_function function, uint8_t *const arguments[4])
{
    if (asked->is_misshapen || asked->taken != asked->length) {
        return (outcome){.status = STATUS_BAD_LENGTH};
    }
    outcome result = {.output_length = asked->given};
    memset(asked->data + asked->length, UNWRITTEN, asked->given);
    result.status = dwt_timed_call(function, arguments, &result.ticks);
    return result;
}

outcome run_timed(request *asked, timed_function function, uint8_t *const arguments[4])
{
    outcome result = call(asked, function, arguments);
    if (result.status != STATUS_BAD_LENGTH) {
        result.status = scheme_status(result.status);
    }
    return result;
}

static int describe(uint8_t *out)
{
    identity self = scheme_identity;
    self.version = PROTOCOL_VERSION;
    self.clock_hz = HAL_CLOCK_HZ;
    memcpy(self.config, config_name, sizeof self.config);
    memcpy(out, &self, sizeof self);
    return RBLWE_OK;
}

static int discard(void)
{
    entropy_discard();
    return RBLWE_OK;
}

outcome command_run(uint8_t command, uint8_t data[COMMAND_DATA_BYTES], size_t length)
{
    request asked = {.data = data, .length = length};
    switch (command) {
    case INFO:
        return call(&asked, TIMED(describe), (uint8_t *[4]){give(&asked, sizeof(identity))});
    case PREFETCH:
        return call(&asked, TIMED(entropy_prefetch), (uint8_t *[4]){NULL});
    case DISCARD:
        return call(&asked, TIMED(discard), (uint8_t *[4]){NULL});
    default:
        return scheme_run(command, &asked);
    }
}
