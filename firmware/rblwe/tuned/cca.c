/* CCA Encrypt and Decrypt. Nearly all the arithmetic runs during the Secure Element's hashes.
 * docs/design/tuned.md has the schedule, and what each of Decrypt's checks defends against. */
#include "fused.h"
#include "guard.h"
#include "release.h"
#include "ring.h"
#include "tuned_key.h"
#include "wire.h"
#include "words.h"

/* What Encrypt shares with Decrypt's re-encryption. */

typedef struct {
    ring_spectrum a, p;
    struct {
        ring_spectrum e1;
        ring_workspace work;
        uint8_t noise[RBLWE_CPA_ENCRYPT_COIN_BYTES];
    } scratch;
    struct {
        uint8_t v[RBLWE_BINARY_BYTES], msg[RBLWE_MSG_BYTES]; /* hashed as one */
        uint8_t pad[RBLWE_MSG_BYTES];
    } secret;
} encryption;

ALWAYS_INLINE hash_name prepare_noise(hash_queue *hashes, encryption *state, const uint8_t *pk_hash)
{
    return hash_prepare(hashes, TAG_NOISE, state->scratch.noise, sizeof state->scratch.noise,
                        (const uint8_t *)&state->secret, 2 * RBLWE_MSG_BYTES, pk_hash, RBLWE_HASH_BYTES);
}

ALWAYS_INLINE hash_name prepare_pad(hash_queue *hashes, encryption *state)
{
    return hash_prepare(hashes, TAG_PAD, state->secret.pad, RBLWE_MSG_BYTES, state->secret.v,
                        RBLWE_BINARY_BYTES, NULL, 0);
}

ALWAYS_INLINE hash_name prepare_confirmation(hash_queue *hashes, uint8_t *c4, encryption *state,
                                             const uint8_t *ct)
{
    return hash_prepare(hashes, TAG_CONFIRMATION, c4, RBLWE_HASH_BYTES, state->secret.v, RBLWE_BINARY_BYTES,
                        ct, C4);
}

/* c1 = a * e1 + e2 and c2 = p * e1 + e3 + q/2 * v, as the noise comes in. */
static NOINLINE void encrypt_seed(uint8_t pair[RBLWE_CPA_CT_BYTES], encryption *state, hash_queue *hashes,
                                  hash_name noise)
{
    const uint8_t *e1 = state->scratch.noise, *e2 = e1 + RBLWE_BINARY_BYTES, *e3 = e2 + RBLWE_BINARY_BYTES;
    hash_wait(hashes, hash_all_but(noise, 2 * RBLWE_BINARY_BYTES));
    ring_transform_bits(&state->scratch.e1, e1);
    /* At n = 512 there are more steps than blocks left, so the first product pairs its steps up. */
    for (unsigned step = 0; step < RING_STEPS; step++) {
        if (step == 2) {
            hash_advance(hashes);
        }
        ring_multiply_step(pair, &state->a, &state->scratch.e1, &state->scratch.work, step);
    }
    for (unsigned step = 0; step < RING_STEPS; step++) {
        hash_advance(hashes);
        ring_multiply_step(pair + RBLWE_N, &state->p, &state->scratch.e1, &state->scratch.work, step);
    }
    hash_wait(hashes, noise);
    add_noise(pair, e2);
    add_noise_and_message(pair + RBLWE_N, e3, state->secret.v);
}

/* out = in XOR pad, which turns m into c3, and c3 into m. */
static NOINLINE void apply_pad(uint8_t out[RBLWE_MSG_BYTES], const uint8_t in[RBLWE_MSG_BYTES],
                               const encryption *state)
{
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += 4) {
        store_word(out + i, load_word(in + i) ^ load_word(state->secret.pad + i));
    }
}

/* Encrypt. */

