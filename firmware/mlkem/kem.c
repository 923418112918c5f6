/* Algorithms 16 to 21, with the input checks of section 7.
 *
 * Each exported function calls another that is not inlined, and then wipes the stack that it used. */
#include <pqboard.h>

#include "ct.h"
#include "layout.h"
#include "pke.h"

#define HASH_BYTES 32
/* A decapsulation key is dk || ek || H(ek) || z. */
#define SK_EK VECTOR_BYTES
#define SK_HASH (SK_EK + MLKEM_PK_BYTES)
#define SK_Z (SK_HASH + HASH_BYTES)

/* What is wiped after the hash of a rejection. */
#define SPONGE_STACK_BYTES 1024

int mlkem_wipe_stack(int result, size_t count);

static int refuse(int error, uint8_t *first, size_t first_count, uint8_t *second, size_t second_count)
{
    memset(first, 0, first_count);
    memset(second, 0, second_count);
    return error;
}

/* The modulus check, on eight coefficients at a time. Adding 2^12 - q to a coefficient clears its top bit only if it
 * overflows, and no carry reaches the first that does. */
static int is_below_q(const uint8_t *encoded)
{
    uint64_t low_cleared = 0;
    uint32_t high_cleared = 0;
    for (const uint8_t *end = encoded + VECTOR_BYTES; encoded < end; encoded += 12) {
        uint64_t low = load_word(encoded) | (uint64_t)load_word(encoded + 4) << 32;
        uint64_t low_sum = low + 0xf2ff2ff2ff2ff2ffu;
        uint32_t high = load_word(encoded + 8), high_sum = high + 0x2ff2ff2fu + (low_sum < low);
        low_cleared |= low & ~low_sum;
        high_cleared |= high & ~high_sum;
    }
    return !(low_cleared & 0x0800800800800800u) && !(high_cleared & 0x80080080u);
}

/* The hash check. */
static NOINLINE int holds_its_hash(const uint8_t *sk)
{
    uint8_t hash[HASH_BYTES];
    uint32_t difference = 0;
    PQBOARD_DECLASSIFY(sk + SK_EK, SK_Z - SK_EK);
    keccak_sha3_256(hash, sk + SK_EK, MLKEM_PK_BYTES);
    for (size_t at = 0; at < HASH_BYTES; at += 4) {
        difference |= load_word(hash + at) ^ load_word(sk + SK_HASH + at);
    }
    return difference == 0;
}

static NOINLINE int make_keys(uint8_t *pk, uint8_t *sk, const uint8_t *seed)
{
    mlkem_pke_keygen(pk, sk, seed);
    memcpy(sk + SK_EK, pk, MLKEM_PK_BYTES);
    keccak_sha3_256(sk + SK_HASH, pk, MLKEM_PK_BYTES);
    memcpy(sk + SK_Z, seed + SEED_BYTES, SEED_BYTES);
    return MLKEM_OK;
}

static NOINLINE int make_random_keys(uint8_t *pk, uint8_t *sk)
{
    uint8_t seed[MLKEM_SEED_BYTES];
    if (randombytes(seed, sizeof seed) != 0) {
        return refuse(MLKEM_ERR_RANDOM, pk, MLKEM_PK_BYTES, sk, MLKEM_SK_BYTES);
    }
    return make_keys(pk, sk, seed);
}

/* (K, r) = G(m || H(ek)). It is given the hash in r's place. */
typedef struct {
    _Alignas(4) uint8_t key[MLKEM_SS_BYTES];
    uint8_t r[SEED_BYTES];
} derived;

static void derive(derived *secrets, const uint8_t *m)
{
    memcpy(secrets->key, m, MLKEM_MESSAGE_BYTES);
    keccak_sha3_512((uint8_t *)secrets, (uint8_t *)secrets, sizeof *secrets);
}

