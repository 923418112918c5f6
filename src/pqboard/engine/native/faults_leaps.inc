/* Lets a trial leap over the stretches of the clean run that read nothing which the fault has changed.
 * Such a stretch does just what it did in the clean run, so its result is in the next checkpoint. */
#pragma once
#include "common.inc"
#include "faults.h"

static inline uint32_t hot_bytes(const struct area_use *use) { return use->hot.end - use->hot.start; }

static inline int16_t if_read(int16_t use) { return use & USE_WRITES ? USE_NEVER : use; }

static inline int16_t earlier(int16_t left, int16_t right) { return left < right ? left : right; }

static bool has_stored_outside(const struct injector *injector)
{
    for (size_t k = 0; k < injector->cpu->area_count; k++) {
        const struct area *area = &injector->cpu->areas[k];
        if (area->writable && memcmp(&area->written, &injector->area_uses[k].hot, sizeof area->written)) return true;
    }
    return false;
}

static inline uint32_t *tracked(struct cpu_state *state, size_t index)
{
    return &state->r[index == TRACKED_GE ? CPU_GE : index];
}

/* Whether the trial differs from a checkpoint only in what has its next use noted. */
static bool is_in_step(const struct injector *injector, const struct cpu_state *clean)
{
    const struct cpu_state *ours = &injector->cpu->state;
    if (ours->next != clean->next || ours->it != clean->it || ours->requests != clean->requests) return false;
    if (injector->cpu->has_rewritten_code) return false; /* fetches are not among the uses */
    if (injector->is_live || (cpu_apsr(ours) ^ cpu_apsr(clean)) & ~(uint32_t)GE_BITS) return false;
    return !memcmp(&ours->r[CPU_FPSCR], &clean->r[CPU_FPSCR], (CPU_REGISTERS - CPU_FPSCR) * sizeof *ours->r);
}

static int16_t first_read_in_page(const uint8_t *ours, const uint8_t *clean, const int16_t *uses)
{
    int16_t first = USE_NEVER;
    for (size_t i = 0; i < PAGE_BYTES; i++) first = earlier(first, if_read(uses[i] | (ours[i] == clean[i])));
    return first;
}

/* The clean run's first read, from checkpoint k on, of anything that differs there. The search gives up
 * at a read that is before `soon`. */
static int16_t first_read_of_a_difference(struct injector *injector, size_t k, int soon)
{
    struct cpu *cpu = injector->cpu;
    struct checkpoint *point = &injector->checkpoints[k];
    int16_t first = injector->input_differs ? point->next_request : USE_NEVER;
    for (size_t i = 0; i < TRACKED_COUNT; i++)
        if (*tracked(&cpu->state, i) != *tracked(&point->state, i)) first = earlier(first, if_read(point->uses[i]));
    for (size_t n = 0; n < cpu->area_count; n++) {
        const struct area_use *use = &injector->area_uses[n];
        const uint8_t *ours = cpu->areas[n].data + use->hot.start;
        size_t at = k * injector->image_size + use->image_offset;
        for (size_t page = 0; page < hot_bytes(use) && first >= soon; page += PAGE_BYTES)
            if (memcmp(ours + page, injector->images + at + page, PAGE_BYTES))
                first = earlier(first, first_read_in_page(ours + page, injector->images + at + page, injector->uses + at + page));
    }
    return first;
}

static void leap_in_page(uint8_t *restrict ours, const uint8_t *from, const uint8_t *to, const int16_t *uses, int16_t end)
{
    for (size_t i = 0; i < PAGE_BYTES; i++) {
        uint8_t own = ours[i], clean = to[i];
        ours[i] = ((own != from[i]) & (uses[i] >= end)) ? own : clean;
    }
}

/* From checkpoint k to a later one. Each difference stays, unless the clean run overwrites it on the way. */
static void leap(struct injector *injector, size_t k, size_t to)
{
    struct cpu *cpu = injector->cpu;
    struct checkpoint *point = &injector->checkpoints[k];
    struct cpu_state state = injector->checkpoints[to].state;
    int16_t end = (int16_t)(to * USE_STRETCH);
    for (size_t i = 0; i < TRACKED_COUNT; i++)
        if (*tracked(&cpu->state, i) != *tracked(&point->state, i) && point->uses[i] >= end)
            *tracked(&state, i) = *tracked(&cpu->state, i);
    state.instructions += cpu->state.instructions - point->state.instructions;
    cpu->state = state;
    for (size_t n = 0; n < cpu->area_count; n++) {
        const struct area_use *use = &injector->area_uses[n];
        size_t at = k * injector->image_size + use->image_offset;
        uint8_t *ours = cpu->areas[n].data + use->hot.start;
        const uint8_t *before = injector->images + at, *after = before + (to - k) * injector->image_size;
        for (size_t page = 0; page < hot_bytes(use); page += PAGE_BYTES) {
            if (memcmp(ours + page, before + page, PAGE_BYTES))
                leap_in_page(ours + page, before + page, after + page, injector->uses + at + page, end);
            else
                memcpy(ours + page, after + page, PAGE_BYTES);
        }
        if (hot_bytes(use) && cpu->areas[n].op_index) cpu_review_code(cpu, &cpu->areas[n], use->hot.start, hot_bytes(use));
    }
}

/* Runs and leaps until a halt, or until the clean run can be of no more use, which is HALT_NONE.
 * A look costs about as much as running `stride` stretches, so they grow that far apart, and a little more. */
static int follow_clean_run(struct injector *injector)
{
    struct cpu *cpu = injector->cpu;
    const size_t spacing = injector->spacing, last = injector->checkpoint_count - 1;
    const size_t stride = 1 + injector->image_size / (64 * spacing);
    for (size_t gap = 0;; gap = gap < 2 * stride ? 2 * gap + 1 : gap) {
        int64_t lag = injector->lag;
        size_t k = (size_t)((int64_t)cpu->state.instructions - lag + (int64_t)spacing - 1) / spacing + gap;
        if (k > last || lag > (int64_t)injector->clean_length) return HALT_NONE; /* so late, it may be a hang */
        cpu_run(cpu, (uint64_t)((int64_t)(k * spacing) + lag));
        if (cpu->halt) return cpu->halt;
        if (injector->is_live && injector->stays_live) return HALT_NONE;
        if (!is_in_step(injector, &injector->checkpoints[k].state)) continue;
        int16_t first = first_read_of_a_difference(injector, k, (int)(k + stride) * USE_STRETCH);
        if (first == USE_NEVER && !(injector->variable_count && has_stored_outside(injector))) return HALT_REJOINED;
        size_t to = (size_t)first / USE_STRETCH < last ? (size_t)first / USE_STRETCH : last;
        if (to < k + stride || cpu->observers) continue;
        injector->lag = lag;
        leap(injector, k, to), gap = 0;
    }
}
