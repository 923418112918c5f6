/* ML-KEM's commands. */
#include "entropy.h"
#include "request.h"
#include "status.h"

const identity scheme_identity = {
    .set_id = 0x10 + MLKEM_K,
    .is_cca = true,
    .sizes = {MLKEM_PK_BYTES, MLKEM_SK_BYTES, MLKEM_CT_BYTES, MLKEM_SS_BYTES, MLKEM_SEED_BYTES,
              MLKEM_MESSAGE_BYTES},
};

static outcome run_keygen(request *asked, timed_function function, size_t coin_bytes)
{
    uint8_t *pk = give(asked, MLKEM_PK_BYTES), *sk = give(asked, MLKEM_SK_BYTES);
    return run_timed(asked, function, (uint8_t *[4]){pk, sk, take(asked, coin_bytes)});
}

static outcome run_encaps(request *asked, timed_function function, size_t coin_bytes)
{
    uint8_t *ct = give(asked, MLKEM_CT_BYTES), *ss = give(asked, MLKEM_SS_BYTES);
    uint8_t *pk = take(asked, MLKEM_PK_BYTES);
    return run_timed(asked, function, (uint8_t *[4]){ct, ss, pk, take(asked, coin_bytes)});
}

static outcome run_decaps(request *asked)
{
    uint8_t *ss = give(asked, MLKEM_SS_BYTES), *ct = take(asked, MLKEM_CT_BYTES);
    return run_timed(asked, TIMED(crypto_kem_dec), (uint8_t *[4]){ss, ct, take(asked, MLKEM_SK_BYTES)});
}

outcome scheme_run(uint8_t command, request *asked)
{
    switch (command) {
    case KEYGEN:
    case KEM_KEYPAIR:
        return run_keygen(asked, TIMED(crypto_kem_keypair), 0);
    case KEYGEN_COINS:
        return run_keygen(asked, TIMED(mlkem_keypair_seeded), MLKEM_SEED_BYTES);
    case KEM_ENC:
        return run_encaps(asked, TIMED(crypto_kem_enc), 0);
    case KEM_ENC_COINS:
        return run_encaps(asked, TIMED(mlkem_enc_seeded), MLKEM_MESSAGE_BYTES);
    case KEM_DEC:
        return run_decaps(asked);
    default:
        return (outcome){.status = STATUS_BAD_COMMAND};
    }
}

int scheme_status(int returned)
{
    switch (returned) {
    case MLKEM_OK:
        return RBLWE_OK;
    case MLKEM_ERR_PUBLIC_KEY:
    case MLKEM_ERR_SECRET_KEY:
        return STATUS_BAD_KEY;
    case MLKEM_ERR_RANDOM:
        return entropy_failure();
    default:
        return RBLWE_ERR_FAULT;
    }
}
