/* The commands of the UART protocol. docs/uart.md describes each. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <stddef.h>
#include <stdint.h>

#include "rblwe.h"

/* Statuses of the protocol itself, beside those of status.h. */
#define STATUS_BAD_FRAME (-64)
#define STATUS_BAD_COMMAND (-65)
#define STATUS_BAD_LENGTH (-66)

/* The most that one command reads and writes together: CCA KeyGen from coins. */
#define COMMAND_DATA_BYTES (RBLWE_CCA_KEYGEN_COIN_BYTES + RBLWE_PK_BYTES + RBLWE_CCA_SK_BYTES)

typedef struct {
    int status;
    uint32_t ticks;
    size_t output_length;
} outcome;

/* Runs a command on the first `length` bytes of `data`, and puts its outputs right after them. */
outcome command_run(uint8_t command, uint8_t data[COMMAND_DATA_BYTES], size_t length);

#endif
