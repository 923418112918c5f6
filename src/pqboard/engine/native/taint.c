#include "taint.h"
#include "cpu_private.inc"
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
        if (labels || t->memory[(uint32_t)at / SHADOW_PAGE]) store_byte(t, (uint32_t)at, labels ? 0xff : 0, labels);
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

uint32_t count_labelled(const struct tracker *t, uint32_t address, uint32_t count, uint32_t wanted)
{
    uint32_t found = 0;
    while (count--) found += (load(t, address++, 1).labels & wanted) != 0;
    return found;
}

struct released keep_labels(struct tracker *t, uint32_t address, uint32_t count, uint32_t kept)
{
    struct released released = {0, 0};
    for (uint64_t at = address, end = at + count; at < end; at++) {
        struct taint byte = load(t, (uint32_t)at, 1);
        if (byte.labels & kept) {
            store_byte(t, (uint32_t)at, (uint8_t)byte.bits, byte.labels & kept);
        } else if (byte.labels) {
            store_byte(t, (uint32_t)at, 0, 0);
            released.bytes++;
            released.labels |= byte.labels;
        } else if (!t->memory[(uint32_t)at / SHADOW_PAGE]) {
            at |= SHADOW_PAGE - 1; /* this page is public already */
        }
    }
    return released;
}

/* A routine that leaks for two callers is reported for each. The set is kept at most half full. */
static bool has_new_caller(struct tracker *t, uint32_t index)
{
    uint32_t call = t->depth ? t->frames[t->depth - 1].call : 0;
    if (t->sites[index].caller == call || t->caller_count >> (CALLER_BITS - 1)) return false;
    t->sites[index].caller = call;
    uint64_t key = (uint64_t)index << 32 | call, at = key * 0x9e3779b97f4a7c15u >> (64 - CALLER_BITS);
    for (; t->callers[at]; at = (at + 1) % (1u << CALLER_BITS))
        if (t->callers[at] == key) return false;
    t->callers[at] = key;
    t->caller_count++;
    return true;
}

static void report(const struct cpu *cpu, struct tracker *t, uint32_t index, unsigned leak, uint32_t labels)
{
    uint32_t *reported = &t->sites[index].reported[leak];
    if (leak == LEAK_BRANCH || (leak == LEAK_ADDRESS && cpu->sites[index].instruction->kind & IS_STORE))
        t->steering |= labels;
    if (!t->measuring || !labels || !(has_new_caller(t, index) || (labels & ~*reported))) return;
    *reported |= labels;
    t->report(cpu->sites[index].pc, leak, labels);
}

/* Whether the target declares the outcome of this branch or IT block public. */
static bool excused(const struct cpu *cpu, struct tracker *t, uint32_t index)
{
    struct tainted_site *site = &t->sites[index];
    if (!(site->state & SITE_ASKED))
        site->state |= SITE_ASKED | (t->is_excused(cpu->sites[index].pc) ? SITE_EXCUSED : 0);
    if (!(site->state & SITE_EXCUSED)) return false;
    site->excused += t->measuring;
    return true;
}

__attribute__((always_inline)) static inline void store(const struct cpu *cpu, struct tracker *t, uint32_t address,
                                                        unsigned size, struct taint value)
{
    if (value.bits && cpu_is_device(cpu, address)) report(cpu, t, cpu->state.next, LEAK_COMMAND, value.labels);
    else for (unsigned k = 0; k < size; k++) store_byte(t, address + k, (uint8_t)(value.bits >> 8 * k), value.labels);
}

#include "taint_vectors.inc"

