#include "commands.h"

#include <stdbool.h>

#include "ct.h"
#include "hal.h"
#include "mul.h"
#include "rng.h"
#include "variant.h"

#define COMMAND_LIMIT (MULTIPLY + 1)

/* The kinds of buffer. Those from PK to ENCRYPTION_COINS are in INFO's order. */
enum { NONE, PK, SK, CT, MSG, KEY_COINS, ENCRYPTION_COINS, SS, POLY, IDENTITY, KINDS };
#define OUT 0x80

static const uint16_t sizes[2][KINDS] = {
    {0, RBLWE_PK_BYTES, RBLWE_CPA_SK_BYTES, RBLWE_CPA_CT_BYTES, RBLWE_MSG_BYTES,
     RBLWE_CPA_KEYGEN_COIN_BYTES, RBLWE_CPA_ENCRYPT_COIN_BYTES, 0, RBLWE_N, sizeof(identity)},
    {0, RBLWE_PK_BYTES, RBLWE_CCA_SK_BYTES, RBLWE_CCA_CT_BYTES, RBLWE_MSG_BYTES,
     RBLWE_CCA_KEYGEN_COIN_BYTES, RBLWE_CCA_ENCRYPT_COIN_BYTES, RBLWE_SHARED_SECRET_BYTES, RBLWE_N,
     sizeof(identity)},
};
_Static_assert(RBLWE_CCA_SK_BYTES + RBLWE_CCA_CT_BYTES + RBLWE_MSG_BYTES <= COMMAND_DATA_BYTES,
               "Decrypt fits");

static void describe(uint8_t *out)
{
    identity self = {
        .version = PROTOCOL_VERSION,
        .set_id = RBLWE_SET_ID,
        .is_cca = image_is_cca,
        .is_masked = image_is_masked,
        .clock_hz = HAL_CLOCK_HZ,
    };
    memcpy(self.sizes, &sizes[image_is_cca][PK], sizeof self.sizes);
    memcpy(self.config, config_name, sizeof self.config);
    memcpy(out, &self, sizeof self);
}

/* On the wire, inputs and outputs each come in the order of the function's parameters. */
static const struct {
    timed_function function; /* the KEM's are in kem_functions */
    bool returns_status;
    uint8_t parameters[4];
} commands[COMMAND_LIMIT] = {
    [INFO] = {TIMED(describe), false, {OUT | IDENTITY}},
    [KEYGEN] = {TIMED(rblwe_keygen), true, {OUT | PK, OUT | SK}},
    [KEYGEN_COINS] = {TIMED(rblwe_keygen_coins), true, {OUT | PK, OUT | SK, KEY_COINS}},
    [ENCRYPT] = {TIMED(rblwe_encrypt), true, {OUT | CT, MSG, PK}},
    [ENCRYPT_COINS] = {TIMED(rblwe_encrypt_coins), true, {OUT | CT, MSG, PK, ENCRYPTION_COINS}},
    [DECRYPT] = {TIMED(rblwe_decrypt), true, {OUT | MSG, CT, SK}},
    [KEM_KEYPAIR] = {NULL, true, {OUT | PK, OUT | SK}},
    [KEM_ENC] = {NULL, true, {OUT | CT, OUT | SS, PK}},
    [KEM_DEC] = {NULL, true, {OUT | SS, CT, SK}},
    [PREFETCH] = {TIMED(rblwe_prefetch), true, {NONE}},
    [DISCARD] = {TIMED(rng_discard), false, {NONE}},
    [MULTIPLY] = {TIMED(poly_mul_binary), false, {OUT | POLY, POLY, MSG}},
};

/* Null if this image has no such command. */
static timed_function function_of(uint8_t command)
{
    if (command >= KEM_KEYPAIR && command <= KEM_DEC) {
        return kem_functions[command - KEM_KEYPAIR];
    }
    return command < COMMAND_LIMIT ? commands[command].function : NULL;
}

outcome command_run(uint8_t command, uint8_t data[COMMAND_DATA_BYTES], size_t length)
{
    timed_function function = function_of(command);
    if (function == NULL) {
        return (outcome){.status = STATUS_BAD_COMMAND};
    }
    uint8_t *arguments[4];
    size_t input_end = 0, output_end = length;
    for (size_t i = 0; i < 4; i++) {
        uint8_t parameter = commands[command].parameters[i];
        size_t *end = parameter & OUT ? &output_end : &input_end;
        arguments[i] = data + *end;
        *end += sizes[image_is_cca][parameter & ~OUT];
    }
    if (input_end != length) {
        return (outcome){.status = STATUS_BAD_LENGTH};
    }

    outcome result = {.output_length = output_end - length};
    memset(data + length, UNWRITTEN, result.output_length);
    if (command == DECRYPT) {
        result.status = timed_decrypt(arguments, &result.ticks);
    } else {
        int returned = dwt_timed_call(function, arguments, &result.ticks);
        result.status = commands[command].returns_status ? returned : RBLWE_OK;
    }
    return result;
}
