/* The commands of the UART protocol. docs/reference/uart.md describes each. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <stddef.h>
#include <stdint.h>

/* Each scheme's folder has its own, with COMMAND_DATA_BYTES: the most that a command reads and writes. */
#include "capacity.h"

#define PROTOCOL_VERSION 1
/* Outputs start as this, so that a zero in a reply is one that the operation wrote. */
#define UNWRITTEN 0xA5

/* An image has some of them. */
enum {
    INFO = 1, KEYGEN, KEYGEN_COINS, ENCRYPT, ENCRYPT_COINS, DECRYPT,
    KEM_KEYPAIR, KEM_ENC, KEM_DEC, PREFETCH, DISCARD, MULTIPLY,
    KEM_ENC_COINS, SIGN, SIGN_COINS, VERIFY, SIGN_MU, SIGN_MU_COINS, VERIFY_MU
};

/* INFO's output. */
typedef struct {
    uint8_t version, set_id, is_cca, is_masked;
    uint32_t clock_hz;
    uint16_t sizes[6];
    char config[32];
} identity;

/* From identity.S, padded with zeros. */
extern const char config_name[32];

/* Statuses of the protocol, beside those of status.h. */
#define STATUS_BAD_KEY (-16)
#define STATUS_BAD_SIGNATURE (-17)
#define STATUS_BAD_CONTEXT (-18)
#define STATUS_BAD_FRAME (-64)
#define STATUS_BAD_COMMAND (-65)
#define STATUS_BAD_LENGTH (-66)

typedef struct {
    int status;
    uint32_t ticks;
    size_t output_length;
} outcome;

/* Runs a command on the first `length` bytes of `data`, and puts its outputs right after them. */
outcome command_run(uint8_t command, uint8_t data[COMMAND_DATA_BYTES], size_t length);

#endif
