/* The hook that sees every instruction: counts, modelled cycles, IT slots, the stack's depth. */
#include "engine.h"
#include "cycles.inc"
#include "unicorn.inc"

#define NOWHERE 0xfffffffeu

uint32_t read_register(const struct machine *m, unsigned index)
{
    uint64_t value = 0;
    uc_reg_read(m->uc, m->register_ids[index], &value);
    return (uint32_t)value;
}

void write_register(const struct machine *m, unsigned index, uint32_t value)
{
    uint64_t wide = value;
    uc_reg_write(m->uc, index == REG_APSR ? m->apsr_write_id : m->register_ids[index], &wide);
}

void drop_it_state(const struct machine *m)
{
    uint32_t only_thumb = 1u << 24;
    uc_reg_write(m->uc, UC_ARM_REG_EPSR, &only_thumb);
}

void stop(struct machine *m, int state)
{
    if (m->state == RUNNING) m->state = state;
    uc_emu_stop(m->uc);
}

static inline struct instruction *lookup(struct machine *m, uint32_t pc)
{
    for (size_t r = 0; pc - m->code.start >= m->code.size; r++) {
        if (r == m->region_count) return NULL;
        m->code = m->regions[r];
    }
    struct instruction *i = &m->code.instructions[(pc - m->code.start) / 2];
    if (!i->size) m->decode(pc);
    return i->size ? i : NULL;
}

struct instruction *instruction_at(struct machine *m, uint32_t pc) { return lookup(m, pc); }

static inline void count(struct machine *m, uint32_t pc, struct instruction *i, unsigned cycles, bool executed)
{
    struct core *c = &m->core;
    c->instructions++;
    c->cycles += cycles;
    i->executions++;
    i->cycles_spent += cycles;
    c->previous = i;
    c->previous_kind = executed ? i->kind : 0;
    c->pc = pc;
    if (m->observe) m->observe(m, pc, i, executed);
}

/* Unicorn does not hook a slot whose condition fails, so those show as a gap in the PCs. */
static void count_skipped_slots(struct machine *m, uint32_t pc)
{
    struct core *c = &m->core;
    while (c->it_slots) {
        uint32_t slot = c->pc + c->previous->size;
        struct instruction *i = slot == pc ? NULL : lookup(m, slot);
        if (!i) return;
        c->it_slots--;
        c->in_it = true;
        count(m, slot, i, skipped_cycles(c, i), false);
    }
}

static void on_instruction(void *uc, uint64_t address, uint32_t size, void *data)
{
    struct machine *m = data;
    struct core *c = &m->core;
    uint32_t pc = (uint32_t)address;
    if (m->state != RUNNING) return;
    struct instruction *i = lookup(m, pc);
    if (!i) {
        m->fault_address = pc;
        return stop(m, NOT_CODE);
    }
    if (c->moved_sp) {
        uint32_t sp = read_register(m, REG_SP);
        if (sp < c->lowest_sp) c->lowest_sp = sp;
    }
    if (c->previous_kind & IS_BRANCH) {
        settle_branch(c, pc, i);
        c->previous_kind &= ~IS_BRANCH; /* a run that stops here must not settle it again */
        c->it_slots = 0;
    } else if (c->it_slots) {
        count_skipped_slots(m, pc);
    }
    /* Never inside an IT block, where Unicorn would run on: a stopped run can be resumed exactly. */
    if (c->instructions >= m->limit && !c->it_slots && !(i->kind & IS_RETURN_POINT)) return stop(m, LIMIT_REACHED);
    if ((i->kind & NEEDS_ALIGNMENT) && read_register(m, i->base) % 4) {
        c->pc = pc;
        m->fault_address = read_register(m, i->base);
        return stop(m, UNALIGNED);
    }
    if (i->kind & (IS_WATCHED | IS_RETURN_POINT | IS_UNDEFINED)) {
        if (i->kind & IS_UNDEFINED) {
            c->pc = pc;
            return stop(m, UNDEFINED);
        }
        if (i->kind & IS_RETURN_POINT) return stop(m, RETURNED);
        m->watch(pc);
    }
    c->in_it = c->it_slots;
    c->it_slots = c->in_it ? c->it_slots - 1 : i->it_slots;
    c->moved_sp = i->writes >> REG_SP & 1;
    count(m, pc, i, m->untimed ? 0 : issue_cycles(m, i, i->kind, c->in_it), true);
}

static bool on_bad_access(void *uc, int type, uint64_t address, int size, int64_t value, void *data)
{
    struct machine *m = data;
    if (m->state == RUNNING) {
        m->fault_address = (uint32_t)address;
        m->fault_kind = (uint32_t)type;
        m->state = BAD_ACCESS;
    }
    return false;
}

static void on_exception(void *uc, uint32_t number, void *data)
{
    struct machine *m = data;
    if (m->state == RUNNING) m->fault_kind = number;
    stop(m, EXCEPTION);
}

/* Unicorn takes its slow path for every store to a page that the TLB calls executable, and the default
 * memory map calls all RAM so. The regions' own rights are still enforced. */
static bool on_tlb_miss(void *uc, uint64_t address, int access, struct uc_tlb_entry *entry, void *data)
{
    const struct machine *m = data;
    bool is_code = access == UC_MEM_FETCH;
    if (!is_code) drop_it_state(m);
    for (size_t r = 0; r < m->region_count; r++) is_code |= address - m->regions[r].start < m->regions[r].size;
    *entry = (struct uc_tlb_entry){address, is_code ? UC_PROT_ALL : UC_PROT_DATA};
    return true;
}

int attach(struct machine *m)
{
    size_t handle;
    return uc_hook_add(m->uc, &handle, UC_HOOK_CODE, on_instruction, m, 1, 0) |
           uc_hook_add(m->uc, &handle, UC_HOOK_TLB_FILL, on_tlb_miss, m, 1, 0) |
           uc_hook_add(m->uc, &handle, UC_HOOK_INTR, on_exception, m, 1, 0);
}

int guard_range(struct machine *m, uint32_t first, uint32_t last)
{
    size_t handle;
    return uc_hook_add(m->uc, &handle, UC_HOOK_MEM_INVALID, on_bad_access, m, first, last);
}

int run(struct machine *m, uint32_t pc)
{
    m->state = RUNNING;
    return uc_emu_start(m->uc, pc | 1, NOWHERE, 0, 0);
}

void record_path(struct machine *m, uint32_t pc, const struct instruction *instruction, bool executed)
{
    struct path *path = m->observer_data;
    path->slots[path->count++ % path->capacity] = pc | !executed;
}

int map_registers(struct machine *m, uint32_t base, uint32_t size, register_load load, register_store store)
{
    return uc_mmio_map(m->uc, base, size, load, NULL, store, NULL);
}