/* The coins are in state->secret.v, unless `status` is an error. */
static int encrypt(uint8_t *ct, const uint8_t *msg, const uint8_t *pk, encryption *state, int status)
{
    uint8_t pk_hash[RBLWE_HASH_BYTES];
    hash_queue queue, *hashes = &queue;
    hash_open(hashes);
    hash_cancel_on_error(hashes, status);
    hash_submit(hashes, hash_prepare(hashes, TAG_PUBLIC_KEY, pk_hash, sizeof pk_hash, pk, RBLWE_PK_BYTES,
                                     NULL, 0));
    hash_advance(hashes);

    memcpy(state->secret.msg, msg, RBLWE_MSG_BYTES);
    hash_name noise = prepare_noise(hashes, state, pk_hash);
    hash_name pad = hash_submit(hashes, prepare_pad(hashes, state));
    hash_name confirmation = prepare_confirmation(hashes, ct + C4, state, ct);
    bool malformed = pair_is_malformed(pk);
    ring_transform(&state->a, pk);
    ring_transform(&state->p, pk + RBLWE_N);
    encrypt_seed(ct, state, hashes, noise);

    hash_wait(hashes, pad);
    apply_pad(ct + C3, state->secret.msg, state);
    hash_submit(hashes, confirmation);
    hash_advance(hashes);
    wipe_words(&state->scratch, sizeof state->scratch);
    status = hash_wait(hashes, confirmation);
    wipe_words(&state->secret, sizeof state->secret);
    if (malformed || status != RBLWE_OK) {
        wipe(ct, RBLWE_CCA_CT_BYTES);
    }
    return malformed ? RBLWE_ERR_MALFORMED : status;
}

int rblwe_encrypt_coins(uint8_t *ct, const uint8_t *msg, const uint8_t *pk, const uint8_t *coins)
{
    encryption state;
    memcpy(state.secret.v, coins, RBLWE_BINARY_BYTES);
    return encrypt(ct, msg, pk, &state, RBLWE_OK);
}

int rblwe_encrypt(uint8_t *ct, const uint8_t *msg, const uint8_t *pk)
{
    encryption state;
    return encrypt(ct, msg, pk, &state, rng_bytes(state.secret.v, RBLWE_BINARY_BYTES));
}

/* Decrypt, with implicit rejection. */

enum { DECRYPT_STEPS = 8 };

/* Differences and checksums are volatile: one held in a register across a call might be pushed. */
typedef struct {
    hash_queue hashes;
    uint8_t ct_hash[RBLWE_HASH_BYTES];
    ring_spectrum key_sum; /* of a + p */
    encryption again;
    struct {
        uint8_t pair[RBLWE_CPA_CT_BYTES];
        uint8_t c4[RBLWE_HASH_BYTES];
        release_choices choices;
        volatile uint32_t input_checksum;
    } secret;
    release_record record;
} decryption;

NOINLINE uint32_t sum_decrypt_inputs(const uint8_t *ct, const uint8_t *tail)
{
    return checksum(tail, RBLWE_CCA_SK_TAIL_BYTES, checksum(ct, RBLWE_CCA_CT_BYTES, 0));
}

static NOINLINE hash_name prepare_rejection(decryption *work, const uint8_t *tail)
{
    return hash_prepare(&work->hashes, TAG_REJECTION, work->secret.choices.rejection, RBLWE_MSG_BYTES,
                        tail + Z, RBLWE_HASH_BYTES, work->ct_hash, RBLWE_HASH_BYTES);
}

