/* Tells a run that will never end from one that may. */
#pragma once
#include "common.inc"
#include "faults.h"

enum { LONGEST_IDLE_LOOP = 16 };

bool is_idling(struct cpu *cpu, uint64_t limit)
{
    const struct cpu_state before = cpu->state;
    for (int i = 0; i < LONGEST_IDLE_LOOP && !cpu->halt && cpu->state.instructions < limit; i++) {
        const struct instruction *next = cpu->sites[cpu->state.next].instruction;
        uint32_t requests = cpu->state.requests;
        if (!next || (next->kind & IS_STORE)) return false;
        cpu_run(cpu, cpu->state.instructions + 1);
        if (cpu->halt || (cpu->state.requests != requests && next->op.code != OP_SLEEP)) return false;
        if (cpu->state.next == before.next && cpu->state.it == before.it && !memcmp(cpu->state.r, before.r, sizeof before.r))
            return true;
    }
    return false;
}

static bool is_decrement(const struct op *op)
{
    return op->code == OP_SUB + 1 && op->d == op->n && op->m == CPU_ONES && op->imm == 1;
}

/* Whether all but the raw flags, which a decrement leaves its result in, is alike. */
static bool is_alike(const struct cpu_state *left, const struct cpu_state *right)
{
    return left->next == right->next && left->it == right->it && cpu_apsr(left) == cpu_apsr(right) &&
           !memcmp(left->r, right->r, CPU_N * sizeof *left->r) &&
           !memcmp(&left->r[CPU_FPSCR], &right->r[CPU_FPSCR], (CPU_REGISTERS - CPU_FPSCR) * sizeof *left->r);
}

/* Runs a few instructions. If they are a loop that only counts down, as a driver's timeout does, this
 * passes over the rounds that must go the same way, as far as `limit`. */
static void pass_countdown(struct injector *injector, uint64_t limit)
{
    struct cpu *cpu = injector->cpu;
    struct cpu_state *state = &cpu->state, before = *state;
    uint64_t others = 0, counter_set = 0;
    for (int i = 0; !i || state->next != before.next; i++) {
        const struct instruction *next = cpu->sites[state->next].instruction;
        uint32_t requests = state->requests, steady_answers = injector->steady_answers;
        if (i == LONGEST_IDLE_LOOP || state->instructions >= limit || !next || (next->kind & IS_STORE)) return;
        if (!counter_set && is_decrement(&next->op)) counter_set = (uint64_t)1 << next->op.d;
        else others |= next->reads | next->writes;
        cpu_run(cpu, state->instructions + 1);
        if (cpu->halt || state->requests - requests != injector->steady_answers - steady_answers) return;
    }
    if (!counter_set || (others & counter_set)) return;
    int counter = __builtin_ctzll(counter_set);
    before.r[counter]--;
    if (!is_alike(state, &before) || (int32_t)state->r[counter] < 1 || state->r[counter] == INT32_MAX) return;
    uint64_t length = state->instructions - before.instructions, rounds = (limit - state->instructions) / length;
    if (rounds >= state->r[counter]) rounds = state->r[counter] - 1;
    state->r[counter] -= (uint32_t)rounds;
    state->instructions += rounds * length;
    state->requests += (uint32_t)rounds * (state->requests - before.requests);
}

static int run_to_end(struct injector *injector, uint64_t bound)
{
    struct cpu *cpu = injector->cpu;
    for (uint64_t stretch = 256; !cpu->halt && cpu->state.instructions < bound; stretch += stretch / 2) {
        uint64_t stop = cpu->state.instructions + stretch;
        cpu_run(cpu, stop < bound ? stop : bound);
        if (is_idling(cpu, bound)) return HALT_HANG;
        if (!cpu->halt && !cpu->observers) pass_countdown(injector, bound);
    }
    return cpu->halt ? cpu->halt : HALT_HANG;
}

static bool is_in_clean_code(const struct injector *injector)
{
    uint32_t pc = cpu_read(injector->cpu, REG_PC), low = 0, high = injector->reached_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (injector->reached[middle] < pc) low = middle + 1;
        else high = middle;
    }
    return low < injector->reached_count && injector->reached[low] == pc;
}

/* As Stepper.finish does. */
static int wait_for_end(struct injector *injector, const struct fault *fault)
{
    struct cpu *cpu = injector->cpu;
    uint64_t early = (uint64_t)fault->slot + fault->gap + injector->pair_patience;
    if (fault->gap && early < injector->hang_bound) {
        int ending = run_to_end(injector, early);
        if (ending != HALT_HANG || cpu->state.instructions < early || is_in_clean_code(injector)) return ending;
    }
    return run_to_end(injector, injector->hang_bound);
}
