/* The routines that kernels/ generates. No branch or address in them depends on the data.
 *
 * A coefficient is any signed number of its class mod q, within the bounds given here. Packed bytes may have
 * any alignment. Arguments may not overlap, unless a comment says so. */
#ifndef MLDSA_KERNELS_H
#define MLDSA_KERNELS_H

#include "parameters.h"

typedef struct {
    int32_t at[N];
} poly;

/* A polynomial in three quarters of the room, for coefficients below 2^23 in size. */
typedef struct {
    uint32_t words[3 * N / 4];
} wide_poly;

/* One bit for each coefficient. */
typedef struct {
    uint32_t words[N / 32];
} hint_bits;

/* From coefficients of at most 2^23 in size to ones below 2^26. */
void mldsa_ntt(poly *p);
/* The inverse times 2^32, from coefficients below 2^23 in size to ones of at most 3q/4. So a result that is
 * known to be below q/4 in size is exact. */
void mldsa_inverse_ntt(poly *p);

/* Products of transforms, divided by 2^32. They are below 2^23 in size, as the inverse NTT needs. */
void mldsa_multiply(poly *out, const poly *a, const poly *b);                   /* `out` may be `a` or `b` */
void mldsa_dot(poly *out, const poly a[L], const poly b[L]);                    /* out = a . b */
void mldsa_dot_plus(poly *out, const poly a[L], const poly b[L], const poly *c); /* out = a . b + c out */
void mldsa_accumulate(wide_poly *sum, const poly *a, const poly *b);            /* sum += a b */

void mldsa_copy(poly *out, const poly *p);
void mldsa_pack_wide(wide_poly *out, const poly *p);
void mldsa_unpack_wide(poly *out, const wide_poly *p);

void mldsa_pack_eta(uint8_t out[ETA_BYTES], const poly *s);
/* Power2Round of product + s2, where `product` is from the inverse NTT. */
void mldsa_pack_t(uint8_t t1[T1_BYTES], uint8_t t0[T0_BYTES], const poly *product, const poly *s2);
/* w1Encode of HighBits. */
void mldsa_pack_high_bits(uint8_t out[W1_BYTES], const poly *w);

void mldsa_unpack_t0(poly *out, const uint8_t in[T0_BYTES]);
void mldsa_unpack_minus_t1(poly *out, const uint8_t in[T1_BYTES]); /* -t1 2^d */
void mldsa_unpack_y(poly *out, const uint8_t in[Z_BYTES]);

/* s2 += 2^11 s1. A product of the sum with c holds both cs1 and cs2, since neither exceeds 196 in size. */
void mldsa_join_secrets(poly *s2, const poly *s1);

/* Each of the rest returns the number of coefficients of which its comment holds. */

/* |s| > eta */
uint32_t mldsa_unpack_eta(poly *s, const uint8_t in[ETA_BYTES]);
/* |z| >= gamma1 - beta */
uint32_t mldsa_unpack_z(poly *z, const uint8_t in[Z_BYTES]);
uint32_t mldsa_count_large_z(const poly *z);
/* The same, once cs1 has made z of the packed y. If there is any, the bytes are of no use. */
uint32_t mldsa_add_cs1(uint8_t y[Z_BYTES], const poly *cs);
/* |LowBits(w)| >= gamma2 - beta, once cs2 is subtracted from w */
uint32_t mldsa_subtract_cs2(poly *w, const poly *cs);
/* |ct0| >= gamma2 */
uint32_t mldsa_count_large_ct0(const poly *ct0);
/* HighBits(r) != HighBits(r + ct0), which also sets that coefficient's hint */
uint32_t mldsa_make_hints(hint_bits *hints, const poly *r, const poly *ct0);
/* CoeffFromThreeBytes would refuse it. `in` may be the last bytes of `out`. */
uint32_t mldsa_unpack_candidates(poly *out, const uint8_t in[3 * N]);

#endif
