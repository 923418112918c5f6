/* CCA Decrypt with r2, v, the message, the noise and the ciphertext's validity in shares throughout.
 * docs/design/masking.md has the design, and what each repeated step defends against. */
#include "fused.h"
#include "guard.h"
#include "masked_hash.h"
#include "nussbaumer.h"
#include "share_gadgets.h"
#include "shared_tuned.h"
#include "tuned_key.h"
#include "wire.h"
#include "words.h"

enum { E1, E2, E3, NOISES };
enum { V, MESSAGE, SEEDS };
enum { DECRYPT_STEPS = 10 };

enum {
    MESSAGE_MASKS = HASH_BLOCKS * CHUNK_MASKS,
    HASH_MASKS = MASKED_HASH_MASKS(1, 0, HASH_BLOCKS, 2) +
                 MASKED_HASH_MASKS(SEEDS, RBLWE_HASH_BYTES, NOISES * HASH_BLOCKS, 2) +
                 MASKED_HASH_MASKS(1, C4, 1, 2),
    CHOICE_MASKS = 2 * (1 + 2 * POLY_MASKS + CHUNK_MASKS + FOLD_MASKS + RBLWE_MSG_BYTES / 4) + POLY_MASKS +
                   MESSAGE_MASKS,
    CONFIRMATION_MASKS = 2 * (1 + MESSAGE_MASKS + FOLD_MASKS),
};

/* Where there are two of a thing, the first comparison uses one and the second the other. */
typedef struct {
    hash_queue hashes;
    uint8_t ct_hash[RBLWE_HASH_BYTES];
    nussbaumer_spectrum public_key[2];
    mask_supply masks;
    struct {
        /* A draw is made during the step before the one that needs it. */
        _Alignas(uint32_t) uint8_t for_decryption[SHARED_DECRYPT_RANDOM_BYTES];
        uint32_t for_hashes[DRAW_WORDS(HASH_MASKS)];
        struct {
            uint32_t for_noise[NOISES][RBLWE_N / 4];
            uint32_t for_choice[DRAW_WORDS(CHOICE_MASKS + CONFIRMATION_MASKS)];
        } last_draw;
        shared_bits seeds[SEEDS], pads[2], noise[2][NOISES], c4[2], candidate;
        verdict first_verdict, second_verdict;
        uint8_t rejection[RBLWE_MSG_BYTES];
        uint8_t complemented_rejection[RBLWE_MSG_BYTES]; /* so no one stray write spoils both copies alike */
        volatile uint32_t input_checksum;
    } secret;
    guard_token token;
    shared_bits kept;
} decryption;

static void complement(uint8_t out[RBLWE_MSG_BYTES], const uint8_t in[RBLWE_MSG_BYTES])
{
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += 4) {
        store_word(out + i, ~load_word(in + i));
    }
}

/* The rejection value, which does not depend on r2, comes from the Secure Element. It is made twice. */

static NOINLINE hash_name prepare_rejection(decryption *work, const uint8_t *tail)
{
    return hash_prepare(&work->hashes, TAG_REJECTION, work->secret.rejection, RBLWE_MSG_BYTES, tail + Z,
                        RBLWE_HASH_BYTES, work->ct_hash, RBLWE_HASH_BYTES);
}

/* A wrong pointer there could hash a share into the rejection value, or write a digest over an input. */
static NOINLINE bool hashes_ran_right(const decryption *work, decrypt_witness *witness)
{
    const hash_block *block = hash_read_back(work->hashes.blocks, TAG_CIPHERTEXT, work->ct_hash,
                                             RBLWE_HASH_BYTES, witness->ct, RBLWE_CCA_CT_BYTES, NULL, 0);
    for (size_t copy = 0; copy < 2; copy++) {
        block = hash_read_back(block, TAG_REJECTION, work->secret.rejection, RBLWE_MSG_BYTES,
                               witness->key + key_tail_offset + Z, RBLWE_HASH_BYTES, work->ct_hash,
                               RBLWE_HASH_BYTES);
    }
    return block;
}

/* The candidate message and its re-encryption. */

