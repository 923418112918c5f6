/* The trial loop: branch off the clean run, inject, and run until the outcome is certain. */
#include "faults.h"
#include "faults_calls.inc"
#include "faults_hangs.inc"
#include "faults_leaps.inc"
#include "faults_recording.inc"
#include "vector.inc"

#define FLAG_BITS 0xf0000000u
#define DATA_REGISTERS ((((uint64_t)1 << REG_APSR) - 1) & ~(uint64_t)(1 << REG_PC))
#define STUB_REGISTERS (15 | 3 << REG_S0) /* what one may read, or put its result in */

static inline bool is_stub(const struct cpu *cpu) { return cpu->ops[cpu->state.next].code == OP_WATCHED; }

/* A faulted word is its true value, masked by `keep`, xor this. */
static uint32_t spoiling(const struct fault *fault, uint64_t seed, uint32_t word)
{
    return fault->is_random ? (uint32_t)mixed(seed, (uint64_t)fault->slot << 8 | word) : fault->invert;
}

bool inject(struct cpu *cpu, const struct fault *fault, uint64_t seed)
{
    if (is_stub(cpu) || (fault->skips < 2 && !cpu_will_execute(cpu))) return false;
    if (fault->skips) {
        for (uint32_t i = 0; i < fault->skips && !cpu->halt && !is_stub(cpu); i++) cpu_skip(cpu);
        return true;
    }
    uint32_t values[32], keep = fault->keep;
    for (uint32_t i = 0; i < 32 && fault->stores >> i; i++) values[i] = spoiling(fault, seed, i);
    cpu->spoiled_stores = fault->stores, cpu->spoiled_values = values, cpu->spoiled_keep = keep;
    cpu_run(cpu, cpu->state.instructions + 1);
    cpu->spoiled_stores = 0, cpu->spoiled_values = NULL;
    for (uint64_t set = fault->registers; set; set &= set - 1) {
        uint32_t reg = (uint32_t)__builtin_ctzll(set), old = cpu_read(cpu, reg);
        uint32_t value = (old & keep) ^ spoiling(fault, seed, 32 + reg);
        uint32_t mask = reg == REG_VPR ? VPR_P0 : reg >= REG_APSR ? FLAG_BITS : ~0u;
        cpu_write(cpu, reg, (old & ~mask) | (value & mask & (reg == REG_SP ? ~3u : ~0u)));
    }
    return true;
}

void widen_hot_range(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count, bool is_store)
{
    (void)is_store;
    struct injector *injector = cpu->context;
    if (area->writable) widen_to_pages(&injector->area_uses[area - cpu->areas].hot, offset, count);
}

static inline void note_use(const struct injector *injector, int16_t *use, bool is_write)
{
    if (*use == USE_NEVER) *use = (int16_t)(injector->stretch * USE_STRETCH + is_write * USE_WRITES);
}

void note_first_use(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count, bool is_store)
{
    struct injector *injector = cpu->context;
    const struct area_use *use = &injector->area_uses[area - cpu->areas];
    if (!area->writable) return;
    int16_t *uses = injector->uses + (size_t)injector->stretch * injector->image_size + use->image_offset;
    for (uint32_t i = 0; i < count; i++) note_use(injector, &uses[offset - use->hot.start + i], is_store);
}

/* Of the next instruction. One that may keep a part of the GE flags is taken to read them. */
static void note_register_uses(struct injector *injector, int16_t *uses)
{
    const struct cpu *cpu = injector->cpu;
    const struct instruction *next = cpu->sites[cpu->state.next].instruction;
    uint64_t reads = next->reads | (is_stub(cpu) ? STUB_REGISTERS : 0);
    for (uint64_t set = (reads | next->writes) & DATA_REGISTERS; set; set &= set - 1)
        note_use(injector, &uses[__builtin_ctzll(set)], !(reads & set & -set));
    switch (next->op.code) {
    case OP_UADD8: case OP_USUB8: case OP_UADD16: case OP_USUB16: case OP_SADD16: case OP_SSUB16:
        note_use(injector, &uses[TRACKED_GE], true);
        break;
    case OP_LANES: case OP_SEL: case OP_MRS: case OP_MSR: case OP_CLEAR:
        note_use(injector, &uses[TRACKED_GE], false);
        break;
    default:
        break;
    }
}

