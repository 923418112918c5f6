/* Simulated power traces. engine/observers/leakage_models/ says what each sample is. */
#pragma once
#include "cpu.h"

/* What the tracer remembers: each register, numbered as the processor's, these two, and the models' own. */
enum { LATCH_FLAGS = 48, LATCH_GE, LATCH_SPARE, LATCH_COUNT = 96 };

/* Those of `Kind` in leakage_models/model.py, and one that ends a list. */
enum {
    PROBE_END, PROBE_FLIPS, PROBE_WRITE, PROBE_FLAGS, PROBE_OVERWRITE, PROBE_WORD, PROBE_NEXT_WORD,
    PROBE_BEAT, PROBE_BEAT_OVERWRITE, PROBE_SHADOW_FLIPS, PROBE_SHADOW_XOR
};

struct probe {
    uint8_t kind, source, latch, other;
    uint32_t mask;
};

/* The commonest probes, which need no list. An instruction's are taken in this order. */
enum {
    PART_ADDRESS = 1,      /* no sample: it notes the address of the access */
    PART_LIST_BEFORE = 2,
    PART_STORE = 4,        /* OVERWRITE, then FLIPS of `latch` */
    PART_WRITE = 8,        /* from here on, after the instruction has run */
    PART_FLAGS = 16,
    PART_FLIPS = 32,       /* of `latch` */
    PART_WORDS = 64,       /* WORD and NEXT_WORD, of `word_latch` */
    PART_LIST_AFTER = 128
};

/* They are sampled in pairs, to save branches, so a row needs this much room after its last sample. */
enum { MAX_OPERANDS = 4 };

/* All the probes of a site. Its `operands` come before its parts, and are FLIPS of whole registers. */
struct probes {
    const struct probe *lists; /* the one before; the one after starts at `after`. NULL until it is reached */
    uint32_t mask, offset;
    uint8_t parts, samples, after;
    uint8_t operand_count, operands[MAX_OPERANDS], operand_latches[MAX_OPERANDS];
    uint8_t source, latch, word_latch;
    uint8_t base, index, shift; /* with `offset`, as in `struct access` */
    bool is_watched;
};

struct tracer {
    struct observer observer;
    uint32_t latches[LATCH_COUNT], address, site; /* the last two, of the instruction being sampled */
    bool has_operands;      /* without it, no site may have any */
    bool is_open, was_open; /* while the window is closed, the path is free and samples go to `scratch` */
    struct probes *sites;   /* by the index of the operation */
    const uint32_t *path;   /* the addresses that every trace must go through */
    uint64_t step_count, last_step; /* in the path; and where to stop the run */
    uint64_t missed_step;   /* where it left the path, or `step_count` + 1 */
    uint64_t step, seen;    /* as the latest stretch began: the steps taken, and the call's instructions */
    int8_t *out, *parked_out, *scratch;
    void (*add_sites)(uint32_t index);
};

/* Gives the site at `index` these probes, which other sites may share. */
void place_probes(struct tracer *t, const struct cpu *cpu, uint32_t index, const struct probes *probes, bool is_watched);
/* The tracer must be the run's only observer. */
void begin_trace(struct tracer *t, struct cpu *cpu, int8_t *out, uint64_t last_step);
void end_trace(struct tracer *t, struct cpu *cpu);