static NOINLINE void apply_pad(shared_bits *out, const shared_bits *pad, const uint8_t c3[RBLWE_MSG_BYTES])
{
    xor_public(out->share[0], pad->share[0], c3);
    copy_share(out->share[1], pad->share[1], RBLWE_MSG_BYTES);
}

/* Makes all three draws, and with the first two v and the pad. After an error, the key is still usable. */
static NOINLINE int draw_and_decrypt(decryption *work, const uint8_t *ct, uint8_t *key)
{
    rng_draw draw;
    rng_start(&draw, work->secret.for_decryption, sizeof work->secret.for_decryption);
    nussbaumer_transform(&work->public_key[0], key + key_tail_offset);
    nussbaumer_transform(&work->public_key[1], key + key_tail_offset + RBLWE_N);
    if (rng_finish(&draw) != RBLWE_OK) {
        return draw.status;
    }

    shared_bits *v = &work->secret.seeds[V], *pads = work->secret.pads;
    rng_start(&draw, (uint8_t *)work->secret.for_hashes, sizeof work->secret.for_hashes);
    shared_cpa_decrypt((uint8_t *)v, ct, key, work->secret.for_decryption, NULL);
    if (rng_finish(&draw) != RBLWE_OK) {
        return draw.status;
    }

    rng_start(&draw, (uint8_t *)&work->secret.last_draw, sizeof work->secret.last_draw);
    work->masks = SUPPLY_OF(work->secret.for_hashes);
    masked_hash(&(masked_hash_job){TAG_PAD, v, 1, NULL, 0, HASH_BLOCKS, {pads, pads + 1}}, &work->masks);
    return rng_finish(&draw);
}

static NOINLINE void hash_noise(decryption *work, const uint8_t *tail)
{
    masked_hash(&(masked_hash_job){TAG_NOISE, work->secret.seeds, SEEDS, tail + PK_HASH, RBLWE_HASH_BYTES,
                                   NOISES * HASH_BLOCKS, {work->secret.noise[0], work->secret.noise[1]}},
                &work->masks);
}

/* c4 is of the received parts: if the re-encrypted differ, it does not matter. */
static NOINLINE void hash_confirmation(decryption *work, const uint8_t *ct)
{
    shared_bits *c4 = work->secret.c4;
    masked_hash(&(masked_hash_job){TAG_CONFIRMATION, &work->secret.seeds[V], 1, ct, C4, 1, {c4, c4 + 1}},
                &work->masks);
}

/* products[i] = public_key[i] * e1 */
static NOINLINE void multiply_by_e1(shared_poly *products, size_t count, decryption *work,
                                    const shared_bits *e1)
{
    struct {
        nussbaumer_spectrum share, work;
    } spectra;
    shared_poly *factor = &products[0]; /* each of its shares is transformed before it is overwritten */
    wipe_words(factor, sizeof *factor);
    add_noise_shares(factor, e1, work->secret.last_draw.for_noise[E1]);
    for (size_t share = 0; share < 2; share++) {
        nussbaumer_transform(&spectra.share, factor->share[share]);
        for (size_t i = 0; i < count; i++) {
            nussbaumer_multiply(products[i].share[share], &work->public_key[i], &spectra.share,
                                &spectra.work);
        }
        hash_advance(&work->hashes);
        wipe_words(&spectra, sizeof spectra);
    }
}

static void add_noise_of(shared_poly *poly, decryption *work, const shared_bits noise[NOISES], size_t which)
{
    add_noise_shares(poly, &noise[which], work->secret.last_draw.for_noise[which]);
}

static void add_seed(shared_poly *poly, const decryption *work)
{
    add_message_share(poly->share[0], work->secret.seeds[V].share[0]);
    add_message_share(poly->share[1], work->secret.seeds[V].share[1]);
}

static NOINLINE void compare_ciphertext(verdict *equal, const shared_poly pair[2], const shared_bits *c4,
                                        const uint8_t *ct, mask_supply *masks)
{
    verdict_start(equal, take_masks(masks, 1));
    compare_poly(equal, &pair[0], ct, take_masks(masks, POLY_MASKS));
    compare_poly(equal, &pair[1], ct + RBLWE_N, take_masks(masks, POLY_MASKS));
    compare_public(equal, c4->share[0], ct + C4, take_masks(masks, CHUNK_MASKS));
}