/* A wrong pointer there could hash r2 into the rejection value, or write a digest over an input. */
static NOINLINE bool hashes_ran_right(const decryption *work, decrypt_witness *witness)
{
    const encryption *state = &work->again;
    const uint8_t *tail = witness->key + key_tail_offset, *v = state->secret.v;
    const uint8_t *rejection = work->secret.choices.rejection;
    const hash_block *block = work->hashes.blocks;
    block = hash_read_back(block, TAG_CIPHERTEXT, work->ct_hash, RBLWE_HASH_BYTES, witness->ct,
                           RBLWE_CCA_CT_BYTES, NULL, 0);
    block = hash_read_back(block, TAG_REJECTION, rejection, RBLWE_MSG_BYTES, tail + Z, RBLWE_HASH_BYTES,
                           work->ct_hash, RBLWE_HASH_BYTES);
    block = hash_read_back(block, TAG_PAD, state->secret.pad, RBLWE_MSG_BYTES, v, RBLWE_BINARY_BYTES, NULL, 0);
    block = hash_read_back(block, TAG_NOISE, state->scratch.noise, sizeof state->scratch.noise, v,
                           2 * RBLWE_MSG_BYTES, tail + PK_HASH, RBLWE_HASH_BYTES);
    block = hash_read_back(block, TAG_CONFIRMATION, work->secret.c4, RBLWE_HASH_BYTES, v, RBLWE_BINARY_BYTES,
                           witness->ct, C4);
    return hash_read_back(block, TAG_REJECTION, rejection, RBLWE_MSG_BYTES, tail + Z, RBLWE_HASH_BYTES,
                          work->ct_hash, RBLWE_HASH_BYTES);
}

/* Whatever a sender could steer by the ciphertext ends in a silent rejection. An error would tell them
 * that the ciphertext was nearly right, which depends on the key. */

ALWAYS_INLINE void reject_unless_equal(volatile uint32_t *found, const uint8_t *a, const uint8_t *b,
                                       size_t count)
{
    *found = differences(a, b, count, *found);
}

ALWAYS_INLINE void reject_if_equal(volatile uint32_t *found, const uint8_t *a, const uint8_t *b)
{
    uint32_t is_equal = ct_is_zero(differences(a, b, RBLWE_HASH_BYTES, 0));
    *found |= is_equal;
}

/* A digest that is still zero, or that repeats another, came from no command or from the wrong one. */
static NOINLINE void reject_stale_digests(volatile uint32_t *found, const hash_block *first, hash_name last)
{
    static const uint8_t zeros[RBLWE_HASH_BYTES];
    for (const hash_block *block = first; block <= last; block++) {
        reject_if_equal(found, block->job.output.data, zeros);
        for (const hash_block *earlier = first; earlier < block; earlier++) {
            reject_if_equal(found, block->job.output.data, earlier->job.output.data);
        }
    }
}

static NOINLINE void transform_key_sum(decryption *work, decrypt_witness *witness)
{
    const uint8_t *pk = witness->key + key_tail_offset;
    add_polys(work->secret.pair, pk, pk + RBLWE_N);
    ring_transform(&work->key_sum, work->secret.pair);
}

/* c1 + c2 must be (a + p) * e1 + e2 + e3 + q/2 * v. This shares no arithmetic with the re-encryption, so a
 * ciphertext that was made to match a fault in that fails here. It overwrites `pair`. */
static NOINLINE void reject_wrong_sum(decryption *work, decrypt_witness *witness)
{
    encryption *state = &work->again;
    const uint8_t *e1 = state->scratch.noise, *e2 = e1 + RBLWE_BINARY_BYTES, *e3 = e2 + RBLWE_BINARY_BYTES;
    uint8_t *expected = work->secret.pair, *received = expected + RBLWE_N;
    ring_transform_bits(&state->scratch.e1, e1);
    for (unsigned step = 0; step < RING_STEPS; step++) {
        ring_multiply_step(expected, &work->key_sum, &state->scratch.e1, &state->scratch.work, step);
        hash_advance(&work->hashes);
    }
    add_noise(expected, e2);
    add_noise_and_message(expected, e3, state->secret.v);
    add_polys(received, witness->ct, witness->ct + RBLWE_N);
    reject_unless_equal(&work->record.second_difference, expected, received, RBLWE_N);
}

static NOINLINE void complement(uint8_t out[RBLWE_MSG_BYTES], const uint8_t in[RBLWE_MSG_BYTES])
{
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += 4) {
        store_word(out + i, ~load_word(in + i));
    }
}

