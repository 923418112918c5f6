/* What every function that can fail returns. Assembly may include this file. */
#ifndef STATUS_H
#define STATUS_H

#define RBLWE_OK 0
#define RBLWE_ERR_SE (-1)        /* the Secure Element refused a command */
#define RBLWE_ERR_TIMEOUT (-2)   /* the Secure Element did not answer */
#define RBLWE_ERR_ENTROPY (-3)   /* the TRNG failed its health test */
#define RBLWE_ERR_WEAK_KEY (-4)  /* r1 or r2 failed the weight test; try again */
#define RBLWE_ERR_MALFORMED (-5) /* a public key or CPA ciphertext has a byte of q or more */
#define RBLWE_ERR_FAULT (-6)     /* redundant computations disagreed */

#endif