static NOINLINE void compare_messages(verdict *equal, const shared_bits *message, const shared_bits *other,
                                      mask_supply *masks)
{
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += CHUNK_BYTES) {
        compare_shared(equal, message->share[0] + i, other->share[0] + i, take_masks(masks, CHUNK_MASKS));
    }
}

/* c1 = a * e1 + e2 and c2 = p * e1 + e3 + q/2 * v, compared twice. */
static NOINLINE void reencrypt_and_compare(decryption *work, const uint8_t *ct, decrypt_witness *witness)
{
    shared_poly pair[2];
    const shared_bits *noise = work->secret.noise[0], *c4 = work->secret.c4;
    multiply_by_e1(pair, 2, work, &noise[E1]);
    add_noise_of(&pair[0], work, noise, E2);
    add_noise_of(&pair[1], work, noise, E3);
    add_seed(&pair[1], work);
    compare_ciphertext(&work->secret.first_verdict, pair, &c4[0], ct, &work->masks);
    work->token++;
    compare_ciphertext(&work->secret.second_verdict, pair, &c4[1], witness->ct, &work->masks);
    wipe_words(pair, sizeof pair);
}

/* c1 + c2 must be (a + p) * e1 + e2 + e3 + q/2 * v. This shares no arithmetic with the re-encryption, so a
 * ciphertext that was made to match a fault in that fails here. */
static NOINLINE void compare_sum(decryption *work, decrypt_witness *witness)
{
    shared_poly expected;
    uint8_t sum[RBLWE_N];
    const shared_bits *noise = work->secret.noise[1];
    const uint8_t *pk = witness->key + key_tail_offset;
    add_polys(sum, pk, pk + RBLWE_N);
    nussbaumer_transform(&work->public_key[0], sum);
    multiply_by_e1(&expected, 1, work, &noise[E1]);
    add_noise_of(&expected, work, noise, E2);
    add_noise_of(&expected, work, noise, E3);
    add_seed(&expected, work);
    add_polys(sum, witness->ct, witness->ct + RBLWE_N);
    compare_poly(&work->secret.second_verdict, &expected, sum, take_masks(&work->masks, POLY_MASKS));
    wipe_words(&expected, sizeof expected);
}

static NOINLINE void reject_unless(verdict *valid, decryption *work)
{
    verdict_fold(valid, take_masks(&work->masks, FOLD_MASKS));
    select_shares(&work->secret.candidate, valid, work->secret.rejection,
                  take_masks(&work->masks, RBLWE_MSG_BYTES / 4));
}

/* The candidate must now be the whole rejection value, or else the whole message with the second verdict
 * holding. Only that is unmasked, and without a fault it is always so. */
static NOINLINE uint32_t choice_is_wrong(decryption *work)
{
    mask_supply *masks = &work->masks;
    const shared_bits *chosen = &work->secret.candidate;
    verdict *is_rejection = &work->secret.first_verdict, *is_message = &work->secret.second_verdict;
    uint8_t *rejection = work->secret.complemented_rejection;
    complement(rejection, rejection);
    verdict_start(is_rejection, take_masks(masks, 1));
    for (size_t i = 0; i < RBLWE_MSG_BYTES; i += CHUNK_BYTES) {
        compare_public(is_rejection, chosen->share[0] + i, rejection + i, take_masks(masks, CHUNK_MASKS));
    }
    verdict_fold(is_rejection, take_masks(masks, FOLD_MASKS));
    compare_messages(is_message, &work->secret.seeds[MESSAGE], chosen, masks);
    verdict_fold(is_message, take_masks(masks, FOLD_MASKS));
    return declassify(neither_holds(is_rejection, is_message, take_masks(masks, 1)));
}

/* Leaves the output in secret.candidate, and again in `kept`. The token counts between any two steps that
 * cover for each other. */
