#include "leakage.h"
#include "cpu_private.inc"

#ifdef __x86_64__
#pragma clang attribute push(__attribute__((target("popcnt"))), apply_to = function)
#endif

#define GE_BITS 0x01010101u
#define PARTS_BEFORE (PART_ADDRESS | PART_LIST_BEFORE | PART_STORE)

#define INLINE __attribute__((always_inline)) static inline
#define NOINLINE __attribute__((noinline)) static

static const struct probes NOTHING;

static inline uint32_t flags_now(const uint32_t *r)
{
    return (r[CPU_N] >> 31) << 3 | (uint32_t)!r[CPU_Z] << 2 | r[CPU_C] << 1 | r[CPU_V];
}

static void latch_registers(struct tracer *t, const uint32_t *r)
{
    __builtin_memcpy(t->latches, r, LATCH_FLAGS * sizeof *r);
    t->latches[LATCH_FLAGS] = flags_now(r);
    t->latches[LATCH_GE] = r[CPU_GE] & GE_BITS;
}

NOINLINE uint32_t memory_word_slowly(const struct cpu *cpu, uint32_t address, uint32_t at_device)
{
    const struct area *area = cpu_is_device(cpu, address) ? NULL : area_at(cpu, address);
    if (!area) return at_device;
    uint32_t word = 0, offset = address - area->start;
    memcpy(&word, area->data + offset, area->size - offset < 4 ? area->size - offset : 4);
    return word;
}

/* A device's register cannot be looked at, so the caller says what to take for it. */
INLINE uint32_t memory_word(const struct cpu *cpu, const struct tlb *tlb, uint32_t address, uint32_t at_device)
{
    uint32_t entry = address / PAGE_BYTES % TLB_ENTRIES;
    if (likely(tlb->tags[entry] == ((address + 3) | (PAGE_BYTES - 1))))
        return *(const any_word *)(tlb->pages[entry] + address % PAGE_BYTES);
    return memory_word_slowly(cpu, address, at_device);
}

INLINE int8_t *weight(uint32_t word, int8_t *out)
{
    *out = (int8_t)__builtin_popcount(word);
    return out + 1;
}

INLINE int8_t *flips(uint32_t word, uint32_t *latch, int8_t *out)
{
    uint32_t old = *latch;
    *latch = word;
    return weight(word ^ old, out);
}

INLINE int8_t *weight_and_flips(uint32_t word, uint32_t *latch, int8_t *out)
{
    return flips(word, latch, weight(word, out));
}

INLINE int8_t *overwrite(const struct cpu *cpu, uint32_t address, uint32_t word, uint32_t mask, int8_t *out)
{
    uint32_t old = memory_word(cpu, &cpu->stores, address, word) & mask;
    return weight_and_flips(word, &old, out);
}

/* `moved` is what the access at `address` moved. */
INLINE int8_t *first_word(const struct cpu *cpu, const struct tlb *tlb, uint32_t address, uint32_t moved,
                          uint32_t *latch, int8_t *out)
{
    return flips(memory_word(cpu, tlb, address & ~3u, moved << 8 * (address % 4)), latch, out);
}

INLINE int8_t *next_word(const struct cpu *cpu, uint32_t address, uint32_t mask, uint32_t *latch, int8_t *out)
{
    if (likely(!((uint64_t)mask << 8 * (address % 4) >> 32))) return weight(0, out);
    return flips(memory_word_slowly(cpu, (address | 3) + 1, 0), latch, out);
}

/* The bytes of one beat of a vector load or store, side by side: those in memory, or else those to be stored. */
NOINLINE uint32_t beat_word(const struct cpu *cpu, const struct site *site, unsigned beat, bool is_in_memory)
{
    struct unit units[MAX_UNITS];
    uint32_t word = 0;
    for (const struct unit *unit = units, *end = units + touched(cpu, site, units); unit < end; unit++) {
        if (unit->byte / 4u != beat) continue;
        uint32_t held = cpu->state.r[unit->place / 4] >> 8 * (unit->place % 4);
        if (is_in_memory || (site->instruction->kind & IS_LOAD)) held = memory_word_slowly(cpu, unit->address, 0);
        word |= (held & ~0u >> (32 - 8 * unit->size)) << 8 * (unit->byte % 4);
    }
    return word;
}

