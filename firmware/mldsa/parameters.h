/* What follows from the parameter set, in the names of FIPS 204. Assembly may include this file. */
#ifndef MLDSA_PARAMETERS_H
#define MLDSA_PARAMETERS_H

#include "mldsa.h"

#define N 256
#define Q 8380417
#define K MLDSA_K
#define L MLDSA_L

#if MLDSA_SET == 44
#define ETA 2
#define TAU 39
#define GAMMA2 ((Q - 1) / 88)
#define OMEGA 80
#define C_TILDE_BYTES 32
#define ETA_BYTES 96
#define Z_BYTES 576
#define W1_BYTES 192
#elif MLDSA_SET == 65
#define ETA 4
#define TAU 49
#define GAMMA2 ((Q - 1) / 32)
#define OMEGA 55
#define C_TILDE_BYTES 48
#define ETA_BYTES 128
#define Z_BYTES 640
#define W1_BYTES 128
#else
#define ETA 2
#define TAU 60
#define GAMMA2 ((Q - 1) / 32)
#define OMEGA 75
#define C_TILDE_BYTES 64
#define ETA_BYTES 96
#define Z_BYTES 640
#define W1_BYTES 128
#endif

/* Like ETA_BYTES, Z_BYTES and W1_BYTES, these are of one packed polynomial. */
#define T1_BYTES 320
#define T0_BYTES 416

#define RHO_BYTES 32
#define KEY_BYTES 32 /* the standard's K, which seeds the masks */
#define TR_BYTES 64
#define PRIVATE_SEED_BYTES 64 /* rho' and rho'' */

/* Where each part starts. Both keys start with rho, and a signature with c~. */
#define PK_T1(i) (RHO_BYTES + (i) * T1_BYTES)
#define SK_KEY RHO_BYTES
#define SK_TR (SK_KEY + KEY_BYTES)
#define SK_S1(j) (SK_TR + TR_BYTES + (j) * ETA_BYTES)
#define SK_S2(i) SK_S1(L + (i))
#define SK_T0(i) (SK_S2(K) + (i) * T0_BYTES)
#define SIG_Z(j) (C_TILDE_BYTES + (j) * Z_BYTES)
#define SIG_HINTS SIG_Z(L)

#if PK_T1(K) != MLDSA_PK_BYTES || SK_T0(K) != MLDSA_SK_BYTES || SIG_HINTS + OMEGA + K != MLDSA_SIG_BYTES
#error "the sizes in mldsa.h disagree with the parameters"
#endif

#endif
