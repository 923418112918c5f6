/* The Cortex-M33 pipeline: what an instruction costs beyond its own issue cycles, given its neighbours.
 * docs/cycle-model.md has the table that these rules follow. */
#pragma once
#include "engine.h"

static inline int bit_length(uint32_t value, bool is_signed)
{
    if (is_signed && (int32_t)value < 0) value = -value;
    return value ? 32 - __builtin_clz(value) : 0;
}

static unsigned division_cycles(const struct machine *m, const struct instruction *i)
{
    int excess = bit_length(read_register(m, i->dividend), i->is_signed) -
                 bit_length(read_register(m, i->divisor), i->is_signed);
    return excess < 0 ? 2 : 4 + excess / 4;
}

/* The branch before `next` has run, and only now is it known whether it was taken. */
static inline void settle_branch(struct core *c, uint32_t pc, const struct instruction *next)
{
    c->can_pair = false;
    if ((c->previous_kind & IS_CONDITIONAL) && pc == c->pc + c->previous->size) return;
    bool unaligned_target = next->size == 4 && (pc & 2) && !c->after_stack_list;
    unsigned extra = 1 + unaligned_target + !!(c->previous_kind & LOADS_PC) + c->folded_on_flags;
    c->cycles += extra;
    c->previous->cycles_spent += extra;
    c->late = 0;
}

static inline unsigned issue_cycles(struct machine *m, const struct instruction *i, uint32_t kind, bool in_it)
{
    struct core *c = &m->core;
    bool sets_flags = (kind & SETS_FLAGS) && !(in_it && (kind & QUIET_IN_IT));
    unsigned cycles = i->cycles + !!(c->late & i->needs);
    c->late = i->late;
    if (kind & (IS_DIVIDE | IS_MULS)) {
        if (kind & IS_DIVIDE) cycles += division_cycles(m, i) - 1;
        else if (sets_flags) cycles++, c->late = 0;
    }
    bool narrow = i->size == 2;
    c->folded = narrow && c->can_pair && ((kind & FOLDS_BACK) || (c->previous_kind & FOLDS_AHEAD));
    if (kind & IS_BRANCH) {
        c->folded_on_flags = c->folded && (kind & IS_CONDITIONAL) && c->set_flags;
        c->after_stack_list = (kind | c->previous_kind) & IS_STACK_LIST;
    }
    c->can_pair = narrow && !c->folded;
    c->set_flags = sets_flags;
    return cycles - c->folded;
}

/* A slot whose condition failed takes one cycle, and pairs as a 16-bit ALU instruction would. */
static inline unsigned skipped_cycles(struct core *c, const struct instruction *i)
{
    bool narrow = i->size == 2;
    c->folded = narrow && c->can_pair && ((i->kind & FOLDS_BACK) || (c->previous_kind & FOLDS_AHEAD));
    c->can_pair = narrow && !c->folded;
    c->late = 0;
    c->set_flags = false;
    return 1 - c->folded;
}
