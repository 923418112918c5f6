/* SHA-3 and SHAKE, of FIPS 202.
 *
 * Buffers may have any alignment. The time depends only on lengths. Nothing here wipes: a sponge, and the
 * KECCAK_STACK_BYTES under the caller's frame, keep what was hashed until the caller clears them. */
#ifndef KECCAK_H
#define KECCAK_H

#include <stddef.h>
#include <stdint.h>

/* Rates, in bytes. */
#define SHAKE128_RATE 168
#define SHAKE256_RATE 136
#define SHA3_256_RATE 136
#define SHA3_512_RATE 72

/* What follows the message: its domain's bits, and the first bit of the padding. */
#define SHA3_SUFFIX 0x06
#define SHAKE_SUFFIX 0x1f

#define KECCAK_LANES 25
#define KECCAK_LANE_BYTES 8
/* The most stack that a function on a sponge takes, in an optimised build. */
#define KECCAK_STACK_BYTES 552

/* Bit i of `even` is bit 2i of the lane, and bit i of `odd` is bit 2i + 1. */
typedef struct {
    uint32_t even, odd;
} keccak_lane;

/* It may be copied, to hash several messages that begin alike. */
typedef struct {
    keccak_lane lanes[KECCAK_LANES];
    size_t rate, position;
} keccak_sponge;

/* `out` may overlap `in`. */
void keccak_sha3_256(uint8_t out[32], const uint8_t *in, size_t count);
void keccak_sha3_512(uint8_t out[64], const uint8_t *in, size_t count);
void keccak_shake128(uint8_t *out, size_t out_count, const uint8_t *in, size_t count);
void keccak_shake256(uint8_t *out, size_t out_count, const uint8_t *in, size_t count);

/* Start, absorb any number of times, finish, and then squeeze any number of times. Pieces of whole lanes
 * are the fastest. */
void keccak_start(keccak_sponge *sponge, size_t rate);
void keccak_absorb(keccak_sponge *sponge, const uint8_t *in, size_t count);
void keccak_finish(keccak_sponge *sponge, uint8_t suffix);
void keccak_squeeze(keccak_sponge *sponge, uint8_t *out, size_t count);

/* Starts, absorbs and finishes a SHAKE of 32 bytes and a little-endian nonce of 1 or 2, for a seed that is
 * used with many nonces. */
typedef struct {
    keccak_lane lanes[4];
} keccak_seed;
void keccak_load_seed(keccak_seed *seed, const uint8_t bytes[32]);
void keccak_start_seeded(keccak_sponge *sponge, size_t rate, const keccak_seed *seed, uint32_t nonce,
                         size_t nonce_bytes);

/* The next whole block of output, where it lies and still interleaved, for a sampler that can take it so.
 * It drops what keccak_squeeze has left of the block before. */
const keccak_lane *keccak_squeeze_block(keccak_sponge *sponge);

void keccak_permute(keccak_lane lanes[KECCAK_LANES]);
/* Between bytes and `count` lanes. */
void keccak_xor_lanes(keccak_lane *lanes, const uint8_t *in, size_t count);
void keccak_read_lanes(uint8_t *out, const keccak_lane *lanes, size_t count);

#endif