NOINLINE int8_t *sample_list(struct tracer *t, const struct cpu *cpu, const struct probe *probe, bool has_shadow,
                             int8_t *out)
{
    const uint32_t *r = cpu->state.r;
    for (; probe->kind != PROBE_END; probe++) {
        uint32_t word = r[probe->source] & probe->mask, *latch = &t->latches[probe->latch];
        uint32_t address = t->address + 4u * probe->other;
        switch (probe->kind) {
        case PROBE_FLIPS: out = flips(word, latch, out); break;
        case PROBE_WRITE: out = weight_and_flips(word, latch, out); break;
        case PROBE_FLAGS: out = weight_and_flips(flags_now(r), latch, out); break;
        case PROBE_OVERWRITE: out = overwrite(cpu, address, word, probe->mask, out); break;
        case PROBE_WORD: out = first_word(cpu, &cpu->loads, address, word, latch, out); break;
        case PROBE_NEXT_WORD: out = next_word(cpu, address, probe->mask, latch, out); break;
        case PROBE_BEAT: out = flips(beat_word(cpu, &cpu->sites[t->site], probe->other, false), latch, out); break;
        case PROBE_BEAT_OVERWRITE: {
            uint32_t old = beat_word(cpu, &cpu->sites[t->site], probe->other, true);
            out = weight_and_flips(beat_word(cpu, &cpu->sites[t->site], probe->other, false), &old, out);
            break;
        }
        case PROBE_SHADOW_FLIPS: out = weight(has_shadow ? word ^ *latch : 0, out); break;
        case PROBE_SHADOW_XOR: out = weight(has_shadow ? word ^ r[probe->other] : 0, out); break;
        }
    }
    return out;
}

INLINE int8_t *sample_before(struct tracer *t, struct cpu *cpu, const struct probes *p, bool has_operands, int8_t *out)
{
    const uint32_t *r = cpu->state.r;
    unsigned parts = p->parts;
    if (has_operands) {
        unsigned count = p->operand_count;
        for (unsigned k = 0; k < 2; k++) flips(r[p->operands[k]], &t->latches[p->operand_latches[k]], out + k);
        if (unlikely(count > 2))
            for (unsigned k = 2; k < MAX_OPERANDS; k++) flips(r[p->operands[k]], &t->latches[p->operand_latches[k]], out + k);
        out += count;
    }
    if (likely(!(parts & PARTS_BEFORE))) return out;
    uint32_t address = t->address = r[p->base] + (r[p->index] << p->shift) + p->offset;
    if (unlikely(parts & PART_LIST_BEFORE)) t->site = (uint32_t)(p - t->sites), out = sample_list(t, cpu, p->lists, false, out);
    if (parts & PART_STORE) {
        uint32_t word = r[p->source] & p->mask;
        out = flips(word, &t->latches[p->latch], overwrite(cpu, address, word, p->mask, out));
    }
    return out;
}

INLINE int8_t *sample_after(struct tracer *t, struct cpu *cpu, const struct probes *p, bool has_shadow, int8_t *out)
{
    const uint32_t *r = cpu->state.r;
    unsigned parts = p->parts, source = p->source;
    uint32_t word = r[source];
    if (likely(parts & PART_WRITE)) out = weight_and_flips(word, &t->latches[source], out);
    if (parts < PART_FLAGS) return out;
    if (parts & PART_FLAGS) out = weight_and_flips(flags_now(r), &t->latches[LATCH_FLAGS], out);
    if (parts & PART_FLIPS) out = flips(word & p->mask, &t->latches[p->latch], out);
    if (parts < PART_WORDS) return out;
    if (parts & PART_WORDS) {
        uint32_t *latch = &t->latches[p->word_latch], address = t->address, mask = p->mask;
        out = first_word(cpu, parts & PART_STORE ? &cpu->stores : &cpu->loads, address, word & mask, latch, out);
        out = next_word(cpu, address, mask, latch, out);
    }
    if (unlikely(parts & PART_LIST_AFTER)) out = sample_list(t, cpu, p->lists + p->after, has_shadow, out);
    return out;
}

