/* Applies a core's rules. Straight code is priced once for each pipeline that it meets. */
#pragma once
#include "cpu.h"

/* The cycles of one instruction, which advances `pipeline`. `facts` are those of this execution. */
static inline unsigned price(const struct core *core, const struct site *site, uint64_t facts,
                             uint64_t *pipeline)
{
    const struct instruction *i = site->instruction;
    const struct demands *demands = &i->demands;
    uint64_t late = *pipeline >> MARK_BITS, marks = 0;
    uint64_t family = facts & FACT_SKIPPED ? core->skipped_family : demands->family;
    bool is_quiet = (facts & FACT_SKIPPED) || ((facts & FACT_IN_IT) && (i->kind & QUIET_IN_IT));
    facts |= demands->facts | (uint16_t)*pipeline;
    if ((i->kind & SETS_FLAGS) && !is_quiet) facts |= FACT_SETS_FLAGS;
    if (site->pc & 2) facts |= FACT_MISALIGNED;
    if (late & demands->operands) facts |= FACT_LATE_OPERAND;
    if (late & demands->accumulators) facts |= FACT_LATE_ACCUMULATOR;
    if (late & demands->address) facts |= FACT_LATE_ADDRESS;
    int cycles = 1;
    for (const struct rule *rule = core->rules; rule < core->rules + core->rule_count; rule++) {
        if (!(rule->families & family) || (rule->when & ~facts) || (rule->unless & facts)) continue;
        cycles += rule->cycles + rule->per_word * i->access.count;
        facts = (facts & ~(uint64_t)FACT_SLOW) | rule->notes | (cycles > 1 ? FACT_SLOW : 0);
        marks |= rule->leaves;
    }
    late = (facts & FACT_RESULT_IS_LATE ? demands->results : 0) |
           (facts & FACT_BASE_IS_LATE ? demands->written_back : 0);
    *pipeline = late << MARK_BITS | marks;
    return cycles > 0 ? (unsigned)cycles : 0;
}

/* Straight code has a branch only at its end, so FACT_TAKEN is about that. */
static __attribute__((noinline, unused)) void price_anew(struct cpu *cpu, uint32_t first, uint32_t count,
                                                 uint32_t facts, uint32_t key)
{
    struct memo memo = {cpu->state.pipeline, cpu->state.pipeline, key, 0, cpu->sites[first].first_memo};
    for (uint32_t k = 0; k < count; k++) {
        uint32_t own = k + 1 < count ? facts & ~(uint32_t)FACT_TAKEN : facts;
        memo.cycles += price(cpu->core, &cpu->sites[first + k], own, &memo.after);
    }
    cpu->state.cycles += memo.cycles;
    cpu->state.pipeline = memo.after;
    if (cpu->memo_count == cpu->memo_capacity) return;
    cpu->memos[cpu->memo_count] = memo;
    cpu->sites[first].first_memo = cpu->memo_count++;
}

/* Adds the cost of `count` operations from `first`, at least one. `facts` are TAKEN, SKIPPED and IN_IT. */
static inline void charge(struct cpu *cpu, uint32_t first, uint32_t count, uint32_t facts)
{
    uint32_t key = count << 3 | facts >> MARK_BITS;
    for (uint32_t index = cpu->sites[first].first_memo; index; index = cpu->memos[index].next) {
        const struct memo *memo = &cpu->memos[index];
        if (memo->key != key || memo->before != cpu->state.pipeline) continue;
        cpu->state.cycles += memo->cycles;
        cpu->state.pipeline = memo->after;
        return;
    }
    price_anew(cpu, first, count, facts, key);
}

static inline int bit_length(uint32_t value, bool is_signed)
{
    if (is_signed && (int32_t)value < 0) value = -value;
    return value ? 32 - __builtin_clz(value) : 0;
}

/* These two add what a value costs beyond the one cycle that the rules start from. */
static inline void charge_division(struct cpu *cpu, uint32_t dividend, uint32_t divisor, bool is_signed)
{
    const struct core *core = cpu->core;
    int excess = bit_length(dividend, is_signed) - bit_length(divisor, is_signed);
    if (!dividend || !divisor) cpu->state.cycles += core->divide_by_zero - 1u;
    else if (excess < 0) cpu->state.cycles += core->divide_small - 1u;
    else cpu->state.cycles += core->divide_base + (unsigned)excess / core->divide_bits_per_cycle - 1u;
}

static inline void charge_long_multiply(struct cpu *cpu, uint32_t n, uint32_t m, unsigned mode)
{
    const struct core *core = cpu->core;
    unsigned left = !!(n & 0xffff) + 2u * !!(n >> 16), right = !!(m & 0xffff) + 2u * !!(m >> 16);
    unsigned signs = mode & MODE_SIGNED ? n >> 31 | m >> 31 << 1 : 0;
    cpu->state.cycles += core->multiply[!!(mode & MODE_ACCUMULATE)][left][right] - 1u;
    cpu->state.cycles += !!(signs & core->sign_matters[left][right]);
}
