/* The parameter set. The build defines RBLWE_N, RBLWE_Q and RBLWE_SET_ID, and nothing else.
 * Assembly may include this file. */
#ifndef PARAMS_H
#define PARAMS_H

#if RBLWE_N != 256 && RBLWE_N != 512
#error "RBLWE_N must be 256 or 512"
#endif

#if RBLWE_Q == 256
#define RBLWE_LOG_Q 8
#elif RBLWE_Q == 128
#define RBLWE_LOG_Q 7
#else
#error "RBLWE_Q must be 128 or 256"
#endif

/* A polynomial is RBLWE_N bytes. A binary one is packed, least significant bit first. */
#define RBLWE_BINARY_BYTES (RBLWE_N / 8)
#define RBLWE_HASH_BYTES 32

/* The centre of coefficient i's noise, plus q/4: the decoder subtracts it. */
#define RBLWE_DECODE_OFFSET(i) ((i) - RBLWE_N / 2 + 2 + RBLWE_Q / 4)

#endif