/* The token counts between any two steps that cover for each other. */
int cca_decrypt(uint8_t *msg, const uint8_t *ct, const uint8_t *key, decrypt_witness *witness)
{
    decryption work;
    hash_queue *hashes = &work.hashes;
    encryption *state = &work.again;
    release_choices *choices = &work.secret.choices;
    release_record *record = &work.record;
    volatile uint32_t *first = &record->first_difference, *second = &record->second_difference;
    const uint8_t *tail = key + key_tail_offset;
    record->token = GUARD_PASSED - DECRYPT_STEPS;
    *first = *second = 0;
    work.secret.input_checksum = sum_decrypt_inputs(ct, tail);

    /* The seed v, and meanwhile the rejection value. */
    hash_open(hashes);
    hash_prepare(hashes, TAG_CIPHERTEXT, work.ct_hash, RBLWE_HASH_BYTES, ct, RBLWE_CCA_CT_BYTES, NULL, 0);
    hash_name rejection = hash_submit(hashes, prepare_rejection(&work, tail));
    int status = key_decrypt(state->secret.v, ct, key, hashes);
    wipe_words(state->secret.pad, sizeof state->secret.pad);
    hash_name pad = hash_submit(hashes, prepare_pad(hashes, state));
    hash_wait(hashes, rejection);
    complement(record->complemented.rejection, choices->rejection);
    record->token++;

    /* The candidate message. c4 is of the received parts: if the re-encrypted differ, it does not matter. */
    wipe_words(state->scratch.noise, sizeof state->scratch.noise);
    wipe_words(work.secret.c4, sizeof work.secret.c4);
    hash_name noise = prepare_noise(hashes, state, tail + PK_HASH);
    hash_name confirmation = prepare_confirmation(hashes, work.secret.c4, state, ct);
    hash_name rejection_again = prepare_rejection(&work, tail);
    ring_transform(&state->a, tail);
    hash_advance(hashes);
    ring_transform(&state->p, tail + RBLWE_N);
    hash_wait(hashes, pad);
    apply_pad(state->secret.msg, ct + C3, state);
    hash_submit(hashes, rejection_again);
    hash_advance(hashes);
    complement(record->complemented.candidate, state->secret.msg);
    record->token++;

    /* Its re-encryption, compared twice, and then checked by another product. */
    apply_pad(choices->candidate, witness->ct + C3, state);
    transform_key_sum(&work, witness);
    encrypt_seed(work.secret.pair, state, hashes, noise);
    reject_unless_equal(first, work.secret.pair, ct, RBLWE_CPA_CT_BYTES);
    record->token++;
    reject_unless_equal(second, witness->ct, work.secret.pair, RBLWE_CPA_CT_BYTES);
    reject_wrong_sum(&work, witness);
    reject_unless_equal(second, choices->candidate, state->secret.msg, RBLWE_MSG_BYTES);
    record->token++;

    /* c4, compared twice, and the checks on the hashes and the inputs. */
    hash_wait(hashes, confirmation);
    reject_unless_equal(first, work.secret.c4, ct + C4, RBLWE_HASH_BYTES);
    record->token++;
    reject_unless_equal(second, witness->ct + C4, work.secret.c4, RBLWE_HASH_BYTES);
    reject_stale_digests(first, rejection + 1, confirmation);
    wipe_words(&state->scratch, sizeof state->scratch);
    wipe_words(&state->secret, sizeof state->secret);
    uint32_t checksum_now = sum_decrypt_inputs(ct, tail);
    uint32_t inputs_changed = declassify(checksum_now ^ work.secret.input_checksum);
    if (hash_wait(hashes, rejection_again) != RBLWE_OK) {
        status = hashes->status;
    } else if (inputs_changed || !hashes_ran_right(&work, witness)) {
        status = RBLWE_ERR_FAULT;
    }
    record->token++;

    /* Each difference makes its own choice between the two, and the output is read back. */
    release_select(choices->candidate, choices, *first);
    record->token++;
    if (status == RBLWE_OK) {
        release_select(msg, choices, *second);
    }
    wipe_words(&work.secret, sizeof work.secret);
    record->token++;
    uint32_t fault = declassify(release_confirm(witness->msg, record));
    if (status != RBLWE_OK) {
        return status;
    }
    return fault ? RBLWE_ERR_FAULT : record->token;
}
