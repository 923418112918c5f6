/* ML-DSA's commands. */
#include "ct.h"
#include "entropy.h"
#include "request.h"
#include "status.h"

const identity scheme_identity = {
    .set_id = 0x20 + MLDSA_K,
    .sizes = {MLDSA_PK_BYTES, MLDSA_SK_BYTES, MLDSA_SIG_BYTES, MESSAGE_BYTES, MLDSA_SEED_BYTES, MLDSA_RND_BYTES},
};

/* A timed call takes four pointers, so these go by reference. */
typedef struct {
    uint8_t *key, *rnd, *sig, *context, *message;
    size_t sig_bytes, context_bytes, message_bytes;
} operands;

static int sign(operands *of)
{
    return crypto_sign_signature_ctx(of->sig, &of->sig_bytes, of->message, of->message_bytes, of->context,
                                     of->context_bytes, of->key);
}

static int sign_coins(const operands *of)
{
    return mldsa_sign_seeded(of->sig, of->message, of->message_bytes, of->context, of->context_bytes, of->key,
                             of->rnd);
}

static int sign_mu(const operands *of)
{
    uint8_t rnd[MLDSA_RND_BYTES];
    if (randombytes(rnd, sizeof rnd) != 0) {
        wipe(of->sig, MLDSA_SIG_BYTES);
        return MLDSA_ERR_RANDOM;
    }
    int status = mldsa_sign_mu(of->sig, of->message, of->key, rnd);
    wipe(rnd, sizeof rnd);
    return status;
}

static int sign_mu_coins(const operands *of)
{
    return mldsa_sign_mu(of->sig, of->message, of->key, of->rnd);
}

static int verify(const operands *of)
{
    return crypto_sign_verify_ctx(of->sig, of->sig_bytes, of->message, of->message_bytes, of->context,
                                  of->context_bytes, of->key);
}

static int verify_mu(const operands *of)
{
    return mldsa_verify_mu(of->sig, of->sig_bytes, of->message, of->key);
}

/* Every request to sign or verify ends in mu, or in a context and a message. */
static outcome run_on_message(request *asked, timed_function function, operands *of, bool is_mu)
{
    if (is_mu) {
        of->message = take(asked, MLDSA_MU_BYTES);
    } else {
        of->context_bytes = take_length(asked);
        of->context = take(asked, of->context_bytes);
        of->message = take_rest(asked, &of->message_bytes);
    }
    return run_timed(asked, function, (uint8_t *[4]){(uint8_t *)of});
}

static outcome run_sign(request *asked, timed_function function, bool has_coins, bool is_mu)
{
    operands of = {.sig = give(asked, MLDSA_SIG_BYTES), .key = take(asked, MLDSA_SK_BYTES)};
    of.rnd = has_coins ? take(asked, MLDSA_RND_BYTES) : NULL;
    return run_on_message(asked, function, &of, is_mu);
}

static outcome run_verify(request *asked, timed_function function, bool is_mu)
{
    operands of = {.key = take(asked, MLDSA_PK_BYTES)};
    of.sig_bytes = take_length(asked);
    of.sig = take(asked, of.sig_bytes);
    return run_on_message(asked, function, &of, is_mu);
}

static outcome run_keygen(request *asked, timed_function function, size_t coin_bytes)
{
    uint8_t *pk = give(asked, MLDSA_PK_BYTES), *sk = give(asked, MLDSA_SK_BYTES);
    return run_timed(asked, function, (uint8_t *[4]){pk, sk, take(asked, coin_bytes)});
}

outcome scheme_run(uint8_t command, request *asked)
{
    switch (command) {
    case KEYGEN:
        return run_keygen(asked, TIMED(crypto_sign_keypair), 0);
    case KEYGEN_COINS:
        return run_keygen(asked, TIMED(mldsa_keypair_seeded), MLDSA_SEED_BYTES);
    case SIGN:
        return run_sign(asked, TIMED(sign), false, false);
    case SIGN_COINS:
        return run_sign(asked, TIMED(sign_coins), true, false);
    case SIGN_MU:
        return run_sign(asked, TIMED(sign_mu), false, true);
    case SIGN_MU_COINS:
        return run_sign(asked, TIMED(sign_mu_coins), true, true);
    case VERIFY:
        return run_verify(asked, TIMED(verify), false);
    case VERIFY_MU:
        return run_verify(asked, TIMED(verify_mu), true);
    default:
        return (outcome){.status = STATUS_BAD_COMMAND};
    }
}

int scheme_status(int returned)
{
    switch (returned) {
    case MLDSA_OK:
        return RBLWE_OK;
    case MLDSA_ERR_SIGNATURE:
        return STATUS_BAD_SIGNATURE;
    case MLDSA_ERR_CONTEXT:
        return STATUS_BAD_CONTEXT;
    case MLDSA_ERR_KEY:
        return STATUS_BAD_KEY;
    case MLDSA_ERR_RANDOM:
        return entropy_failure();
    default:
        return RBLWE_ERR_FAULT;
    }
}
