/* The interpreter's memory beyond its window, and finding the operation at an address. */
#pragma once
#include "cpu.h"

typedef uint32_t __attribute__((aligned(1), may_alias)) any_word;
typedef uint16_t __attribute__((aligned(1), may_alias)) any_half;

static inline void halt(struct cpu *cpu, int why)
{
    if (!cpu->halt) cpu->halt = why;
}

static inline struct area *area_at(const struct cpu *cpu, uint32_t address)
{
    for (struct area *area = cpu->areas; area < cpu->areas + cpu->area_count; area++)
        if (address - area->start < area->size) return area;
    return NULL;
}

static inline void widen(uint32_t *start, uint32_t *end, uint32_t offset, uint32_t count)
{
    if (*start == *end) *start = *end = offset;
    if (offset < *start) *start = offset;
    if (offset + count > *end) *end = offset + count;
}

static bool holds_code(const struct area *area, uint32_t offset, uint32_t count)
{
    for (uint32_t half = offset < 2 ? 0 : offset / 2 - 1; half <= (offset + count - 1) / 2; half++)
        if (area->op_index[half]) return true;
    return false;
}

static void note_use(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count, bool is_store)
{
    if (cpu->is_surveying) return widen(&area->hot_start, &area->hot_end, offset, count);
    uint8_t *uses = cpu->uses + area->image_offset + (offset - area->hot_start);
    for (uint32_t i = 0; i < count; i++)
        if (!uses[i]) uses[i] = is_store ? USE_WRITE : USE_READ;
}

static inline uint8_t *reach(struct cpu *cpu, uint32_t address, uint32_t count, bool is_store)
{
    struct area *area = area_at(cpu, address);
    if (!area) return NULL;
    uint32_t offset = address - area->start;
    if (count > area->size - offset || (is_store && !area->writable)) return NULL;
    if (is_store && area->op_index && holds_code(area, offset, count)) halt(cpu, HALT_UNKNOWN);
    if (is_store && (offset < area->hot_start || offset + count > area->hot_end))
        widen(&area->wild_start, &area->wild_end, offset, count);
    if ((cpu->is_surveying || cpu->uses) && area->writable) note_use(cpu, area, offset, count, is_store);
    return area->data + offset;
}

uint8_t *cpu_reach(struct cpu *cpu, uint32_t address, uint32_t count, bool is_store)
{
    return count ? reach(cpu, address, count, is_store) : NULL;
}

/* How Unicorn splits an access that straddles two ranges, or is not a word of the mailbox, is its own. */
static uint32_t access_no_area(struct cpu *cpu, int kind, uint32_t address, uint32_t count, uint32_t value)
{
    uint32_t last = address + count - 1;
    bool in_mailbox = address - cpu->mailbox_start < cpu->mailbox_size;
    if (in_mailbox && count == 4 && address % 4 == 0) return cpu->request(cpu, kind, address, value);
    const struct area *first = area_at(cpu, address), *second = area_at(cpu, last);
    halt(cpu, in_mailbox || (first && second && first != second) ? HALT_UNKNOWN : HALT_CRASH);
    return 0;
}

static __attribute__((noinline)) uint32_t load_far(struct cpu *cpu, uint32_t address, uint32_t count)
{
    const uint8_t *bytes = reach(cpu, address, count, false);
    if (!bytes) return access_no_area(cpu, REQUEST_LOAD, address, count, 0);
    return count == 4 ? *(const any_word *)bytes : count == 2 ? *(const any_half *)bytes : *bytes;
}

static __attribute__((noinline)) void store_far(struct cpu *cpu, uint32_t address, uint32_t count,
                                                uint32_t value)
{
    if (cpu->spoiled_stores) {
        if (cpu->spoiled_stores & 1) value = *cpu->spoiled_values;
        cpu->spoiled_stores >>= 1, cpu->spoiled_values++;
    }
    uint8_t *bytes = reach(cpu, address, count, true);
    if (!bytes) access_no_area(cpu, REQUEST_STORE, address, count, value);
    for (uint32_t i = 0; bytes && i < count; i++) bytes[i] = (uint8_t)(value >> 8 * i);
}

uint32_t cpu_locate(struct cpu *cpu, uint32_t pc)
{
    struct area *area = area_at(cpu, pc);
    if (!area || !area->op_index) return halt(cpu, HALT_CRASH), 0;
    uint32_t *index = &area->op_index[(pc - area->start) / 2];
    /* Translations outlive a trial, so none may be made from bytes that it could have changed. */
    if (!*index && (!area->writable || cpu->is_surveying)) cpu->translate(pc);
    if (!*index) halt(cpu, HALT_UNKNOWN);
    return *index;
}
