/* What the applications of ML-KEM and ML-DSA share: taking a request apart, and timing its call. */
#ifndef REQUEST_H
#define REQUEST_H

#include <stdbool.h>

#include "commands.h"
#include "hal.h"

typedef struct {
    uint8_t *data;
    size_t length, taken, given;
    bool is_misshapen;
} request;

/* The next input; a little-endian length of two bytes; all the inputs that are left. */
uint8_t *take(request *asked, size_t count);
size_t take_length(request *asked);
uint8_t *take_rest(request *asked, size_t *count);

/* Room for the next output. */
uint8_t *give(request *asked, size_t count);

/* Calls a function of the library, unless the inputs had the wrong length. */
outcome run_timed(request *asked, timed_function function, uint8_t *const arguments[4]);

/* Each scheme has these three: its part of INFO, its commands, and the protocol's status for its library's. */
extern const identity scheme_identity;
outcome scheme_run(uint8_t command, request *asked);
int scheme_status(int returned);

#endif
