/* The outermost layer of a fault-hardened function: guard.inc makes the entry point, which calls a body.
 *
 * A body gets the caller's three arguments, and then a witness: a second copy of them, made before any
 * compiled code ran. It checks its results through the witness, so no one fault moves both a write and
 * its check. Only GUARD_PASSED is a success; after anything else the guard zeroes the outputs.
 *
 * A body never returns that constant. It starts a token short of it and adds one after each step, so a
 * fault in a return address, which jumps over steps or repeats them, leaves the token wrong. */
#ifndef GUARD_H
#define GUARD_H

#define GUARD_PASSED_WORD 0xA5A5A5A5

#ifndef __ASSEMBLER__

#include <stdint.h>

#define GUARD_PASSED ((int)GUARD_PASSED_WORD)

typedef volatile int guard_token;

typedef const volatile struct {
    const uint8_t *msg, *ct, *key;
} decrypt_witness;

typedef const volatile struct {
    const uint8_t *pk, *sk;
} keygen_witness;

/* The bodies. Decrypt's key is as the slot `key` lays it out. */
int cca_keygen(uint8_t *pk, uint8_t *sk, const void *unused, keygen_witness *witness);
int cca_keygen_coins(uint8_t *pk, uint8_t *sk, const uint8_t *coins, keygen_witness *witness);
int cca_decrypt(uint8_t *msg, const uint8_t *ct, const uint8_t *key, decrypt_witness *witness);
int decrypt_to_shares(uint8_t *msg_shares, const uint8_t *ct, uint8_t *key, decrypt_witness *witness);
int decrypt_and_combine(uint8_t *msg, const uint8_t *ct, uint8_t *key, decrypt_witness *witness);

/* Taken before and after: a stray write to the ciphertext or to the key's tail would spoil alike all that
 * is computed twice. */
uint32_t sum_decrypt_inputs(const uint8_t *ct, const uint8_t *tail);

#endif
#endif
