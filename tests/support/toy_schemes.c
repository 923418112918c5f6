/* Not cryptography: the shapes of ML-KEM-512 and ML-DSA-44, with their sizes and public rejections.
 * API(name) and INNER(name) spell the symbols. LEAKY plants a division in each. */
#include "ct.h"

#ifndef COUNT
#define COUNT size_t
#endif

typedef uint8_t u8;
static volatile uint32_t divisor = 3329;

__attribute__((weak)) int PQCLEAN_randombytes(u8 *out, COUNT count)
{
    while (count--) *out++ = *(volatile u8 *)0x50060808;
    return 0;
}

static NOINLINE void stretch(u8 *out, size_t count, const u8 *seed)
{
    for (size_t i = 0; i < count; i++) out[i] = (u8)(seed[i % 32] * 5 + i);
}

static u8 reduce(uint32_t value)
{
#ifdef LEAKY
    return (u8)(value * divisor / divisor);
#else
    return (u8)value;
#endif
}

NOINLINE void INNER(expand_matrix)(u8 *matrix, const u8 *rho)
{
    for (size_t i = 0; i < 32; i++)
        if (rho[i] < 200) *matrix++ = rho[i];
}

#ifdef KEM
int API(keypair)(u8 *pk, u8 *sk)
{
    u8 seeds[64], matrix[32];
    PQCLEAN_randombytes(seeds, 64);
    INNER(expand_matrix)(matrix, seeds);
    stretch(sk, 768, seeds + 32);
    memcpy(pk, sk, 768);
    memcpy(pk + 768, seeds, 32);
    memcpy(sk + 768, pk, 800);
    stretch(sk + 1568, 64 + KEM, seeds + 32);
    return 0;
}

int API(enc)(u8 *ct, u8 *ss, const u8 *pk)
{
    PQCLEAN_randombytes(ss, 32);
    for (size_t i = 0; i < 768; i++) ct[i] = ss[i % 32] ^ pk[i];
    return 0;
}

int API(dec)(u8 *ss, const u8 *ct, const u8 *sk)
{
    u8 matrix[32];
    INNER(expand_matrix)(matrix, sk + 1536);
    for (size_t i = 0; i < 32; i++) ss[i] = reduce(ct[i] ^ sk[i]);
    return 0;
}
#else
ALWAYS_INLINE void rej_eta(u8 *s, const u8 *seed)
{
    for (size_t i = 0; i < 32; i++)
        if (seed[i] < 240) *s++ = seed[i];
}

int API(keypair)(u8 *pk, u8 *sk)
{
    u8 seeds[64], matrix[32];
    PQCLEAN_randombytes(seeds, 64);
    INNER(expand_matrix)(matrix, seeds);
    stretch(sk, 2560, seeds + 32);
    stretch(pk, 1312, seeds + 32);
    rej_eta(sk + 128, seeds + 32);
    memcpy(pk, seeds, 32);
    memcpy(sk, seeds, 32);
    return 0;
}

NOINLINE void INNER(poly_challenge)(u8 *c, const u8 *seed) { c[seed[31]] = 1; }

NOINLINE int INNER(poly_chknorm)(const u8 *z) { return z[0] > 100; }

int API(signature)(u8 *sig, LENGTH *siglen, const u8 *m, LENGTH mlen, CONTEXT const u8 *sk)
{
    u8 y[32], c[256];
    INNER(expand_matrix)(c, sk);
    do {
        PQCLEAN_randombytes(y, 32);
        for (size_t i = 0; i < mlen; i++) y[i % 32] ^= reduce(m[i] ^ sk[128 + i]);
        stretch(sig, 2420, y);
        INNER(poly_challenge)(c, sig);
    } while (INNER(poly_chknorm)(y));
    *siglen = 2420;
    return 0;
}
#endif