static NOINLINE int encapsulate(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *m)
{
    derived secrets;
    if (!is_below_q(pk)) {
        return refuse(MLKEM_ERR_PUBLIC_KEY, ct, MLKEM_CT_BYTES, ss, MLKEM_SS_BYTES);
    }
    keccak_sha3_256(secrets.r, pk, MLKEM_PK_BYTES);
    derive(&secrets, m);
    mlkem_pke_encrypt(ct, pk, m, secrets.r);
    memcpy(ss, secrets.key, MLKEM_SS_BYTES);
    return MLKEM_OK;
}

static NOINLINE int encapsulate_random(uint8_t *ct, uint8_t *ss, const uint8_t *pk)
{
    uint8_t m[MLKEM_MESSAGE_BYTES];
    if (randombytes(m, sizeof m) != 0) {
        return refuse(MLKEM_ERR_RANDOM, ct, MLKEM_CT_BYTES, ss, MLKEM_SS_BYTES);
    }
    return encapsulate(ct, ss, pk, m);
}

/* ~0 if the whole of `ct` was compared, and found equal. */
static NOINLINE uint32_t verdict(const comparison *with, const uint8_t *ct)
{
    return ct_mask(ct_is_zero(with->difference | (uint32_t)(with->next - ct - MLKEM_CT_BYTES)));
}

/* Writes K' if the first comparison allows it, and zeros if not. It returns ~0 if both allow it. */
static NOINLINE int recover_key(uint8_t *ss, const uint8_t *ct, const uint8_t *sk)
{
    uint8_t m[MLKEM_MESSAGE_BYTES];
    derived secrets;
    comparison both[2];
    mlkem_pke_decrypt(m, sk, ct);
    memcpy(secrets.r, sk + SK_HASH, HASH_BYTES);
    derive(&secrets, m);
    mlkem_pke_reencrypt(both, ct, sk + SK_EK, m, secrets.r);
    uint32_t first = verdict(&both[0], ct);
    for (size_t at = 0; at < MLKEM_SS_BYTES; at += 4) {
        store_word(ss + at, load_word(secrets.key + at) & first);
    }
    return (int)(first & verdict(&both[1], ct));
}

/* Replaces `ss` with J(z || c), unless `is_valid` is ~0. */
static NOINLINE int reject_unless(uint8_t *ss, const uint8_t *ct, const uint8_t *z, uint32_t is_valid)
{
    keccak_sponge j;
    uint8_t rejection[MLKEM_SS_BYTES];
    keccak_start(&j, SHAKE256_RATE);
    keccak_absorb(&j, z, SEED_BYTES);
    keccak_absorb(&j, ct, MLKEM_CT_BYTES);
    keccak_finish(&j, SHAKE_SUFFIX);
    keccak_squeeze(&j, rejection, sizeof rejection);
    for (size_t at = 0; at < MLKEM_SS_BYTES; at += 4) {
        store_word(ss + at, ct_select(is_valid, load_word(ss + at), load_word(rejection + at)));
    }
    return MLKEM_OK;
}

int crypto_kem_keypair(uint8_t *pk, uint8_t *sk)
{
    return mlkem_wipe_stack(make_random_keys(pk, sk), STACK_BYTES);
}

int mlkem_keypair_seeded(uint8_t *pk, uint8_t *sk, const uint8_t *seed)
{
    return mlkem_wipe_stack(make_keys(pk, sk, seed), STACK_BYTES);
}

int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk)
{
    return mlkem_wipe_stack(encapsulate_random(ct, ss, pk), STACK_BYTES);
}

int mlkem_enc_seeded(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *message)
{
    return mlkem_wipe_stack(encapsulate(ct, ss, pk, message), STACK_BYTES);
}

/* K' has two gates to pass. By the second, nothing else that came from the decryption is left for a fault to release. */
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk)
{
    if (!holds_its_hash(sk)) {
        memset(ss, 0, MLKEM_SS_BYTES);
        return MLKEM_ERR_SECRET_KEY;
    }
    uint32_t is_valid = (uint32_t)mlkem_wipe_stack(recover_key(ss, ct, sk), STACK_BYTES);
    return mlkem_wipe_stack(reject_unless(ss, ct, sk + SK_Z, is_valid), SPONGE_STACK_BYTES);
}
