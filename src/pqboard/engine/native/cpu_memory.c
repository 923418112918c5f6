/* Memory beyond the TLBs, and the devices. */
#include "cpu_private.inc"

/* Hands over to Python, with the counts made exact. */
uint32_t request(struct cpu *cpu, const struct op *op, uint64_t budget, int kind, uint32_t address, uint32_t value)
{
    uint32_t index = cpu->state.next = (uint32_t)(op - cpu->ops);
    if (cpu->is_timed && cpu->first_unpriced <= index) {
        charge(cpu, cpu->first_unpriced, index + 1 - cpu->first_unpriced, cpu->slot_facts);
        cpu->first_unpriced = index + 1;
    }
    cpu->state.instructions -= budget - 1;
    uint32_t answer = cpu->request(cpu, kind, address, value);
    cpu->state.instructions += budget - 1;
    cpu->state.requests++;
    return answer;
}

bool cpu_is_device(const struct cpu *cpu, uint32_t address)
{
    for (size_t k = 0; k < cpu->window_count; k++)
        if (address - cpu->windows[k].start < cpu->windows[k].size) return true;
    return false;
}

void cpu_forget_stores(struct cpu *cpu) { memset(cpu->stores.tags, 0, sizeof cpu->stores.tags); }

void cpu_note_write(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count)
{
    if (!count) return;
    if (cpu->spy) cpu->spy(cpu, area, offset, count, true);
    widen_to_pages(&area->written, offset, count);
    cpu_review_code(cpu, area, offset, count);
}

void cpu_restore(struct cpu *cpu, struct area *area, uint32_t start, uint32_t end, const uint8_t *saved)
{
    struct range changed = area->written, written = {start, end};
    if (changed.start != written.start || changed.end != written.end) {
        memset(area->data + changed.start, 0, changed.end - changed.start);
        cpu_forget_stores(cpu);
        area->written = written;
        if (start != end) widen(&changed, written.start, written.end - written.start);
    }
    memcpy(area->data + written.start, saved, written.end - written.start);
    cpu_review_code(cpu, area, changed.start, changed.end - changed.start);
}

uint8_t *cpu_reach(struct cpu *cpu, uint32_t address, uint32_t count, bool is_store)
{
    struct area *area = area_at(cpu, address);
    if (!area || !count) return NULL;
    uint32_t offset = address - area->start;
    if (count > area->size - offset || (is_store && !area->writable)) return NULL;
    if (cpu->spy) cpu->spy(cpu, area, offset, count, is_store);
    if (is_store) widen_to_pages(&area->written, offset, count);
    for (size_t k = 0; !is_store && k < cpu->noted_count; k++)
        cpu->noted[k].was_read |= address - cpu->noted[k].start < cpu->noted[k].size;
    return area->data + offset;
}

/* Not if it has a device's register, which hides the memory under it. */
static inline void remember_page(const struct cpu *cpu, struct tlb *tlb, const struct area *area, uint32_t address)
{
    for (size_t k = 0; k < cpu->window_count; k++)
        if ((address | (PAGE_BYTES - 1)) - cpu->windows[k].start < cpu->windows[k].size + PAGE_BYTES - 1) return;
    for (size_t k = 0; tlb == &cpu->loads && k < cpu->noted_count; k++)
        if ((address | (PAGE_BYTES - 1)) - cpu->noted[k].start < cpu->noted[k].size + PAGE_BYTES - 1) return;
    uint32_t entry = address / PAGE_BYTES % TLB_ENTRIES;
    tlb->tags[entry] = address | (PAGE_BYTES - 1);
    tlb->pages[entry] = area->data + (address - address % PAGE_BYTES - area->start);
}

uint32_t load_slowly(struct cpu *cpu, const struct op *op, uint64_t budget, uint32_t address, uint32_t count)
{
    if (cpu_is_device(cpu, address)) return request(cpu, op, budget, REQUEST_LOAD, address, 0);
    const uint8_t *bytes = cpu_reach(cpu, address, count, false);
    uint32_t value = 0;
    if (bytes) {
        remember_page(cpu, &cpu->loads, area_at(cpu, address), address);
        memcpy(&value, bytes, count);
    } else if (area_at(cpu, address)) { /* it runs over the area's end */
        for (uint32_t k = 0; k < count; k++) value |= (load_slowly(cpu, op, budget, address + k, 1) & 0xff) << 8 * k;
    } else {
        halt(cpu, HALT_READ_UNMAPPED, address);
    }
    return value;
}

static void store_bytes(struct cpu *cpu, const struct op *op, uint64_t budget, uint32_t address, uint32_t count,
                        uint32_t value)
{
    struct area *area = area_at(cpu, address);
    bool is_device = cpu_is_device(cpu, address);
    uint8_t *bytes = is_device ? NULL : cpu_reach(cpu, address, count, true);
    if (bytes) {
        uint32_t offset = address - area->start, page = offset - offset % PAGE_BYTES;
        memcpy(bytes, &value, count);
        cpu_review_code(cpu, area, offset, count);
        if (page >= area->code.end || page + PAGE_BYTES <= area->code.start)
            remember_page(cpu, &cpu->stores, area, address);
    } else if (is_device) {
        request(cpu, op, budget, REQUEST_STORE, address, value & ~0u >> (32 - 8 * count));
    } else if (area && area->writable) {
        for (uint32_t k = 0; k < count; k++) store_bytes(cpu, op, budget, address + k, 1, value >> 8 * k);
    } else {
        halt(cpu, area ? HALT_READ_ONLY : HALT_WRITE_UNMAPPED, address);
    }
}

void store_slowly(struct cpu *cpu, const struct op *op, uint64_t budget, uint32_t address, uint32_t count,
                  uint32_t value)
{
    if (cpu->spoiled_stores) {
        if (cpu->spoiled_stores & 1) value = (value & cpu->spoiled_keep) ^ *cpu->spoiled_values;
        cpu->spoiled_stores >>= 1, cpu->spoiled_values++;
    }
    store_bytes(cpu, op, budget, address, count, value);
}
