/* The trial loop: branch off the clean run, inject, and run until the outcome is certain. */
#include "faults.h"
#include "faults_tape.inc"

#define FLAG_BITS 0xf0000000u
#define EACH_AREA(area) \
    for (struct area *area = rig->cpu.areas; area < rig->cpu.areas + rig->cpu.area_count; area++)
#define HOT_BYTES(area) (area->hot_end - area->hot_start)

uint32_t fault_value(uint64_t seed, uint32_t slot, uint32_t word)
{
    uint64_t x = seed + ((uint64_t)slot << 8 | word) * 0x9e3779b97f4a7c15; /* SplitMix64 */
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (uint32_t)(x ^ x >> 31);
}

static void save(const struct rig *rig, struct cpu_state *state, uint8_t *image)
{
    *state = rig->cpu.state;
    EACH_AREA(area) memcpy(image + area->image_offset, area->data + area->hot_start, HOT_BYTES(area));
}

static void restore(struct rig *rig, const struct cpu_state *state, const uint8_t *image)
{
    rig->cpu.state = *state;
    rig->cpu.halt = HALT_NONE;
    rig->is_live = rig->is_polling = rig->message_differs = false;
    EACH_AREA(area) {
        uint32_t wild = area->wild_start;
        if (area->wild_end > wild) memcpy(area->data + wild, area->pristine + wild, area->wild_end - wild);
        area->wild_start = area->wild_end = 0;
        if (HOT_BYTES(area)) memcpy(area->data + area->hot_start, image + area->image_offset, HOT_BYTES(area));
    }
}

void rig_survey(struct rig *rig, uint32_t *path, uint64_t capacity)
{
    struct cpu *cpu = &rig->cpu;
    cpu->request = on_request;
    rig->is_live = true;
    for (uint64_t slot = 0; !cpu->halt && slot < capacity; slot++) {
        path[slot] = cpu->program->facts[cpu->state.next].pc | !cpu_will_execute(cpu);
        rig->is_polling = false; /* the tape needs every request */
        cpu_run(cpu, slot + 1);
    }
    rig->is_live = false;
}

void rig_record(struct rig *rig)
{
    struct cpu *cpu = &rig->cpu;
    for (size_t k = 0; k < rig->checkpoint_count; k++) {
        struct checkpoint *point = &rig->checkpoints[k];
        save(rig, &point->state, rig->images + k * rig->image_size);
        cpu->uses = rig->uses + k * rig->image_size;
        for (uint32_t i = 0; i < rig->spacing && !cpu->halt; i++) {
            const struct op_facts *facts = &cpu->program->facts[cpu->state.next];
            if (cpu_will_execute(cpu)) {
                point->read_first |= facts->reads & ~point->written;
                point->written |= facts->writes;
            }
            cpu_run(cpu, cpu->state.slots + 1);
        }
    }
    cpu->uses = NULL;
}

static bool differs_where_live(const uint8_t *left, const uint8_t *right, const uint8_t *live, uint32_t count)
{
    for (uint32_t start = 0; start < count; start += 256) { /* hot ranges come in these blocks */
        uint8_t difference = 0;
        for (uint32_t i = 0; i < 256; i++) difference |= (left[start + i] ^ right[start + i]) & live[start + i];
        if (difference) return true;
    }
    return false;
}

/* Whether all that the clean run will yet read, from checkpoint k on, is as it was there. */
static bool has_rejoined(const struct rig *rig, size_t k)
{
    const struct checkpoint *point = &rig->checkpoints[k];
    const struct cpu_state *ours = &rig->cpu.state, *clean = &point->state;
    if (ours->next != clean->next || ours->it != clean->it || ours->event != clean->event) return false;
    if (rig->is_live || rig->message_differs || cpu_apsr(ours) != cpu_apsr(clean)) return false;
    for (uint64_t live = point->live; live; live &= live - 1)
        if (ours->r[__builtin_ctzll(live)] != clean->r[__builtin_ctzll(live)]) return false;
    const uint8_t *image = rig->images + k * rig->image_size, *live = rig->uses + k * rig->image_size;
    EACH_AREA(area) {
        uint32_t at = area->image_offset;
        if (differs_where_live(area->data + area->hot_start, image + at, live + at, HOT_BYTES(area)))
            return false;
    }
    return true;
}

