#include "commands.h"

#include <stdbool.h>

#include "ct.h"
#include "hal.h"
#include "mul.h"
#include "rng.h"

/* Null where the configuration lacks them, which is how this file learns what it was linked with. */
#pragma weak crypto_kem_keypair
#pragma weak crypto_kem_enc
#pragma weak crypto_kem_dec
#pragma weak rblwe_import_key
#pragma weak rblwe_decrypt_shared

extern const char config_name[];

#define PROTOCOL_VERSION 1
/* Outputs start as this, so that a zero in a reply is one that the operation wrote. */
#define UNWRITTEN 0xA5

enum {
    INFO = 1, KEYGEN, KEYGEN_COINS, ENCRYPT, ENCRYPT_COINS, DECRYPT,
    KEM_KEYPAIR, KEM_ENC, KEM_DEC, PREFETCH, DISCARD, MULTIPLY, COMMAND_LIMIT
};

/* The kinds of buffer. Those from PK to ENCRYPTION_COINS are in INFO's order. */
enum { NONE, PK, SK, CT, MSG, KEY_COINS, ENCRYPTION_COINS, SS, POLY, IDENTITY, KINDS };
#define OUT 0x80

typedef struct {
    uint8_t version, set_id, is_cca, is_masked;
    uint32_t clock_hz;
    uint16_t sizes[ENCRYPTION_COINS];
    char config[32];
} identity;

static const uint16_t sizes[2][KINDS] = {
    {0, RBLWE_PK_BYTES, RBLWE_CPA_SK_BYTES, RBLWE_CPA_CT_BYTES, RBLWE_MSG_BYTES,
     RBLWE_CPA_KEYGEN_COIN_BYTES, RBLWE_CPA_ENCRYPT_COIN_BYTES, 0, RBLWE_N, sizeof(identity)},
    {0, RBLWE_PK_BYTES, RBLWE_CCA_SK_BYTES, RBLWE_CCA_CT_BYTES, RBLWE_MSG_BYTES,
     RBLWE_CCA_KEYGEN_COIN_BYTES, RBLWE_CCA_ENCRYPT_COIN_BYTES, RBLWE_SHARED_SECRET_BYTES, RBLWE_N,
     sizeof(identity)},
};
_Static_assert(RBLWE_CCA_SK_BYTES + RBLWE_CCA_CT_BYTES + RBLWE_MSG_BYTES <= COMMAND_DATA_BYTES,
               "Decrypt fits");

static bool is_cca(void)
{
    return crypto_kem_keypair != NULL;
}

static void describe(uint8_t *out)
{
    identity self = {
        .version = PROTOCOL_VERSION,
        .set_id = RBLWE_SET_ID,
        .is_cca = is_cca(),
        .is_masked = rblwe_import_key != NULL,
        .clock_hz = HAL_CLOCK_HZ,
    };
    memcpy(self.sizes, &sizes[is_cca()][PK], sizeof self.sizes);
    for (size_t i = 0; i < sizeof self.config && config_name[i]; i++) {
        self.config[i] = config_name[i];
    }
    memcpy(out, &self, sizeof self);
}

/* On the wire, inputs and outputs each come in the order of the function's parameters. */
#define FUNCTION(name) ((void (*)(void))(name))
static const struct {
    void (*function)(void);
    bool returns_status;
    uint8_t parameters[4];
} commands[COMMAND_LIMIT] = {
    [INFO] = {FUNCTION(describe), false, {OUT | IDENTITY}},
    [KEYGEN] = {FUNCTION(rblwe_keygen), true, {OUT | PK, OUT | SK}},
    [KEYGEN_COINS] = {FUNCTION(rblwe_keygen_coins), true, {OUT | PK, OUT | SK, KEY_COINS}},
    [ENCRYPT] = {FUNCTION(rblwe_encrypt), true, {OUT | CT, MSG, PK}},
    [ENCRYPT_COINS] = {FUNCTION(rblwe_encrypt_coins), true, {OUT | CT, MSG, PK, ENCRYPTION_COINS}},
    [DECRYPT] = {FUNCTION(rblwe_decrypt), true, {OUT | MSG, CT, SK}},
    [KEM_KEYPAIR] = {FUNCTION(crypto_kem_keypair), true, {OUT | PK, OUT | SK}},
    [KEM_ENC] = {FUNCTION(crypto_kem_enc), true, {OUT | CT, OUT | SS, PK}},
    [KEM_DEC] = {FUNCTION(crypto_kem_dec), true, {OUT | SS, CT, SK}},
    [PREFETCH] = {FUNCTION(rblwe_prefetch), true, {NONE}},
    [DISCARD] = {FUNCTION(rng_discard), false, {NONE}},
    [MULTIPLY] = {FUNCTION(poly_mul_binary), false, {OUT | POLY, POLY, MSG}},
};

/* A device shares its key once, so the import stays outside the timed window. Not inlined, so that
 * other configurations keep the key's room on the stack. */
static NOINLINE int decrypt_shared(uint8_t *msg, uint8_t *ct, const uint8_t *sk, uint32_t *ticks)
{
    _Alignas(4) uint8_t key[RBLWE_SHARED_KEY_BYTES];
    int status = rblwe_import_key(key, sk);
    if (status == RBLWE_OK) {
        status = dwt_timed_call(FUNCTION(rblwe_decrypt_shared), (uint8_t *[4]){msg, ct, key}, ticks);
    } else {
        wipe(msg, RBLWE_MSG_BYTES);
    }
    wipe(key, sizeof key);
    return status;
}

outcome command_run(uint8_t command, uint8_t data[COMMAND_DATA_BYTES], size_t length)
{
    if (command >= COMMAND_LIMIT || commands[command].function == NULL) {
        return (outcome){.status = STATUS_BAD_COMMAND};
    }
    uint8_t *arguments[4];
    size_t input_end = 0, output_end = length;
    for (size_t i = 0; i < 4; i++) {
        uint8_t parameter = commands[command].parameters[i];
        size_t *end = parameter & OUT ? &output_end : &input_end;
        arguments[i] = data + *end;
        *end += sizes[is_cca()][parameter & ~OUT];
    }
    if (input_end != length) {
        return (outcome){.status = STATUS_BAD_LENGTH};
    }

    outcome result = {.output_length = output_end - length};
    memset(data + length, UNWRITTEN, result.output_length);
    if (command == DECRYPT && rblwe_import_key != NULL) {
        result.status = decrypt_shared(arguments[0], arguments[1], arguments[2], &result.ticks);
    } else {
        int returned = dwt_timed_call(commands[command].function, arguments, &result.ticks);
        result.status = commands[command].returns_status ? returned : RBLWE_OK;
    }
    return result;
}
