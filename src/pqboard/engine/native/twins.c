#include "twins.h"
#include "cpu_private.inc"
#include "it_costs.inc"

/* One instruction that could differ, and the straight code before it. */
struct visit {
    uint32_t index, start; /* of the instruction, and of that code */
    uint32_t depth, value, next_pc, cost, cost_before;
    bool is_slot, executes;
};

static inline uint32_t pc_of(const struct twin *t)
{
    return t->cpu->sites[t->cpu->state.next].pc;
}

static inline bool is_compared(const struct twin *t, uint32_t index)
{
    return (t->cpu->sites[index].instruction->kind & (IS_BRANCH | IS_IT | IS_VARIABLE_TIME)) ||
           (t->sites[index].flags & (TWIN_WATCHED | TWIN_JOIN));
}

/* Runs up to the next instruction that is compared. False if the run ends first. */
static inline bool approach(struct twin *t)
{
    struct cpu *cpu = t->cpu;
    while (!cpu->halt && cpu->state.instructions < t->limit) {
        uint32_t start = cpu->state.next, end = start;
        while (!cpu->state.it && cpu->sites[end].instruction && !is_compared(t, end)) end++;
        if (end == start && cpu->sites[start].instruction) return true;
        cpu_run(cpu, cpu->state.instructions + (end - start));
        if (end == start && cpu->state.next == start) return false;
    }
    return false;
}

static inline uint32_t watched_value(const struct twin *t, uint32_t index)
{
    const struct site *site = &t->cpu->sites[index];
    uint32_t registers = t->sites[index].registers, value = 0;
    if (site->instruction->kind & IS_VECTOR) return 0; /* compare_lanes has seen to it */
    if (!registers) return site->instruction->access.count ? access_address(t->cpu, site) : 0;
    for (; registers; registers &= registers - 1) value = value * 0x9e3779b1u + t->cpu->state.r[__builtin_ctz(registers)];
    return value;
}

static inline bool follow_calls(struct twin *t, const struct site *branch)
{
    uint32_t sp = t->cpu->state.r[REG_SP], pc = pc_of(t);
    while (t->depth && t->frames[t->depth - 1].sp < sp) t->depth--; /* left without a return, as by longjmp */
    if (branch->instruction->kind & IS_CALL) {
        if (t->depth == TWIN_FRAMES) return false;
        t->frames[t->depth++] = (struct twin_frame){branch->pc + branch->instruction->size, sp};
    } else if (t->depth && t->frames[t->depth - 1].return_address == pc && t->frames[t->depth - 1].sp == sp) {
        t->depth--;
    }
    return true;
}

/* Runs the instruction that it stands at. */
static inline bool execute(struct twin *t, struct visit *v)
{
    struct cpu *cpu = t->cpu;
    uint64_t cycles = cpu->state.cycles;
    const struct site *site = &cpu->sites[v->index = cpu->state.next];
    v->depth = t->depth, v->is_slot = cpu->state.it, v->executes = !v->is_slot || cpu_will_execute(cpu);
    v->value = t->sites[v->index].flags & TWIN_WATCHED ? watched_value(t, v->index) : 0;
    if (site->instruction->kind & IS_IT) t->it = v->index;
    cpu_run(cpu, cpu->state.instructions + 1);
    cpu->state.previous = v->index;
    v->next_pc = pc_of(t), v->cost = (uint32_t)(cpu->state.cycles - cycles);
    if (cpu->halt && cpu->halt != HALT_RETURN) return false;
    return !(v->executes && (site->instruction->kind & IS_BRANCH)) || follow_calls(t, site);
}

static inline bool approach_noting_cost(struct twin *t, struct visit *v)
{
    uint64_t cycles = t->cpu->state.cycles;
    v->start = t->cpu->state.next;
    bool has_arrived = approach(t);
    v->cost_before = (uint32_t)(t->cpu->state.cycles - cycles);
    return has_arrived;
}

/* Until it stands at `join` in the call of this depth, or has left that call. */
static bool run_to(struct twin *t, uint32_t join, uint32_t depth)
{
    struct visit passed;
    while (t->depth >= depth) {
        if (!approach(t)) return false;
        if (t->depth == depth && pc_of(t) == join) break;
        if (!execute(t, &passed)) return false;
    }
    return true;
}

static bool rejoin(struct twins *w, const struct visit *branch)
{
    struct twin *a = &w->first, *b = &w->second;
    struct twin_site *site = &a->sites[branch->index];
    if (!(site->flags & TWIN_HAS_JOIN)) {
        site->flags |= TWIN_HAS_JOIN;
        if ((site->join = w->join_of(a->cpu->sites[branch->index].pc))) {
            a->sites[cpu_find(a->cpu, site->join)].flags |= TWIN_JOIN;
            b->sites[cpu_find(b->cpu, site->join)].flags |= TWIN_JOIN;
        }
    }
    bool has_met = run_to(a, site->join, branch->depth);
    has_met &= run_to(b, site->join, branch->depth);
    if (has_met && a->depth != b->depth) has_met = run_to(a, 0, branch->depth) && run_to(b, 0, branch->depth);
    return has_met && a->depth == b->depth;
}

