/* Samples come straight from Unicorn's CPU state and from guest memory, with no call into Unicorn. */
#include "leakage.h"

#ifdef __x86_64__
#pragma clang attribute push(__attribute__((target("popcnt"))), apply_to = function)
#endif

#define weight __builtin_popcount

/* QEMU keeps C, V, N and Z in a word each: bit 0, bit 31, bit 31, and the word being zero. */
static inline uint32_t flags_now(const struct tracer *t)
{
    const uint32_t *flag = t->cpu + t->flags_at;
    return (flag[2] >> 31) << 3 | !flag[3] << 2 | flag[0] << 1 | flag[1] >> 31;
}

static void remember_registers(struct tracer *t)
{
    __builtin_memcpy(t->before, t->cpu, t->cpu_words * sizeof *t->cpu);
    t->flags = flags_now(t);
}

/* What a store is about to overwrite. A peripheral's register has no old value, so nothing flips. */
static inline uint32_t overwritten(const struct tracer *t, uint32_t address, uint32_t width_mask, uint32_t value)
{
    for (const struct ram *ram = t->rams; ram < t->rams + t->ram_count; ram++) {
        uint32_t at = address - ram->start, word = 0;
        if (at >= ram->size) continue;
        if (ram->size - at >= 4) __builtin_memcpy(&word, ram->bytes + at, 4);
        else for (uint32_t i = 0; at + i < ram->size; i++) word |= (uint32_t)ram->bytes[at + i] << 8 * i;
        return word & width_mask;
    }
    return value;
}

static inline int16_t *sample_stores(struct tracer *t, const struct probe *p, int16_t *out)
{
    uint32_t address = t->cpu[p->base] + (t->cpu[p->index] & p->index_mask) * p->scale + (uint32_t)p->offset;
    for (unsigned i = 0; i < p->moved_count; i++, address += 4) {
        uint32_t value = t->cpu[p->moved[i]] & p->width_mask;
        *out++ = weight(value);
        *out++ = weight(value ^ overwritten(t, address, p->width_mask, value));
        *out++ = weight(value ^ t->bus);
        t->bus = value;
    }
    return out;
}

static inline int16_t *sample_write(uint32_t value, uint32_t *before, int16_t *out)
{
    out[0] = weight(value);
    out[1] = weight(value ^ *before);
    *before = value;
    return out + 2;
}

__attribute__((always_inline)) static inline int16_t *sample_results(struct tracer *t, const struct probe *p, uint32_t next_pc, int16_t *out)
{
    if (p->kind & PROBE_LOADS) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (unsigned i = 0; i < p->moved_count; i++) {
            uint32_t value = t->cpu[p->moved[i]];
            out = sample_write(value, &t->before[p->moved[i]], out);
            *out++ = weight((value & p->width_mask) ^ t->bus);
            t->bus = value & p->width_mask;
        }
        if (p->kind & PROBE_LOADS_PC) {
            *out++ = weight((next_pc | 1) ^ t->bus);
            t->bus = next_pc | 1;
        }
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (unsigned i = 0; i < p->written_count; i++) out = sample_write(t->cpu[p->written[i]], &t->before[p->written[i]], out);
    return p->kind & PROBE_FLAGS ? sample_write(flags_now(t), &t->flags, out) : out;
}

static const struct probe nothing;

static void on_slot(struct machine *m, uint32_t pc, const struct instruction *instruction, bool executed)
{
    struct tracer *t = m->observer_data;
    int16_t *out = t->out = sample_results(t, t->pending, pc, t->out);
    const struct probe *p = t->step < t->step_count ? &t->probes[t->steps[t->step]] : NULL;
    if (!p || p->pc != pc) {
        t->pending = &nothing;
        t->diverged = true;
        m->observe = NULL;
        return;
    }
    t->step++;
    t->pending = p;
    if (!executed) { /* it keeps its place in the trace, so that what follows stays aligned */
        t->pending = &nothing;
        t->out += p->samples;
        __builtin_memset(out, 0, p->samples * sizeof *out);
    } else if (p->kind & PROBE_STORES) {
        t->out = sample_stores(t, p, out);
    } else if (p->kind & PROBE_IS_STUB) {
        remember_registers(t);
    }
}

void begin_trace(struct machine *m, struct tracer *t, int16_t *out)
{
    remember_registers(t);
    t->out = out;
    t->step = t->bus = 0;
    t->pending = &nothing;
    t->diverged = false;
    m->observer_data = t;
    m->observe = on_slot;
    m->untimed = true;
}

void end_trace(struct machine *m, struct tracer *t)
{
    t->out = sample_results(t, t->pending, t->cpu[REG_PC], t->out);
    t->diverged |= m->state == RETURNED && t->step < t->step_count;
    m->observe = NULL;
    m->untimed = false;
}

/* SplitMix64's output for a counter, so that a sample's noise does not depend on how many are drawn. */
static inline uint64_t mixed(uint64_t seed, uint64_t counter)
{
    uint64_t z = seed + (counter + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

void add_noise(int16_t *samples, size_t count, int16_t scale, const int16_t *quantiles, uint64_t seed)
{
    for (size_t start = 0; start < count; start += 4) {
        uint64_t bits = mixed(seed, start);
        for (size_t i = start; i < start + 4 && i < count; i++, bits >>= 16)
            samples[i] = samples[i] * scale + quantiles[bits & 0xffff];
    }
}

/* 32 squares below 2^26 fit 32 bits, which vectorise; the 64-bit totals are touched once for them all. */
enum { TILE_ROWS = 32, TILE_COLUMNS = 1024 };

void add_moments(int64_t *sums, int64_t *squares, const int16_t *rows, size_t row_count, size_t stride, size_t count)
{
    for (size_t left = 0; left < count; left += TILE_COLUMNS) {
        size_t width = count - left < TILE_COLUMNS ? count - left : TILE_COLUMNS;
        for (size_t top = 0; top < row_count; top += TILE_ROWS) {
            int32_t sum[TILE_COLUMNS] = {0}, square[TILE_COLUMNS] = {0};
            for (size_t r = top; r < top + TILE_ROWS && r < row_count; r++) {
                const int16_t *row = rows + r * stride + left;
                for (size_t i = 0; i < width; i++) sum[i] += row[i], square[i] += row[i] * row[i];
            }
            for (size_t i = 0; i < width; i++) sums[left + i] += sum[i], squares[left + i] += square[i];
        }
    }
}

#ifdef __x86_64__
#pragma clang attribute pop
#endif
