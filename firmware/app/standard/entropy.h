/* The randombytes that the libraries call, from the Secure Element's TRNG. The library's header declares it. */
#ifndef ENTROPY_H
#define ENTROPY_H

/* Fills a pool with enough for any one operation. Like randombytes, it returns a status of status.h. */
int entropy_prefetch(void);

/* Wipes the pool, so that the next operation starts cold. */
void entropy_discard(void);

/* Why randombytes last failed, which a library's own status does not say. */
int entropy_failure(void);

#endif
