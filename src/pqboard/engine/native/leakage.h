/* Simulated power traces, and their running sums. engine/probes.py says what each sample is. */
#pragma once
#include "engine.h"

enum { PROBE_STORES = 1, PROBE_LOADS = 2, PROBE_LOADS_PC = 4, PROBE_FLAGS = 8, PROBE_IS_STUB = 16 };

/* What to sample at one instruction. A register is the index of its word in Unicorn's CPU state. */
struct probe {
    uint32_t pc;
    uint8_t kind, samples;
    uint8_t moved_count, written_count;
    uint16_t written[4];   /* other than by a load */
    uint32_t width_mask;   /* of each word on the bus */
    int32_t offset;        /* a store goes to base + (index & index_mask) * scale + offset */
    uint32_t index_mask, scale;
    uint16_t base, index;
    uint16_t moved[32];    /* loaded or stored, in memory order */
};

struct ram {
    uint32_t start, size;
    const uint8_t *bytes;
};

struct tracer {
    const uint32_t *cpu;
    uint32_t *before; /* each register as it was last sampled */
    uint32_t cpu_words, flags_at;
    const struct ram *rams;
    size_t ram_count;
    const struct probe *probes;
    const uint32_t *steps; /* the path that every trace must take, as indices of probes */
    size_t step_count, step;
    const struct probe *pending; /* has run, but its results are not sampled yet */
    int16_t *out;
    uint32_t bus, flags;
    bool diverged;
};

void begin_trace(struct machine *m, struct tracer *t, int16_t *out);
void end_trace(struct machine *m, struct tracer *t);

/* sample = sample * scale + a draw from `quantiles`, which has 65,536 entries. */
void add_noise(int16_t *samples, size_t count, int16_t scale, const int16_t *quantiles, uint64_t seed);

/* Adds the first `count` columns of `row_count` rows, `stride` apart. Samples are within +-8191. */
void add_moments(int64_t *sums, int64_t *squares, const int16_t *rows, size_t row_count, size_t stride, size_t count);
