/* Whether the cost of an IT block depends on its condition: the cycle model, run on every outcome. */
#pragma once
#include "cycles.inc"

enum { MAX_SLOTS = 4 };

/* The slots still to come, then the instruction after them, which a slot can stall or fold with. */
struct block {
    unsigned slots;
    uint32_t pcs[MAX_SLOTS + 1];
    struct instruction *instructions[MAX_SLOTS + 1];
    bool inverted[MAX_SLOTS];
};

struct outcome {
    unsigned total, cycles[MAX_SLOTS + 1];
    uint64_t late_before[MAX_SLOTS + 1];
    bool can_pair, waits_on_flags;
};

/* The architecture's ITSTATE: the slot's condition in the top four bits, and a mask of those to come. */
static inline unsigned next_it_state(unsigned state)
{
    return state & 7 ? (state & 0xe0) | (state << 1 & 0x1f) : 0;
}

/* Bit k of `truths` is the block's condition at slot k. False if it changes where no slot set the flags. */
static bool price(struct machine *m, const struct block *b, unsigned truths, struct outcome *o)
{
    struct core *c = &m->core;
    *o = (struct outcome){0};
    for (unsigned k = 0; k <= b->slots; k++) {
        struct instruction *i = b->instructions[k];
        bool is_slot = k < b->slots, truth = truths >> k & 1, runs = !is_slot || truth != b->inverted[k];
        if (is_slot && k && truth != (truths >> (k - 1) & 1) && !c->set_flags) return false;
        o->late_before[k] = c->late;
        o->total += o->cycles[k] = runs ? issue_cycles(m, i, i->kind, is_slot) : skipped_cycles(c, i);
        c->previous = i;
        c->previous_kind = runs ? i->kind : 0;
    }
    o->can_pair = c->can_pair;
    o->waits_on_flags = (c->previous_kind & IS_BRANCH) && c->folded_on_flags;
    return true;
}

/* The slot to blame for a difference, or -1 if there is none. A stall is blamed on the late result. */
static int blame(const struct block *b, const struct outcome *x, const struct outcome *y)
{
    if (x->total == y->total && x->can_pair == y->can_pair && x->waits_on_flags == y->waits_on_flags) return -1;
    for (unsigned k = 0; k < b->slots; k++)
        if (x->cycles[k] != y->cycles[k])
            return k - (k && ((x->late_before[k] ^ y->late_before[k]) & b->instructions[k]->needs));
    return b->slots - 1;
}

/* For the slots from `pc` on, with the pipeline as it was `before` them. A slot that branches, divides or
 * touches memory is a finding whatever it costs, so it is never the `culprit` here. */
static bool cost_varies(struct machine *m, const struct core *before, uint32_t pc, unsigned it_state,
                        uint32_t *culprit)
{
    struct block b = {0};
    for (;; it_state = next_it_state(it_state)) {
        struct instruction *i = b.instructions[b.slots] = instruction_at(m, b.pcs[b.slots] = pc);
        if (!i) return false; /* the run is about to crash */
        if (!it_state) break;
        if (i->kind & (IS_BRANCH | IS_DIVIDE | IS_LOAD | IS_STORE)) return false;
        b.inverted[b.slots++] = it_state >> 4 & 1;
        pc += i->size;
    }
    const struct core now = m->core;
    struct outcome first, other;
    int slot = -1;
    for (unsigned truths = 0; slot < 0 && truths < 1u << b.slots; truths++) {
        m->core = *before;
        if (price(m, &b, truths, truths ? &other : &first) && truths) slot = blame(&b, &first, &other);
    }
    m->core = now;
    if (slot >= 0) *culprit = b.pcs[slot];
    return slot >= 0;
}
