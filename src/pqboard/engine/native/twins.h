/* Runs one call on two machines, side by side, and reports where they differ.
 *
 * Two visits to an instruction are compared only if they are the same visit: reached by the same calls, in the
 * same turn of each loop. Where the paths part, both run on to where they must meet, and are compared from there. */
#pragma once
#include "cpu.h"

enum {
    DIFFERS_IN_WAY,       /* where a branch goes */
    DIFFERS_IN_CONDITION, /* whether an IT slot runs */
    DIFFERS_IN_VALUE,     /* a watched instruction's address, or its `registers` */
    DIFFERS_IN_COST,      /* the cycles that its operands or its condition decide */
    DIFFERS_IN_LANES,     /* which bytes of its vector a watched load or store moves */
    DIFFERS_COUNT
};

enum { TWINS_GO_ON, TWINS_ENDED, TWINS_DISCLOSED, TWINS_LOST };
enum { TWIN_WATCHED = 1, TWIN_JOIN = 2, TWIN_HAS_JOIN = 4, TWIN_ASKED = 8, TWIN_EXCUSED = 16 };
enum { TWIN_FRAMES = 256 };

/* By the index of a site. */
struct twin_site {
    uint32_t flags;
    uint32_t registers;                /* of r0-r14: compare these, not the address */
    uint32_t join;                     /* where the paths from this branch meet; 0: once the function returns */
    uint32_t reported[DIFFERS_COUNT];  /* the `round` */
};

struct twin_frame {
    uint32_t return_address, sp;
};

struct twin {
    struct cpu *cpu;
    struct twin_site *sites;
    uint64_t limit;     /* of instructions */
    uint64_t disclosed; /* a hash of all that it has made public */
    uint32_t it;        /* the index of the last IT */
    uint32_t depth;
    struct twin_frame frames[TWIN_FRAMES];
};

struct twins {
    struct twin first, second;
    uint32_t round;
    bool heeds_disclosures; /* end when they have made different things public, or part at an excused branch */
    uint32_t (*join_of)(uint32_t pc);
    bool (*is_excused)(uint32_t pc);
    void (*report)(uint32_t pc, unsigned aspect, uint32_t first, uint32_t second); /* once a round for each */
};

/* One of TWINS_. It pauses once the first has run `limit` instructions. The machines must not be timed. */
int compare_twins(struct twins *twins, uint64_t limit);