static void save(const struct injector *injector, struct cpu_state *state, uint8_t *image)
{
    const struct cpu *cpu = injector->cpu;
    *state = cpu->state;
    for (size_t k = 0; k < cpu->area_count; k++) {
        const struct area_use *use = &injector->area_uses[k];
        memcpy(image + use->image_offset, cpu->areas[k].data + use->hot.start, hot_bytes(use));
    }
}

/* Between trials, an area's written range is its hot range. So a wider one shows a store outside. */
static void restore(struct injector *injector, const struct cpu_state *state, const uint8_t *image)
{
    struct cpu *cpu = injector->cpu;
    cpu->state = *state;
    cpu->halt = HALT_NONE;
    injector->lag = 0;
    injector->is_live = injector->is_polling = injector->input_differs = false;
    for (size_t k = 0; k < cpu->area_count; k++) {
        struct area *area = &cpu->areas[k];
        const struct area_use *use = &injector->area_uses[k];
        if (!area->writable) continue;
        if (area->written.start != use->hot.start || area->written.end != use->hot.end) {
            cpu_restore(cpu, area, use->at_entry.start, use->at_entry.end, use->saved_at_entry);
            area->written = use->hot;
            cpu_forget_stores(cpu);
        }
        if (!hot_bytes(use)) continue;
        memcpy(area->data + use->hot.start, image + use->image_offset, hot_bytes(use));
        if (area->op_index) cpu_review_code(cpu, area, use->hot.start, hot_bytes(use));
    }
}

void injector_checkpoint(struct injector *injector)
{
    struct cpu *cpu = injector->cpu;
    for (size_t k = 0; k < injector->checkpoint_count; k++) {
        struct checkpoint *point = &injector->checkpoints[k];
        save(injector, &point->state, injector->images + k * injector->image_size);
        injector->stretch = (uint32_t)k;
        for (uint32_t i = 0; i < injector->spacing && !cpu->halt; i++) {
            if (cpu_will_execute(cpu)) note_register_uses(injector, point->uses);
            cpu_run(cpu, cpu->state.instructions + 1);
        }
        if (cpu->state.requests != point->state.requests) note_use(injector, &point->next_request, false);
    }
    injector->stretch = injector->checkpoint_count; /* for what the caller reads */
}

/* Whether the fault has left the machine just as the clean run's own instructions do. */
static bool is_unchanged(const struct injector *injector)
{
    const struct cpu *cpu = injector->cpu;
    const struct cpu_state *ours = &cpu->state, *clean = &injector->after;
    if (ours->next != clean->next || memcmp(ours->r, clean->r, CPU_N * sizeof *ours->r)) return false;
    if (ours->it != clean->it || ours->requests != clean->requests || cpu_apsr(ours) != cpu_apsr(clean)) return false;
    if (memcmp(&ours->r[CPU_FPSCR], &clean->r[CPU_FPSCR], (CPU_REGISTERS - CPU_FPSCR) * sizeof *ours->r)) return false;
    if (ours->instructions != clean->instructions || injector->is_live || injector->input_differs) return false;
    if (cpu->halt > HALT_RETURN || has_stored_outside(injector)) return false;
    for (size_t k = 0; k < cpu->area_count; k++) {
        const struct area_use *use = &injector->area_uses[k];
        if (memcmp(cpu->areas[k].data + use->hot.start, injector->after_image + use->image_offset, hot_bytes(use)))
            return false;
    }
    return true;
}

static int run_faulted(struct injector *injector, const struct fault *fault, struct trial *trial)
{
    struct cpu *cpu = injector->cpu;
    bool has_struck = inject(cpu, fault, injector->seed);
    if (fault->gap) {
        cpu_run(cpu, (uint64_t)fault->slot + fault->gap);
        if (cpu->halt) return cpu->halt;
        inject(cpu, fault, injector->seed);
    } else if (!has_struck || is_unchanged(injector)) {
        return trial->is_unchanged = true, HALT_REJOINED;
    }
    int ending = follow_clean_run(injector);
    return ending ? ending : wait_for_end(injector, fault);
}