/* Counts the stretch that has just ended, and follows the window as it opens and closes. */
INLINE void catch_up(struct tracer *t, const struct cpu *cpu)
{
    if (likely(t->was_open)) t->step += cpu->state.instructions - t->seen;
    t->seen = cpu->state.instructions;
    if (likely(t->is_open == t->was_open)) return;
    if (t->is_open) t->out = t->parked_out;
    else t->parked_out = t->out;
    t->was_open = t->is_open;
}

/* The path is checked here alone, since straight code cannot leave it. False if the run is to stop. */
INLINE bool begin_stretch(struct tracer *t, struct cpu *cpu, const struct site *site)
{
    catch_up(t, cpu);
    if (unlikely(t->step >= t->last_step)) return halt(cpu, HALT_STOPPED, 0), false;
    if (likely(t->is_open) && unlikely(t->step >= t->step_count || t->path[t->step] != site->pc)) {
        t->missed_step = t->step;
        return halt(cpu, HALT_STOPPED, 0), false;
    }
    if (unlikely(!t->sites[cpu->state.next].lists)) t->add_sites(cpu->state.next);
    if (unlikely(!t->is_open)) t->out = t->scratch;
    return !cpu->halt;
}

static void run_traced(struct cpu *cpu, uint64_t limit);

#define LOOP run_traced
#define OBSERVER_LOCALS \
    struct tracer *const t = (struct tracer *)cpu->observers; \
    const bool has_operands = t->has_operands; \
    const struct probes *running = &NOTHING; \
    int8_t *out = t->out
#define OBSERVER_DONE t->out = out
#define OBSERVE_FIRST(site, executes) do { \
        t->out = out; \
        if (!begin_stretch(t, cpu, site)) return; \
        running = &t->sites[first], out = t->out; \
        if (likely(executes)) { \
            if (unlikely(running->is_watched)) latch_registers(t, r); /* a stub may have changed them */ \
            out = sample_before(t, cpu, running, has_operands, out); \
        } else { /* it keeps its place in the trace, so that what follows stays aligned */ \
            memset(out, 0, running->samples); \
            out += running->samples, running = &NOTHING; \
        } } while (0)
#define OBSERVE_NEXT(index) \
    out = sample_after(t, cpu, running, false, out), out = sample_before(t, cpu, ++running, has_operands, out)
/* A branch ends its stretch. If it is not taken, the next operation follows it in the table. */
#define OBSERVE_LAST \
    out = sample_after(t, cpu, running, op != ops + first + (granted - budget) && op->code != OP_RETURN, out)
#include "cpu_loop.inc"

void place_probes(struct tracer *t, const struct cpu *cpu, uint32_t index, const struct probes *probes, bool is_watched)
{
    const struct site *site = &cpu->sites[index];
    const struct access *access = &site->instruction->access;
    struct probes *p = &t->sites[index];
    *p = *probes;
    p->base = access->base, p->index = access->index, p->shift = access->shift;
    p->offset = access->offset + pc_base(site->instruction, site->pc);
    p->is_watched = is_watched;
}

void begin_trace(struct tracer *t, struct cpu *cpu, int8_t *out, uint64_t last_step)
{
    memset(t->latches, 0, sizeof t->latches);
    latch_registers(t, cpu->state.r);
    t->observer.run = run_traced;
    t->out = out, t->was_open = true;
    t->step = 0, t->seen = cpu->state.instructions;
    t->last_step = last_step, t->missed_step = t->step_count + 1;
}

void end_trace(struct tracer *t, struct cpu *cpu)
{
    catch_up(t, cpu);
    if (cpu->halt == HALT_RETURN && t->step < t->step_count) t->missed_step = t->step;
}

#ifdef __x86_64__
#pragma clang attribute pop
#endif
