#include "observers.h"
#include "vector.inc"

void record_path(struct observer *self, struct cpu *cpu, const struct site *site, bool executes)
{
    (void)cpu;
    struct path *path = (struct path *)self;
    path->entries[path->count < path->capacity ? path->count : path->count % path->capacity] = site->pc | !executes;
    path->count++;
}

void settle_costs(struct profile *profile, const struct cpu *cpu)
{
    profile->counts[2 * profile->last + 1] += cpu->state.cycles - profile->cycles_before_last;
    profile->last = 0; /* no instruction */
}

void count_costs(struct observer *self, struct cpu *cpu, const struct site *site, bool executes)
{
    (void)site, (void)executes;
    struct profile *profile = (struct profile *)self;
    settle_costs(profile, cpu);
    profile->last = cpu->state.next, profile->cycles_before_last = cpu->state.cycles;
    profile->counts[2 * profile->last]++;
}

bool spans_overlap(const struct read_watch *watch, uint32_t address, uint32_t count)
{
    size_t low = 0, high = watch->span_count;
    while (low < high) { /* to the first span that ends after the address */
        size_t middle = (low + high) / 2;
        if (watch->spans[middle].end <= address) low = middle + 1;
        else high = middle;
    }
    return count && low < watch->span_count && watch->spans[low].start < (uint64_t)address + count;
}

void watch_reads(struct observer *self, struct cpu *cpu, const struct site *site, bool executes)
{
    struct read_watch *watch = (struct read_watch *)self;
    const struct instruction *i = site->instruction;
    if (!executes) return;
    if (i->reads & watch->registers) watch->was_read = true;
    struct unit units[MAX_UNITS];
    for (unsigned k = i->kind & IS_LOAD ? touched(cpu, site, units) : 0; k--;)
        watch->was_read |= spans_overlap(watch, units[k].address, units[k].size);
    watch->registers &= ~i->writes;
    if (watch->was_read || (!watch->registers && !watch->span_count)) halt(cpu, HALT_STOPPED, 0);
}

void mark_bytes(struct access_map *map, uint32_t address, uint32_t count, bool is_store)
{
    for (uint32_t offset = address - map->start; count && offset < map->size; count--, offset++)
        if (is_store) map->marks[offset] |= MARK_WRITTEN;
        else if (!map->marks[offset]) map->marks[offset] = MARK_INPUT;
}

void map_accesses(struct observer *self, struct cpu *cpu, const struct site *site, bool executes)
{
    const struct instruction *i = site->instruction;
    struct unit units[MAX_UNITS];
    for (unsigned k = executes && (i->kind & (IS_LOAD | IS_STORE)) ? touched(cpu, site, units) : 0; k--;)
        mark_bytes((struct access_map *)self, units[k].address, units[k].size, i->kind & IS_STORE);
}