static inline uint32_t taint_lanes(uint32_t bits, unsigned width)
{
    uint32_t filled = 0;
    for (uint32_t lane = ALL >> (32 - width); lane; lane = lane << (width - 1) << 1) filled |= bits & lane ? lane : 0;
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
static inline void run_steps(const struct cpu *cpu, struct tracker *t, const struct site *site,
                             const struct step *s, uint32_t condition)
{
    struct { unsigned slot; struct taint taint; } writes[MAX_WRITES];
    struct taint sum = CLEAN, *slots = t->slots;
    unsigned count = 0;
    const struct instruction *i = site->instruction;
    uint32_t index = cpu->state.next, address = i->access.count ? access_address(cpu, site) : 0;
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
            sum.bits = taint_lanes(sum.bits, s->amount);
            continue;
        case STEP_SHIFT:
            if (from.bits & 0xff) add(&sum, ALL, from.labels);
            else if (sum.bits) sum.bits = shifted(sum.bits, s->amount, cpu->state.r[s->slot] & 0xff);
            if (!sum.bits) sum = CLEAN;
            continue;
        case STEP_LOAD: {
            struct taint found = load(t, address + s->value, s->amount);
            add(&sum, found.bits, found.labels);
            continue;
        }
        case STEP_IF_ZERO:
            add(&sum, cpu->state.r[s->amount] ? 0 : from.bits, from.labels);
            continue;
        case STEP_ACTIVE:
            sum = under_predicate(cpu, t, sum, s->amount, true);
            continue;
        case STEP_INACTIVE: {
            struct taint left = under_predicate(cpu, t, from, s->amount, false);
            add(&sum, left.bits, left.labels);
            continue;
        }
        case STEP_VECTOR_TRANSFER:
            follow_transfer(cpu, t, i, condition);
            continue;
        case STEP_KEEP:
            slots[s->slot] = sum;
            break;
        case STEP_WRITE_FLAG:
            if (cpu->state.it && (i->kind & QUIET_IN_IT)) break;
            /* fall through */
        case STEP_WRITE:
            if (condition) add(&sum, ALL, condition | from.labels);
            writes[count].slot = s->slot;
            writes[count++].taint = sum;
            break;
        case STEP_STORE: {
            uint32_t at = address + s->value;
            if (condition) add(&sum, ALL, condition | load(t, at, s->amount).labels);
            store(cpu, t, at, s->amount, sum);
            break;
        }
        case STEP_LEAK:
            /* Running one of these is slower than skipping it, whatever its operands. */
            if (s->amount == LEAK_DIVISION || s->amount == LEAK_MULTIPLY)
                report(cpu, t, index, LEAK_CONDITIONAL, condition);
            if (sum.bits && !(s->amount == LEAK_BRANCH && excused(cpu, t, index)))
                report(cpu, t, index, s->amount, sum.labels);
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
static uint32_t enter_slot(struct cpu *cpu, struct tracker *t, const struct instruction *i)
{
    uint32_t labels = condition_labels(t, cpu->state.it >> 4), index = cpu->state.next;
    t->labels_read |= labels;
    if (!labels || excused(cpu, t, t->it)) return 0;
    if (i->kind & IS_BRANCH) report(cpu, t, index, LEAK_BRANCH, labels);
    else if (i->kind & (IS_LOAD | IS_STORE)) report(cpu, t, index, LEAK_ACCESS, labels);
    uint32_t culprit = t->it_is_priced ? 0 : uneven_slot(cpu);
    if (culprit) report(cpu, t, culprit, LEAK_CONDITIONAL, labels);
    t->it_is_priced = true;
    return labels;
}

/* Only at the next instruction is it known where a branch went. */
static inline void land(const struct cpu *cpu, struct tracker *t, uint32_t pc)
{
    const struct site *from = &cpu->sites[t->branch];
    struct tainted_site *branch = &t->sites[t->branch];
    bool jumped = pc != from->pc + from->instruction->size;
    if (t->measuring) branch->state |= jumped ? SITE_JUMPED : SITE_FELL_THROUGH;
    /* A tail call ends when its caller does. Half the frames are kept for real calls, since these may loop. */
    if (branch->is_tail_call && jumped && t->depth < MAX_FRAMES / 2) {
        struct frame caller = t->depth ? t->frames[t->depth - 1] : (struct frame){0, 1, ALL};
        t->frames[t->depth++] = (struct frame){from->pc, caller.return_address, caller.sp};
    }
    t->branch = 0;
    while (t->depth && pc == t->frames[t->depth - 1].return_address &&
           cpu->state.r[REG_SP] >= t->frames[t->depth - 1].sp)
        t->depth--;
}

static void push_frame(struct tracker *t, const struct site *call, uint32_t sp)
{
    while (t->depth && t->frames[t->depth - 1].sp < sp) t->depth--; /* left without a return, as by longjmp */
    if (t->depth < MAX_FRAMES) t->frames[t->depth++] = (struct frame){call->pc, call->pc + call->instruction->size, sp};
}

void follow_secrets(struct observer *self, struct cpu *cpu, const struct site *site, bool executes)
{
    struct tracker *t = (struct tracker *)self;
    const struct instruction *i = site->instruction;
    uint32_t index = cpu->state.next;
    struct tainted_site *known = &t->sites[index];
    if (t->branch) land(cpu, t, site->pc);
    if (!known->steps) t->add_sites(index);
    if (!known->steps) return; /* Python raised, and has stopped the run */
    uint32_t condition = cpu->state.it ? enter_slot(cpu, t, i) : 0;
    /* Past a secret branch, which is a finding, only the path taken is followed. */
    if (i->kind & IS_BRANCH) condition = 0;
    if (executes || condition) run_steps(cpu, t, site, known->steps, condition);
    if (t->measuring) known->state |= (executes || condition ? SITE_RAN : 0) | (cpu->state.it ? SITE_SLOT : 0);
    if (i->kind & IS_BRANCH) {
        t->branch = index;
        if (executes && (i->kind & IS_CALL)) push_frame(t, site, cpu->state.r[REG_SP]);
    } else if (i->kind & IS_IT) {
        t->it = index;
        t->it_is_priced = false;
    }
}

static inline void add_term(struct taint *sum, const struct taint *slots, const struct term *term)
{
    const struct taint from = slots[term->slot];
    add(sum, (rotate_left(from.bits, term->amount) & term->mask) | (from.bits & term->test ? term->fill : 0), from.labels);
}

/* False if the steps must be run after all. */
static inline bool move_directly(const struct cpu *cpu, struct tracker *t, const struct site *site,
                                 const struct shortcut *s)
{
    const struct access *access = &site->instruction->access;
    bool is_secret = (access->base < SLOT_N && t->slots[access->base].bits) ||
                     (access->index < SLOT_N && t->slots[access->index].bits);
    uint32_t address = access_address(cpu, site), offset = address % SHADOW_PAGE, size = access->width;
    struct shadow_page *page = t->memory[address / SHADOW_PAGE];
    struct taint *moved = &t->slots[s->slot];
    if (is_secret || offset > SHADOW_PAGE - 4) return false;
    if (s->kind == SHORTCUT_LOAD) {
        *moved = CLEAN;
        if (!page) return true;
        moved->bits = *(const any_word *)&page->bits[offset] & ALL >> (32 - 8 * size);
        if (moved->bits & s->terms[0].test) moved->bits |= s->terms[0].fill;
        for (unsigned k = 0; k < size; k++) moved->labels |= page->labels[offset + k];
        t->labels_read |= moved->labels;
        return true;
    }
    if (!page) return !moved->bits;
    if (moved->bits && cpu_is_device(cpu, address)) return false;
    for (unsigned k = 0; k < size; k++) {
        page->bits[offset + k] = (uint8_t)(moved->bits >> 8 * k);
        t->labels_read |= page->labels[offset + k] = page->bits[offset + k] ? moved->labels : 0;
    }
    return true;
}

static inline bool take_shortcut(const struct cpu *cpu, struct tracker *t, uint32_t index)
{
    const struct shortcut *s = t->sites[index].shortcut;
    if (!s) return false;
    if (s->kind != SHORTCUT_COMPUTE) return move_directly(cpu, t, &cpu->sites[index], s);
    struct taint sum = CLEAN, *slots = t->slots;
    add_term(&sum, slots, &s->terms[0]);
    add_term(&sum, slots, &s->terms[1]);
    if (s->carries) sum.bits |= -sum.bits;
    slots[s->slot] = sum;
    t->labels_read |= sum.labels;
    if (s->flags) {
        slots[SLOT_Z] = sum;
        slots[SLOT_N] = sum.bits >> 31 ? (struct taint){1u << 31, sum.labels} : CLEAN;
        if (s->flags == FLAGS_NZCV) slots[SLOT_C] = slots[SLOT_V] = sum;
    }
    return true;
}

#define LOOP run_tainted
#define OBSERVER_LOCALS struct tracker *const t = (struct tracker *)cpu->observers
#define OBSERVER_DONE
#define OBSERVE_FIRST(site, executes) do { \
        if (t->branch) land(cpu, t, site->pc); \
        if (!state->it && take_shortcut(cpu, t, first)) t->sites[first].state |= t->measuring * SITE_RAN; \
        else follow_secrets(&t->observer, cpu, site, executes); } while (0)
#define OBSERVE_NEXT(index) do { \
        if (take_shortcut(cpu, t, index)) { \
            t->sites[index].state |= t->measuring * SITE_RAN; \
        } else { \
            state->next = index; \
            follow_secrets(&t->observer, cpu, &cpu->sites[index], true); \
            if (cpu->halt) goto halted; \
        } } while (0)
#include "cpu_loop.inc"
