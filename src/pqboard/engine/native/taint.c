#include "taint.h"
#include "it_costs.inc"

#define ALL 0xffffffffu
#define MAX_WRITES 40 /* VLDM of every register, and its base */

static const struct taint CLEAN;

static inline void add(struct taint *to, uint32_t bits, uint32_t labels)
{
    to->bits |= bits;
    to->labels |= bits ? labels : 0;
}

static inline uint32_t rotate_left(uint32_t bits, unsigned amount)
{
    return bits << (amount & 31) | bits >> (-amount & 31);
}

static inline struct taint load(const struct tracker *t, uint32_t address, unsigned size)
{
    struct taint found = CLEAN;
    for (unsigned k = 0; k < size; k++, address++) {
        const struct shadow_page *page = t->memory[address / SHADOW_PAGE];
        if (!page) continue;
        found.bits |= (uint32_t)page->bits[address % SHADOW_PAGE] << 8 * k;
        found.labels |= page->labels[address % SHADOW_PAGE];
    }
    return found;
}

static inline void store_byte(struct tracker *t, uint32_t address, uint8_t bits, uint32_t labels)
{
    if (bits && !t->memory[address / SHADOW_PAGE]) t->add_page(address);
    struct shadow_page *page = t->memory[address / SHADOW_PAGE];
    if (!page) return;
    page->bits[address % SHADOW_PAGE] = bits;
    page->labels[address % SHADOW_PAGE] = bits ? labels : 0;
}

void set_labels(struct tracker *t, uint32_t address, uint32_t count, uint32_t labels)
{
    for (uint64_t at = address, end = at + count; at < end; at++) {
        if (labels || t->memory[(uint32_t)at / SHADOW_PAGE]) store_byte(t, at, labels ? 0xff : 0, labels);
        else at |= SHADOW_PAGE - 1; /* this page is public already */
    }
}

void add_labels(struct tracker *t, uint32_t address, uint32_t count, uint32_t labels)
{
    for (; labels && count--; address++) store_byte(t, address, 0xff, labels | load(t, address, 1).labels);
}

uint32_t get_labels(const struct tracker *t, uint32_t address, uint32_t count)
{
    uint32_t labels = 0;
    while (count--) labels |= load(t, address++, 1).labels;
    return labels;
}

static inline struct site *site_at(struct tracker *t, uint32_t pc)
{
    struct site **page = &t->sites[pc / SHADOW_PAGE];
    size_t index = pc % SHADOW_PAGE / 2;
    if (!*page || !(*page)[index].steps) t->add_site(pc);
    return *page && (*page)[index].steps ? &(*page)[index] : NULL;
}

static void report(struct tracker *t, uint32_t pc, unsigned leak, uint32_t labels)
{
    struct site *site = site_at(t, pc);
    if (!t->measuring || !site || !(labels & ~site->reported[leak])) return;
    site->reported[leak] |= labels;
    t->report(pc, leak, labels);
}

/* Whether the target declares the outcome of the branch or IT block at `pc` public. */
static bool excused(struct tracker *t, uint32_t pc)
{
    struct site *site = site_at(t, pc);
    if (!site) return false;
    if (!(site->state & SITE_ASKED)) site->state |= SITE_ASKED | (t->is_excused(pc) ? SITE_EXCUSED : 0);
    if (!(site->state & SITE_EXCUSED)) return false;
    site->excused += t->measuring;
    return true;
}

static inline uint32_t fill_lanes(uint32_t bits, unsigned width)
{
    uint32_t filled = 0;
    for (uint32_t lane = (1u << width) - 1; lane; lane <<= width) filled |= bits & lane ? lane : 0;
    return filled;
}

static uint32_t shifted(uint32_t bits, unsigned how, unsigned amount)
{
    if (how == SHIFT_ROR) return rotate_left(bits, -amount);
    if (how == SHIFT_ASR) return (uint32_t)((int32_t)bits >> (amount < 32 ? amount : 31));
    return amount >= 32 ? 0 : how == SHIFT_LSL ? bits << amount : bits >> amount;
}

/* `condition` has the labels of a secret IT condition. Then the instruction may or may not run, so all that
 * it would write depends on the condition, and on what was there before. */
