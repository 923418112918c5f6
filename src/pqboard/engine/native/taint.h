/* Follows secrets through a run. Python turns each instruction into steps (engine/observers/taint/); this runs them. */
#pragma once
#include "cpu.h"

/* Which bits of a value depend on a secret, and on which secrets: one bit of `labels` each. */
struct taint {
    uint32_t bits, labels;
};

/* Where taint lives besides memory: r0-r15 and s0-s31 as in a register set, then these. Any set bit makes a flag
 * secret. GE holds a byte for each of its four flags. */
enum {
    SLOT_N = 48, SLOT_Z, SLOT_C, SLOT_V, SLOT_Q, SLOT_GE,
    SLOT_FP_FLAGS, SLOT_FP_STATUS, SLOT_FP_MODE, SLOT_SYSTEM, SLOT_VPR,
    SLOT_RESULT, SLOT_ADDRESS, /* scratch, within one instruction */
    SLOT_COUNT
};

enum {
    LEAK_BRANCH, LEAK_ADDRESS, LEAK_DIVISION, LEAK_CONDITIONAL, LEAK_ACCESS, LEAK_COMMAND, LEAK_MULTIPLY,
    LEAK_PREDICATE,
    LEAK_COUNT
};

/* Steps work on one accumulator. Those from STEP_KEEP on consume it, and leave it clean. */
enum {
    STEP_END,
    STEP_COPY,       /* add `slot`, rotated left by `amount`, under `mask` */
    STEP_SPREAD,     /* add `mask` if `slot` has taint under `value` */
    STEP_CARRY,      /* taint climbs to every higher bit */
    STEP_LANES,      /* taint fills each lane of `amount` bits that it touches */
    STEP_SHIFT,      /* shift by the register `slot`; `amount` is one of SHIFT_ */
    STEP_LOAD,       /* add the `amount` bytes that are `value` past the instruction's address */
    STEP_IF_ZERO,    /* add `slot` if the register `amount` is 0 */
    STEP_ACTIVE,     /* keep only what the predicate may choose of a vector's word `amount`; add its secrets */
    STEP_INACTIVE,   /* add what the predicate may leave of `slot`, which is that word */
    STEP_VECTOR_TRANSFER,
    STEP_KEEP,       /* into a scratch slot, at once */
    STEP_WRITE,      /* into `slot`, once the instruction has read all its inputs */
    STEP_WRITE_FLAG, /* likewise, unless an IT block silences the instruction's flags */
    STEP_STORE,      /* into the `amount` bytes that are `value` past the instruction's address */
    STEP_LEAK        /* any taint is a leak of the kind `amount` */
};
enum { PREDICATE_BITS = 4 }; /* in the place of a word: one bit for each byte of the vector */
enum { SHIFT_LSL, SHIFT_LSR, SHIFT_ASR, SHIFT_ROR };

struct step {
    uint8_t op, slot, amount;
    uint32_t value, mask;
};

/* The commonest lists of steps, in a form that needs no interpreting. They serve outside IT blocks. */
enum { SHORTCUT_COMPUTE, SHORTCUT_LOAD, SHORTCUT_STORE };
enum { FLAGS_NONE, FLAGS_NZ, FLAGS_NZCV };

/* A STEP_COPY and a STEP_SPREAD of one slot. */
struct term {
    uint32_t slot, amount, mask, test, fill;
};

/* COMPUTE is two terms, STEP_CARRY if `carries`, a write to `slot`, and the flags. LOAD and STORE move
 * `slot` to or from the instruction's address, if that is public. A load gives `fill` a set bit of `test`. */
struct shortcut {
    uint8_t kind, slot, flags;
    bool carries;
    struct term terms[2];
};

enum {
    SITE_RAN = 1,          /* or might have: a slot under a secret condition */
    SITE_SLOT = 2,         /* of an IT block */
    SITE_JUMPED = 4,
    SITE_FELL_THROUGH = 8,
    SITE_ASKED = 16,       /* whether it is excused */
    SITE_EXCUSED = 32
};

/* What the tracker knows of a site. It has the same index. */
struct tainted_site {
    const struct step *steps;      /* NULL until first reached */
    const struct shortcut *shortcut;
    uint64_t excused;              /* how often a secret condition here was taken as public */
    uint32_t reported[LEAK_COUNT]; /* labels */
    uint32_t caller;               /* at the last leak */
    uint8_t state;
    bool is_tail_call;             /* a jump to another function */
};

enum { SHADOW_PAGE = 65536, SHADOW_PAGES = 65536, MAX_FRAMES = 256 };

enum { CALLER_BITS = 16 };

struct shadow_page {
    uint8_t bits[SHADOW_PAGE];
    uint32_t labels[SHADOW_PAGE];
};

struct frame {
    uint32_t call, return_address, sp;
};

struct tracker {
    struct observer observer;
    struct taint slots[SLOT_COUNT];
    struct tainted_site *sites;
    uint32_t labels_read;
    uint32_t steering; /* the labels that decided a branch or a store's address, measuring or not */
    bool measuring; /* otherwise taint flows, but nothing is reported or counted */

    uint32_t branch; /* the index of the previous instruction, if it was a branch */
    uint32_t it;     /* of the last IT */
    bool it_is_priced;
    uint32_t depth;
    struct frame frames[MAX_FRAMES];          /* the outermost calls, if there are more */
    struct shadow_page *memory[SHADOW_PAGES]; /* NULL: all public */

    uint32_t caller_count;
    uint64_t *callers; /* a hash set of 2^CALLER_BITS: each site and call that has leaked */

    void (*add_page)(uint32_t address);
    void (*add_sites)(uint32_t index);
    bool (*is_excused)(uint32_t pc);
    void (*report)(uint32_t pc, unsigned leak, uint32_t labels);
};

void run_tainted(struct cpu *cpu, uint64_t limit);
void follow_secrets(struct observer *self, struct cpu *cpu, const struct site *site, bool executes);
/* Gives `count` bytes these labels. With none, they become public. */
void set_labels(struct tracker *t, uint32_t address, uint32_t count, uint32_t labels);
/* Likewise, but each byte also keeps the labels that it has. */
void add_labels(struct tracker *t, uint32_t address, uint32_t count, uint32_t labels);
/* The labels found in `count` bytes. */
uint32_t get_labels(const struct tracker *t, uint32_t address, uint32_t count);
/* How many of `count` bytes have one of the `wanted` labels. */
uint32_t count_labelled(const struct tracker *t, uint32_t address, uint32_t count, uint32_t wanted);

struct released {
    uint32_t bytes, labels;
};

/* Drops all labels but `kept`. Gives how many bytes became public, and the labels that they had. */
struct released keep_labels(struct tracker *t, uint32_t address, uint32_t count, uint32_t kept);