/* False if the fault can have no effect. */
static bool inject(struct rig *rig, const struct fault *fault)
{
    struct cpu *cpu = &rig->cpu;
    if (!cpu_will_execute(cpu) || cpu->program->ops[cpu->state.next].code == OP_STUB) return false;
    if (fault->model == FAULT_SKIP) return cpu_skip(cpu), true;
    uint32_t values[32], keep = fault->model == FAULT_RANDOM ? ~0u : 0, window_size = cpu->window_size;
    for (uint32_t i = 0; i < 32 && fault->stores >> i; i++)
        values[i] = fault_value(rig->seed, fault->slot, i) & keep;
    cpu->spoiled_stores = fault->stores, cpu->spoiled_values = values, cpu->window_size = 0;
    cpu_run(cpu, cpu->state.slots + 1);
    cpu->spoiled_stores = 0, cpu->window_size = window_size;
    for (uint64_t set = fault->registers; set; set &= set - 1) {
        uint32_t index = __builtin_ctzll(set), value = fault_value(rig->seed, fault->slot, 32 + index) & keep;
        if (index == REG_APSR) cpu_set_apsr(&cpu->state, value, FLAG_BITS);
        else cpu->state.r[index] = index == REG_SP ? value & ~3u : value;
    }
    return true;
}

/* A fault that is not soon gone seldom goes at all, so the looks for a rejoin grow further apart. */
static int run_trial(struct rig *rig, const struct fault *fault)
{
    struct cpu *cpu = &rig->cpu;
    if (!inject(rig, fault)) return HALT_REJOINED;
    for (size_t k = fault->slot / rig->spacing + 1, gap = 1; k < rig->checkpoint_count; k += gap, gap *= 2) {
        cpu_run(cpu, k * rig->spacing);
        if (cpu->halt) return cpu->halt;
        if (has_rejoined(rig, k)) return HALT_REJOINED;
    }
    cpu_run(cpu, rig->hang_bound);
    return cpu->halt ? cpu->halt : HALT_HANG;
}

static void move_cursor(struct rig *rig, uint32_t slot)
{
    size_t k = slot / rig->spacing;
    if (rig->cursor.next && rig->cursor.slots <= slot && rig->cursor.slots >= k * rig->spacing)
        restore(rig, &rig->cursor, rig->cursor_image);
    else
        restore(rig, &rig->checkpoints[k].state, rig->images + k * rig->image_size);
    if (rig->cursor.next && rig->cursor.slots == slot) return;
    cpu_run(&rig->cpu, slot);
    save(rig, &rig->cursor, rig->cursor_image);
}

void rig_try(struct rig *rig, const struct fault *faults, size_t count, uint8_t *halts, uint8_t *rows)
{
    for (size_t i = 0; i < count; i++) {
        const struct fault *fault = &faults[i];
        move_cursor(rig, fault->slot);
        int halt = run_trial(rig, fault);
        if (halt == HALT_OFF_TAPE) {
            restore(rig, &rig->cursor, rig->cursor_image);
            rig->is_live = true;
            rig->serve(REQUEST_RESUME, 0, rig->cursor.event);
            halt = run_trial(rig, fault);
        }
        halts[i] = (uint8_t)halt;
        if (halt != HALT_RETURN) continue;
        uint8_t *row = rows + i * rig->output_size;
        memcpy(row, rig->cpu.state.r, 4), row += 4;
        for (const struct output *out = rig->outputs; out < rig->outputs + rig->output_count; out++)
            memcpy(row, out->data, out->size), row += out->size;
    }
    restore(rig, &rig->checkpoints[0].state, rig->images);
}
