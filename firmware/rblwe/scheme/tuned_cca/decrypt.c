/* CCA Decrypt with implicit rejection. docs/tuned.md has the schedule, and why no one fault gets through. */
#include "guard.h"
#include "release.h"
#include "seal.h"
#include "tuned_key.h"
#include "wire.h"
#include "words.h"

typedef struct {
    hash_queue hashes;
    uint8_t ct_hash[RBLWE_HASH_BYTES];
    seal_state seal;
    uint8_t pair[RBLWE_CPA_CT_BYTES];
    struct {
        uint8_t c4[RBLWE_HASH_BYTES];
        release_choices choices, copies;
        /* Here, where they get wiped: a callee would push a register. */
        uint32_t differences[2], input_checksum;
    } last;
} decryption;

/* A stray write to these would spoil both the re-encryption and the rejection value. */
static uint32_t sum_inputs(const uint8_t *ct, const uint8_t *tail)
{
    return checksum(tail + Z, RBLWE_HASH_BYTES, checksum(ct, RBLWE_CCA_CT_BYTES, 0));
}

static void add_rejection_hashes(decryption *work, const uint8_t *ct, const uint8_t *tail)
{
    hash_add(&work->hashes, TAG_CIPHERTEXT, work->ct_hash, RBLWE_HASH_BYTES, ct, RBLWE_CCA_CT_BYTES, NULL, 0);
    hash_add(&work->hashes, TAG_REJECTION, work->last.choices.rejection, RBLWE_MSG_BYTES, tail + Z,
             RBLWE_HASH_BYTES, work->ct_hash, RBLWE_HASH_BYTES);
}

static bool is_link(const se_descriptor *link, const void *data, size_t count)
{
    return link->data == data && link->length == (count | SE_REALIGN);
}

/* A stale pointer there could hash r2 into the rejection value, or write a digest over an input. */
static NOINLINE bool rejection_ran_right(const decryption *work, decrypt_witness *witness)
{
    const hash_job *job = work->hashes.jobs;
    bool right = job->finished && is_link(&job->first, witness->ct, RBLWE_CCA_CT_BYTES) &&
                 job->job.output.data == work->ct_hash;
    for (size_t done = 0; done < RBLWE_MSG_BYTES; done += RBLWE_HASH_BYTES) {
        job++;
        right = right && job->finished &&
                is_link(&job->first, witness->key + key_tail_offset + Z, RBLWE_HASH_BYTES) &&
                is_link(&job->second, work->ct_hash, RBLWE_HASH_BYTES) &&
                job->job.output.data == work->last.choices.rejection + done;
    }
    return right;
}

static NOINLINE void complement(uint8_t out[RBLWE_MSG_BYTES], const uint8_t in[RBLWE_MSG_BYTES])
{
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += 4) {
        store_word(out + i, ~load_word(in + i));
    }
}

int cca_decrypt(uint8_t *msg, const uint8_t *ct, const uint8_t *key, decrypt_witness *witness)
{
    decryption work;
    hash_queue *hashes = &work.hashes;
    seal_state *state = &work.seal;
    const uint8_t *tail = key + key_tail_offset;
    work.last.input_checksum = sum_inputs(ct, tail);
    hash_open(hashes);
    add_rejection_hashes(&work, ct, tail);
    int status = key_decrypt(state->secret.v, ct, key, hashes);
    hash_drain(hashes);

    seal_add_pad_hash(state, hashes);
    hash_advance(hashes);
    complement(work.last.copies.rejection, work.last.choices.rejection);
    seal_add_noise_hash(state, hashes, tail + PK_HASH);
    /* The received parts stand in for the re-encrypted ones: if they differ, c4 no longer matters. */
    hash_add(hashes, TAG_CONFIRMATION, work.last.c4, RBLWE_HASH_BYTES, state->secret.v, RBLWE_BINARY_BYTES, ct, C4);
    ring_transform(&state->a, tail);
    if (HASH_BLOCKS > 1) {
        hash_advance(hashes);
    }
    ring_transform(&state->p, tail + RBLWE_N);
    hash_wait(hashes);
    apply_pad(state->secret.msg, ct + C3, state);
    seal(work.pair, state, hashes);

    uint32_t *found = work.last.differences;
    found[0] = differences(work.pair, ct, sizeof work.pair, 0);
    found[1] = differences(witness->ct, work.pair, sizeof work.pair, 0);
    memcpy(work.last.choices.candidate, state->secret.msg, RBLWE_MSG_BYTES);
    apply_pad(work.last.copies.candidate, witness->ct + C3, state);
    complement(work.last.copies.candidate, work.last.copies.candidate);
    wipe_words(&state->scratch, sizeof state->scratch);
    wipe_words(work.pair, sizeof work.pair);
    uint32_t inputs_changed = sum_inputs(ct, tail) ^ work.last.input_checksum;
    if (declassify(inputs_changed) || !rejection_ran_right(&work, witness)) {
        status = RBLWE_ERR_FAULT;
    }
    if (hash_drain(hashes) != RBLWE_OK) {
        status = hashes->status;
    }

    found[0] = differences(work.last.c4, ct + C4, RBLWE_HASH_BYTES, found[0]);
    found[1] = differences(witness->ct + C4, work.last.c4, RBLWE_HASH_BYTES, found[1]);
    if (status == RBLWE_OK) {
        release_select(msg, &work.last.choices, found[0], found[1]);
    }
    wipe_words(&state->secret, sizeof state->secret);
    uint32_t fault = release_confirm(witness->msg, &work.last.copies, found[0] | found[1]);
    wipe_words(&work.last, sizeof work.last);
    if (status != RBLWE_OK) {
        return status;
    }
    return declassify(fault) ? RBLWE_ERR_FAULT : GUARD_PASSED;
}
