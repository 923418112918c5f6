#include "writers.h"
#include "taint.h"
#include "vector.inc"

#define NAMED_REGISTERS ((1ull << REG_APSR) - 1)

static inline bool is_call(const struct writer *known, uint32_t pc, uint32_t caller)
{
    return known->kind && known->pc == pc && known->caller == caller;
}

/* Once the table is half full, a new chain has no callers. */
static uint32_t find_call(struct writers *w, uint32_t pc, uint32_t caller)
{
    uint32_t index = (uint32_t)(mixed(pc, caller) % CALL_SLOTS);
    for (; !index || w->calls[index].kind; index = (index + 1) % CALL_SLOTS)
        if (is_call(&w->calls[index], pc, caller)) return index;
    if (w->call_count == CALL_SLOTS / 2) return 0;
    w->call_count++;
    w->calls[index] = (struct writer){pc, caller, WRITER_INSTRUCTION};
    return index;
}

struct writer writer_at(struct writers *w, uint32_t pc, uint8_t kind)
{
    uint32_t caller = 0;
    for (uint32_t depth = 0; depth < w->tracker->depth && depth < CALL_DEPTH; depth++) {
        uint32_t call = w->tracker->frames[depth].call;
        if (!is_call(&w->calls[w->chain[depth]], call, caller)) w->chain[depth] = find_call(w, call, caller);
        caller = w->chain[depth];
    }
    return (struct writer){pc, caller, kind};
}

void set_writer(struct writers *w, const struct cpu *cpu, uint32_t address, uint32_t count, struct writer writer)
{
    for (; count--; address++) {
        const struct area *area = area_at(cpu, address);
        if (!area || !area->writable) continue;
        struct area_writers *known = &w->memory[area - cpu->areas];
        known->bytes[address - area->start] = writer;
        widen(&known->written, address - area->start, 1);
    }
}

static inline bool is_secret(const struct tracker *t, unsigned first_slot, unsigned last_slot)
{
    uint32_t bits = 0;
    for (unsigned slot = first_slot; slot <= last_slot; slot++) bits |= t->slots[slot].bits;
    return bits;
}

/* A lane that a secret predicate leaves out is marked as secret too, so it needs a writer. */
__attribute__((noinline)) static void record_vector_store(struct writers *w, const struct cpu *cpu,
                                                          const struct instruction *i, struct writer writer)
{
    const uint32_t *r = cpu->state.r;
    bool is_in_doubt = (block_mask(r) && is_secret(w->tracker, SLOT_VPR, SLOT_VPR)) ||
                       (tail_size(r) < NO_TAIL && is_secret(w->tracker, REG_LR, REG_LR));
    struct unit units[MAX_UNITS];
    for (unsigned k = vector_units(cpu, i, is_in_doubt ? WHOLE_VECTOR : predicate(r), units); k--;)
        set_writer(w, cpu, units[k].address, units[k].size, writer);
}

static inline void record_store(struct writers *w, const struct cpu *cpu, const struct site *site, struct writer writer)
{
    const struct instruction *i = site->instruction;
    if (unlikely(i->kind & IS_VECTOR)) return record_vector_store(w, cpu, i, writer);
    for (uint32_t unit = 0; unit < i->access.count; unit++)
        set_writer(w, cpu, access_address(cpu, site) + 4 * unit, i->access.width, writer);
}

void record_writers(struct observer *self, struct cpu *cpu, const struct site *site, bool executes)
{
    struct writers *w = (struct writers *)self;
    const struct tracker *t = w->tracker;
    const struct instruction *i = site->instruction;
    /* That a slot did not run may itself be secret, and then it marks what it would have written. */
    if (!t->measuring || (!executes && !is_secret(t, SLOT_N, SLOT_V))) return;
    struct writer writer = writer_at(w, site->pc, WRITER_INSTRUCTION);
    if (i->kind & IS_STORE) record_store(w, cpu, site, writer);
    for (uint64_t left = i->writes & NAMED_REGISTERS; left; left &= left - 1) w->registers[__builtin_ctzll(left)] = writer;
    if (i->writes >> REG_FPSCR & 1) w->registers[REG_FPSCR] = writer;
    if (i->writes >> REG_VPR & 1) w->registers[REG_VPR] = writer;
    if (!(i->writes >> REG_APSR & 1)) return;
    /* An instruction that sets only N and Z, from public values, leaves an earlier one's C and V. */
    if (is_secret(t, SLOT_N, SLOT_Z) && ((i->kind & SETS_FLAGS) || i->op.code == OP_MSR)) w->registers[REG_APSR] = writer;
    if (!(i->kind & SETS_FLAGS)) w->registers[WRITER_STATUS] = writer;
}
