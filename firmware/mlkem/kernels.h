/* ML-KEM's parameters, and the contracts of its generated kernels.
 *
 * A coefficient is any signed number of its class modulo q. "Reduced" means below 0.56 q in size. Bytes may have
 * any alignment. Only mlkem_sample_uniform takes a time that depends on its data. None of them wipes. */
#ifndef MLKEM_KERNELS_H
#define MLKEM_KERNELS_H

#include "keccak.h"
#include "mlkem.h"

#define K MLKEM_K
#define N 256
#define Q 3329
#define ETA1 (K == 2 ? 3 : 2)
#define SEED_BYTES 32
#define ENCODED_BYTES (N * 12 / 8)
#define U_BYTES (N * (K == 4 ? 11 : 10) / 8)
#define V_BYTES (N * (K == 4 ? 5 : 4) / 8)

typedef struct {
    _Alignas(4) int16_t coefficients[N];
} poly;

/* From q at most to 4.5 q at most. */
void mlkem_ntt(poly *f);
/* From reduced to reduced. */
void mlkem_inverse_ntt(poly *f);

/* Inner products of K transformed polynomials with K others. The left ones are below 2^12, and the right ones
 * at most 4.5 q. The result is reduced. */
void mlkem_inner_product(poly *result, const int16_t left[K * N], const poly right[K]);
void mlkem_add_inner_product(poly *sum, const int16_t left[K * N], const poly right[K]);
void mlkem_encoded_inner_product(poly *result, const uint8_t *left, const poly right[K]);
void mlkem_inner_product_of_encoded(poly *result, const uint8_t *left, const uint8_t *right);
/* Of one product, the coefficients from `start` up to `end`: multiples of 8 that differ. `left` has only those. */
void mlkem_add_partial_product(poly *sum, const int16_t *left, const uint8_t *right, size_t start, size_t end);

/* ByteEncode, after Compress but for the first. They take any coefficients, and may write over `f`. */
void mlkem_encode(uint8_t out[ENCODED_BYTES], const poly *f);
void mlkem_compress_u(uint8_t out[U_BYTES], const poly *f);
void mlkem_compress_v(uint8_t out[V_BYTES], const poly *f);
void mlkem_compress_message(uint8_t out[MLKEM_MESSAGE_BYTES], const poly *f);
/* With g as Decompress of ByteDecode, `f` becomes g, g - f and f + g. */
void mlkem_decompress_u(poly *f, const uint8_t in[U_BYTES]);
void mlkem_subtract_from_v(poly *f, const uint8_t in[V_BYTES]);
void mlkem_add_message(poly *f, const uint8_t in[MLKEM_MESSAGE_BYTES]);

/* Stores the candidates below q of one block of SHAKE128, and returns where the next would go. It stops once it
 * has reached `end`, which it passes by less than UNIFORM_OVERRUN. */
#define UNIFORM_OVERRUN 16
#define UNIFORM_PER_BLOCK (SHAKE128_RATE * 8 / 12)
int16_t *mlkem_sample_uniform(int16_t *next, const keccak_lane *block, const int16_t *end);
void mlkem_sample_binomial_2(poly *noise, const keccak_lane block[16]);
void mlkem_add_binomial_2(poly *sum, const keccak_lane block[16], const poly *f);
void mlkem_sample_binomial_3(poly *noise, const uint8_t bytes[192]);

/* The first gives the sum of the coefficients that the inverse NTT of `f` has. The second takes those of `f` from
 * `sum`, and so gives 0 if they agree. Both take reduced coefficients. */
int32_t mlkem_sum_from_ntt(const poly *f);
int32_t mlkem_subtract_sum(const poly *f, int32_t sum);

#endif