static NOINLINE int choose(decryption *work, const uint8_t *ct, uint8_t *key, decrypt_witness *witness)
{
    hash_queue *hashes = &work->hashes;
    const uint8_t *tail = key + key_tail_offset;
    shared_bits *message = &work->secret.seeds[MESSAGE];
    work->token = GUARD_PASSED - DECRYPT_STEPS;
    work->secret.input_checksum = sum_decrypt_inputs(ct, tail);
    int status = draw_and_decrypt(work, ct, key);
    if (status != RBLWE_OK) {
        return status;
    }

    /* The hashes, on the processor and the Secure Element at once. */
    hash_open(hashes);
    hash_prepare(hashes, TAG_CIPHERTEXT, work->ct_hash, RBLWE_HASH_BYTES, ct, RBLWE_CCA_CT_BYTES, NULL, 0);
    hash_name rejection = hash_submit(hashes, prepare_rejection(work, tail));
    hash_advance(hashes);
    apply_pad(message, &work->secret.pads[0], ct + C3);
    hash_noise(work, tail);
    hash_advance(hashes);
    work->token++;
    hash_confirmation(work, ct);
    work->token++;

    /* The two verdicts, and the checks on the hashes and the inputs. */
    work->masks = SUPPLY_OF(work->secret.last_draw.for_choice);
    reencrypt_and_compare(work, ct, witness);
    hash_wait(hashes, rejection);
    complement(work->secret.complemented_rejection, work->secret.rejection);
    work->token++;
    hash_name rejection_again = hash_submit(hashes, prepare_rejection(work, tail));
    hash_advance(hashes);
    compare_sum(work, witness);
    apply_pad(&work->secret.candidate, &work->secret.pads[1], witness->ct + C3);
    compare_messages(&work->secret.second_verdict, message, &work->secret.candidate, &work->masks);
    work->token++;
    uint32_t checksum_now = sum_decrypt_inputs(ct, tail);
    uint32_t inputs_changed = declassify(checksum_now ^ work->secret.input_checksum);
    status = hash_wait(hashes, rejection_again);
    if (status == RBLWE_OK && (inputs_changed || !hashes_ran_right(work, witness))) {
        status = RBLWE_ERR_FAULT;
    }
    work->token++;

    /* Each verdict makes its own choice. */
    reject_unless(&work->secret.first_verdict, work);
    work->token++;
    reject_unless(&work->secret.second_verdict, work);
    copy_share(work->kept.share[0], work->secret.candidate.share[0], RBLWE_MSG_BYTES);
    copy_share(work->kept.share[1], work->secret.candidate.share[1], RBLWE_MSG_BYTES);
    work->token++;
    if (status == RBLWE_OK && choice_is_wrong(work)) {
        status = RBLWE_ERR_FAULT;
    }
    work->token++;
    return status;
}

/* The bodies of the entry points. The last thing that each does is to read its output back. */

ALWAYS_INLINE int outcome(const decryption *work, int status, uint32_t fault)
{
    if (status != RBLWE_OK) {
        return status;
    }
    return fault ? RBLWE_ERR_FAULT : work->token;
}

int decrypt_to_shares(uint8_t *msg_shares, const uint8_t *ct, uint8_t *key, decrypt_witness *witness)
{
    decryption work;
    int status = choose(&work, ct, key, witness);
    if (status == RBLWE_OK) {
        copy_share(msg_shares, work.secret.candidate.share[0], RBLWE_MSG_BYTES);
        copy_share(msg_shares + RBLWE_MSG_BYTES, work.secret.candidate.share[1], RBLWE_MSG_BYTES);
    }
    wipe_words(&work.secret, sizeof work.secret);
    work.token++;
    uint32_t fault = declassify(confirm_copy(witness->msg, work.kept.share[0]));
    fault |= declassify(confirm_copy(witness->msg + RBLWE_MSG_BYTES, work.kept.share[1]));
    return outcome(&work, status, fault);
}

int decrypt_and_combine(uint8_t *msg, const uint8_t *ct, uint8_t *key, decrypt_witness *witness)
{
    decryption work;
    int status = choose(&work, ct, key, witness);
    if (status == RBLWE_OK) {
        combine_message(msg, (const uint8_t *)&work.secret.candidate);
        combine_message(work.kept.share[0], (const uint8_t *)&work.kept);
    }
    wipe_words(work.kept.share[1], RBLWE_MSG_BYTES);
    wipe_words(&work.secret, sizeof work.secret);
    work.token++;
    return outcome(&work, status, declassify(confirm_copy(witness->msg, work.kept.share[0])));
}
