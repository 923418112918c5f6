#ifndef KEM_H
#define KEM_H

#include "rblwe.h"

/* ss = H(6, msg), which consumes `msg`. `status` is that of the steps so far. */
int derive_secret(uint8_t *ss, uint8_t msg[RBLWE_MSG_BYTES], int status);

#endif