static bool excused(struct twins *w, uint32_t index)
{
    struct twin_site *site = &w->first.sites[index];
    if (!(site->flags & TWIN_ASKED))
        site->flags |= TWIN_ASKED | (w->is_excused(w->first.cpu->sites[index].pc) ? TWIN_EXCUSED : 0);
    return site->flags & TWIN_EXCUSED;
}

static inline void compare(struct twins *w, uint32_t index, unsigned aspect, uint32_t first, uint32_t second)
{
    uint32_t *reported = &w->first.sites[index].reported[aspect];
    if (first == second || *reported == w->round) return;
    *reported = w->round;
    w->report(w->first.cpu->sites[index].pc, aspect, first, second);
}

/* The address of each lane that is moved, by its first byte in the vector. Returns those bytes as bits. */
static uint32_t lane_addresses(const struct cpu *cpu, uint32_t *addresses)
{
    struct unit units[MAX_UNITS];
    uint32_t moved = 0;
    for (unsigned k = cpu_touched(cpu, units); k--;)
        addresses[units[k].byte] = units[k].address, moved |= ((1u << units[k].width) - 1) << units[k].byte;
    return moved;
}

/* Before a watched vector load or store that both run. */
static void compare_lanes(struct twins *w, uint32_t index)
{
    uint32_t first[VECTOR_BYTES] = {0}, second[VECTOR_BYTES] = {0};
    uint32_t moved = lane_addresses(w->first.cpu, first), also_moved = lane_addresses(w->second.cpu, second);
    compare(w, index, DIFFERS_IN_LANES, moved, also_moved);
    for (unsigned byte = 0; byte < VECTOR_BYTES; byte++)
        if ((moved & also_moved) >> byte & 1) compare(w, index, DIFFERS_IN_VALUE, first[byte], second[byte]);
}

/* Before a slot that only one of them runs: the slot that then takes another time, or 0. */
static uint32_t slot_that_costs(struct cpu *cpu)
{
    bool is_dear = cpu->sites[cpu->state.next].instruction->kind & (IS_LOAD | IS_STORE | IS_VARIABLE_TIME);
    return is_dear ? cpu->state.next : uneven_slot(cpu);
}

static int ending(const struct twins *w)
{
    return w->first.cpu->halt == HALT_RETURN && w->second.cpu->halt == HALT_RETURN ? TWINS_ENDED : TWINS_LOST;
}

int compare_twins(struct twins *w, uint64_t limit)
{
    struct twin *a = &w->first, *b = &w->second;
    struct visit x, y;
    uint32_t priced_it = 0; /* a block is priced once, from the first slot that differs */
    while (a->cpu->state.instructions < limit) {
        if (!approach_noting_cost(a, &x) || !approach_noting_cost(b, &y) || pc_of(a) != pc_of(b)) return ending(w);
        uint32_t dear_slot = 0;
        if (!a->cpu->state.it) {
            priced_it = 0;
        } else if (cpu_will_execute(a->cpu) != cpu_will_execute(b->cpu) && priced_it != a->it) {
            dear_slot = slot_that_costs(a->cpu);
            priced_it = dear_slot == a->cpu->state.next ? 0 : a->it;
        }
        uint32_t next = a->cpu->state.next;
        if ((a->sites[next].flags & TWIN_WATCHED) && (a->cpu->sites[next].instruction->kind & IS_VECTOR) &&
            cpu_will_execute(a->cpu) && cpu_will_execute(b->cpu))
            compare_lanes(w, next);
        if (!execute(a, &x) || !execute(b, &y)) return TWINS_LOST;
        bool has_parted = x.next_pc != y.next_pc;
        if (w->heeds_disclosures &&
            (a->disclosed != b->disclosed || (has_parted && excused(w, x.index)) ||
             (x.is_slot && (has_parted || x.executes != y.executes) && excused(w, a->it))))
            return TWINS_DISCLOSED;
        compare(w, x.start, DIFFERS_IN_COST, x.cost_before, y.cost_before);
        if (dear_slot) compare(w, dear_slot, DIFFERS_IN_COST, x.executes, y.executes);
        compare(w, x.index, DIFFERS_IN_CONDITION, x.executes, y.executes);
        if (x.executes && y.executes) {
            compare(w, x.index, DIFFERS_IN_VALUE, x.value, y.value);
            compare(w, x.index, DIFFERS_IN_COST, x.cost, y.cost);
        }
        compare(w, x.index, DIFFERS_IN_WAY, x.next_pc, y.next_pc);
        if (has_parted && !rejoin(w, &x)) return ending(w);
    }
    return TWINS_GO_ON;
}
