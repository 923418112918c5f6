/* The sponge construction. A full block is permuted at once while absorbing, but only on demand while
 * squeezing, so no permutation is wasted. */
#include "ct.h"
#include "keccak.h"

#define LAST_BIT 0x80000000u
#define SEED_LANES (sizeof(keccak_seed) / KECCAK_LANE_BYTES)

/* Bits 0, 2, 4 and so on, side by side. */
ALWAYS_INLINE uint32_t even_bits(uint32_t word)
{
    word &= 0x55555555;
    word = (word | word >> 1) & 0x33333333;
    word = (word | word >> 2) & 0x0f0f0f0f;
    word = (word | word >> 4) & 0x00ff00ff;
    return (word | word >> 8) & 0xffff;
}

ALWAYS_INLINE void xor_byte(keccak_sponge *sponge, uint8_t byte)
{
    keccak_lane *lane = &sponge->lanes[sponge->position / KECCAK_LANE_BYTES];
    size_t shift = 4 * (sponge->position % KECCAK_LANE_BYTES);
    lane->even ^= even_bits(byte) << shift;
    lane->odd ^= even_bits(byte >> 1) << shift;
}

/* How many of `count` bytes can go as whole lanes, from here to the end of the block. */
ALWAYS_INLINE size_t whole_lane_bytes(const keccak_sponge *sponge, size_t count)
{
    size_t room = sponge->rate - sponge->position;
    return room % KECCAK_LANE_BYTES ? 0 : (count < room ? count - count % KECCAK_LANE_BYTES : room);
}

void keccak_start(keccak_sponge *sponge, size_t rate)
{
    memset(sponge->lanes, 0, sizeof sponge->lanes);
    sponge->rate = rate;
    sponge->position = 0;
}

void keccak_absorb(keccak_sponge *sponge, const uint8_t *in, size_t count)
{
    while (count > 0) {
        size_t taken = whole_lane_bytes(sponge, count);
        if (taken > 0) {
            keccak_xor_lanes(&sponge->lanes[sponge->position / KECCAK_LANE_BYTES], in, taken / KECCAK_LANE_BYTES);
        } else {
            xor_byte(sponge, *in);
            taken = 1;
        }
        in += taken;
        count -= taken;
        sponge->position += taken;
        if (sponge->position == sponge->rate) {
            keccak_permute(sponge->lanes);
            sponge->position = 0;
        }
    }
}

ALWAYS_INLINE void end_padding(keccak_sponge *sponge)
{
    sponge->lanes[sponge->rate / KECCAK_LANE_BYTES - 1].odd ^= LAST_BIT;
    sponge->position = sponge->rate;
}

void keccak_finish(keccak_sponge *sponge, uint8_t suffix)
{
    xor_byte(sponge, suffix);
    end_padding(sponge);
}

void keccak_load_seed(keccak_seed *seed, const uint8_t bytes[32])
{
    memset(seed, 0, sizeof *seed);
    keccak_xor_lanes(seed->lanes, bytes, SEED_LANES);
}

void keccak_start_seeded(keccak_sponge *sponge, size_t rate, const keccak_seed *seed, uint32_t nonce,
                         size_t nonce_bytes)
{
    uint32_t tail = nonce | (uint32_t)SHAKE_SUFFIX << 8 * nonce_bytes;
    memcpy(sponge->lanes, seed, sizeof *seed);
    sponge->lanes[SEED_LANES] = (keccak_lane){even_bits(tail), even_bits(tail >> 1)};
    memset(&sponge->lanes[SEED_LANES + 1], 0, (KECCAK_LANES - SEED_LANES - 1) * KECCAK_LANE_BYTES);
    sponge->rate = rate;
    end_padding(sponge);
}

void keccak_squeeze(keccak_sponge *sponge, uint8_t *out, size_t count)
{
    while (count > 0) {
        if (sponge->position == sponge->rate) {
            keccak_permute(sponge->lanes);
            sponge->position = 0;
        }
        const keccak_lane *lane = &sponge->lanes[sponge->position / KECCAK_LANE_BYTES];
        size_t given = whole_lane_bytes(sponge, count);
        if (given > 0) {
            keccak_read_lanes(out, lane, given / KECCAK_LANE_BYTES);
        } else {
            uint8_t bytes[KECCAK_LANE_BYTES];
            size_t start = sponge->position % KECCAK_LANE_BYTES;
            given = count < sizeof bytes - start ? count : sizeof bytes - start;
            keccak_read_lanes(bytes, lane, 1);
            memcpy(out, bytes + start, given);
        }
        out += given;
        count -= given;
        sponge->position += given;
    }
}

const keccak_lane *keccak_squeeze_block(keccak_sponge *sponge)
{
    keccak_permute(sponge->lanes);
    sponge->position = sponge->rate;
    return sponge->lanes;
}

static void hash(uint8_t *out, size_t out_count, const uint8_t *in, size_t count, size_t rate, uint8_t suffix)
{
    keccak_sponge sponge;
    keccak_start(&sponge, rate);
    keccak_absorb(&sponge, in, count);
    keccak_finish(&sponge, suffix);
    keccak_squeeze(&sponge, out, out_count);
}

void keccak_sha3_256(uint8_t out[32], const uint8_t *in, size_t count)
{
    hash(out, 32, in, count, SHA3_256_RATE, SHA3_SUFFIX);
}

void keccak_sha3_512(uint8_t out[64], const uint8_t *in, size_t count)
{
    hash(out, 64, in, count, SHA3_512_RATE, SHA3_SUFFIX);
}

void keccak_shake128(uint8_t *out, size_t out_count, const uint8_t *in, size_t count)
{
    hash(out, out_count, in, count, SHAKE128_RATE, SHAKE_SUFFIX);
}

void keccak_shake256(uint8_t *out, size_t out_count, const uint8_t *in, size_t count)
{
    hash(out, out_count, in, count, SHAKE256_RATE, SHAKE_SUFFIX);
}