static inline void run_steps(struct machine *m, struct tracker *t, uint32_t pc, const struct instruction *i,
                             const struct step *s, uint32_t condition)
{
    struct { unsigned slot; struct taint taint; } writes[MAX_WRITES];
    struct taint sum = CLEAN, *slots = t->slots;
    unsigned count = 0;
    uint32_t address = 0;
    for (; s->op != STEP_END; s++) {
        const struct taint from = slots[s->slot];
        switch (s->op) {
        case STEP_COPY:
            add(&sum, rotate_left(from.bits, s->amount) & s->mask, from.labels);
            continue;
        case STEP_SPREAD:
            add(&sum, from.bits & s->value ? s->mask : 0, from.labels);
            continue;
        case STEP_CARRY:
            sum.bits |= -sum.bits;
            continue;
        case STEP_LANES:
            sum.bits = fill_lanes(sum.bits, s->amount);
            continue;
        case STEP_SHIFT:
            if (from.bits & 0xff) add(&sum, ALL, from.labels);
            else if (sum.bits) sum.bits = shifted(sum.bits, s->amount, read_register(m, s->slot) & 0xff);
            if (!sum.bits) sum = CLEAN;
            continue;
        case STEP_BASE:
            address = s->value + (s->slot == REG_PC ? (pc + 4) & ~3u : read_register(m, s->slot));
            continue;
        case STEP_INDEX:
            address += read_register(m, s->slot) << s->amount;
            continue;
        case STEP_LOAD: {
            struct taint found = load(t, address + s->value, s->amount);
            add(&sum, found.bits, found.labels);
            continue;
        }
        case STEP_KEEP:
            slots[s->slot] = sum;
            break;
        case STEP_WRITE_FLAG:
            if (m->core.in_it && (i->kind & QUIET_IN_IT)) break;
            /* fall through */
        case STEP_WRITE:
            if (condition) add(&sum, ALL, condition | from.labels);
            writes[count].slot = s->slot;
            writes[count++].taint = sum;
            break;
        case STEP_STORE: {
            uint32_t at = address + s->value;
            if (condition) add(&sum, ALL, condition | load(t, at, s->amount).labels);
            if (at - t->mailbox_start < t->mailbox_size) report(t, pc, LEAK_COMMAND, sum.labels);
            else for (unsigned k = 0; k < s->amount; k++) store_byte(t, at + k, sum.bits >> 8 * k, sum.labels);
            break;
        }
        case STEP_LEAK:
            /* Running a division is slower than skipping it, even where the cycle model has no price for it. */
            if (s->amount == LEAK_DIVISION) report(t, pc, LEAK_CONDITIONAL, condition);
            if (sum.bits && !(s->amount == LEAK_BRANCH && excused(t, pc))) report(t, pc, s->amount, sum.labels);
            break;
        }
        t->labels_read |= sum.labels;
        sum = CLEAN;
    }
    for (unsigned k = 0; k < count; k++) slots[writes[k].slot] = writes[k].taint;
}

static uint32_t condition_labels(const struct tracker *t, unsigned condition)
{
    enum { N = 1, Z = 2, C = 4, V = 8 };
    static const uint8_t FLAGS[8] = {Z, C, N, V, C | Z, N | V, N | Z | V, 0};
    uint32_t labels = 0;
    for (unsigned k = 0; k < 4; k++) labels |= FLAGS[condition / 2] >> k & 1 ? t->slots[SLOT_N + k].labels : 0;
    return labels;
}

/* Reports what a secret condition gives away in this slot. Returns its labels: 0 if it is public. */
static uint32_t enter_slot(struct machine *m, struct tracker *t, uint32_t pc, const struct instruction *i)
{
    unsigned it_state = t->it_state;
    t->it_state = next_it_state(it_state);
    uint32_t labels = condition_labels(t, it_state >> 4);
    t->labels_read |= labels;
    if (!labels || excused(t, t->it_pc)) return 0;
    if (i->kind & IS_BRANCH) report(t, pc, LEAK_BRANCH, labels);
    else if (i->kind & (IS_LOAD | IS_STORE)) report(t, pc, LEAK_ACCESS, labels);
    uint32_t culprit;
    if (!t->it_is_priced && cost_varies(m, &t->before_slot, pc, it_state, &culprit))
        report(t, culprit, LEAK_CONDITIONAL, labels);
    t->it_is_priced = true;
    return labels;
}

/* Only at the next instruction is it known where a branch went. */
static inline void land(struct machine *m, struct tracker *t, uint32_t pc)
{
    if (t->measuring) t->branch->state |= pc == t->after_branch ? SITE_FELL_THROUGH : SITE_JUMPED;
    /* A tail call ends when its caller does. Half the frames are kept for real calls, since these may loop. */
    if (t->branch->is_tail_call && pc != t->after_branch && t->depth < MAX_FRAMES / 2) {
        struct frame caller = t->depth ? t->frames[t->depth - 1] : (struct frame){0, 1, ALL};
        t->frames[t->depth++] = (struct frame){t->branch_pc, caller.return_address, caller.sp};
    }
    t->branch = NULL;
    while (t->depth && pc == t->frames[t->depth - 1].return_address &&
           read_register(m, REG_SP) >= t->frames[t->depth - 1].sp)
        t->depth--;
}

static void push_frame(struct machine *m, struct tracker *t, uint32_t pc, uint32_t return_address)
{
    uint32_t sp = read_register(m, REG_SP);
    while (t->depth && t->frames[t->depth - 1].sp < sp) t->depth--; /* left without a return, as by longjmp */
    if (t->depth < MAX_FRAMES) t->frames[t->depth++] = (struct frame){pc, return_address, sp};
}

void follow_secrets(struct machine *m, uint32_t pc, const struct instruction *i, bool executed)
{
    struct tracker *t = m->observer_data;
    if (t->branch) land(m, t, pc);
    struct site *site = site_at(t, pc);
    if (!site) return; /* Python raised, and has stopped the run */
    uint32_t condition = m->core.in_it ? enter_slot(m, t, pc, i) : 0;
    /* Past a secret branch, which is a finding, only the path taken is followed. */
    if (i->kind & IS_BRANCH) condition = 0;
    if (executed || condition) run_steps(m, t, pc, i, site->steps, condition);
    if (t->measuring) site->state |= (executed || condition ? SITE_RAN : 0) | (m->core.in_it ? SITE_SLOT : 0);
    if (i->kind & IS_BRANCH) {
        t->branch = site;
        t->branch_pc = pc;
        t->after_branch = pc + i->size;
        if (executed && (i->kind & IS_CALL)) push_frame(m, t, pc, pc + i->size);
    } else if (i->kind & IS_IT) {
        t->it_pc = pc;
        t->it_state = site->it_state;
        t->it_is_priced = false;
    }
    if (m->core.it_slots) t->before_slot = m->core;
}