static void move_cursor(struct injector *injector, uint32_t slot)
{
    size_t k = slot / injector->spacing;
    struct cpu_state *cursor = &injector->cursor;
    if (cursor->next && cursor->instructions <= slot && cursor->instructions >= k * injector->spacing)
        restore(injector, cursor, injector->cursor_image);
    else
        restore(injector, &injector->checkpoints[k].state, injector->images + k * injector->image_size);
    cpu_run(injector->cpu, slot);
    if (!cursor->next || cursor->instructions != slot) save(injector, cursor, injector->cursor_image);
}

static void look_ahead(struct injector *injector, const struct fault *fault)
{
    uint64_t end = (uint64_t)fault->slot + (fault->skips ? fault->skips : 1);
    if (fault->gap || injector->after.instructions == end) return;
    move_cursor(injector, fault->slot);
    cpu_run(injector->cpu, end);
    save(injector, &injector->after, injector->after_image);
}

/* With the recording if that will do, and otherwise again with the devices. */
static int run_trial(struct injector *injector, const struct fault *fault, struct trial *trial, bool watches_calls)
{
    struct cpu *cpu = injector->cpu;
    int ending = HALT_OFF_RECORD;
    for (int attempt = 0; attempt < 2 && ending == HALT_OFF_RECORD; attempt++) {
        move_cursor(injector, fault->slot);
        if (cpu->halt) return cpu->halt;
        injector->stays_live = attempt;
        if (attempt) injector->is_live = true, injector->serve(REQUEST_RESUME, 0, injector->cursor.requests);
        if (watches_calls) restart_call_watch(injector->calls, cpu_read(cpu, REG_PC));
        cpu->observers = watches_calls ? &injector->calls->observer : NULL;
        ending = run_faulted(injector, fault, trial);
        cpu->observers = NULL;
    }
    return ending;
}

/* Watching calls is slow, so it is left to the trials that reach a new function and never end. */
static int run_past_new_function(struct injector *injector, const struct fault *fault, struct trial *trial)
{
    stop_at_new_functions(injector, false);
    int ending = run_trial(injector, fault, trial, false);
    if (HALT_CRASH <= ending && ending <= HALT_HANG) {
        ending = run_trial(injector, fault, trial, true);
        trial->entered = injector->calls->entered, trial->fault_address = injector->cpu->fault_address;
    }
    stop_at_new_functions(injector, true);
    return ending;
}

static void fill_row(const struct injector *injector, uint8_t *row)
{
    const struct cpu *cpu = injector->cpu;
    struct answer answer = {.pc = cpu_read(cpu, REG_PC)};
    if (answer.pc == cpu->return_point) answer.returned = cpu->state.r[0];
    for (uint32_t k = 0, found = 0; k < injector->variable_count && found < MOST_VARIABLES; k++) {
        const struct variable *each = &injector->variables[k];
        const struct area *area = &cpu->areas[each->area];
        if (each->offset >= area->written.end || each->offset + each->size <= area->written.start) continue;
        if (memcmp(area->data + each->offset, each->final, each->size)) answer.variables[found++] = k + 1;
    }
    memcpy(row, &answer, sizeof answer), row += sizeof answer;
    for (uint32_t k = 0; k < injector->output_count; k++)
        memcpy(row, injector->outputs[k].data, injector->outputs[k].size), row += injector->outputs[k].size;
}

void injector_try(struct injector *injector, const struct fault *faults, size_t count, struct trial *trials,
                  uint8_t *rows)
{
    stop_at_new_functions(injector, true);
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = &trials[i];
        look_ahead(injector, &faults[i]);
        int ending = injector->cpu->halt == HALT_STOPPED ? HALT_STOPPED : run_trial(injector, &faults[i], trial, false);
        if (ending == HALT_RETURN && is_at_new_function(injector))
            ending = run_past_new_function(injector, &faults[i], trial);
        trial->halt = (uint32_t)ending;
        if (ending == HALT_STOPPED) break; /* Python raised */
        if (ending == HALT_RETURN) fill_row(injector, rows + i * injector->output_size);
    }
    stop_at_new_functions(injector, false);
}
