/* What of Helium's taint depends on the run: the predicate, and the addresses of the lanes. For taint.c alone. */
#pragma once
#include "vector.inc"

/* The bits of the predicate that depend on a secret. */
static struct taint secret_predicate(const struct cpu *cpu, const struct tracker *t)
{
    const uint32_t *r = cpu->state.r;
    const struct taint vpr = t->slots[SLOT_VPR], count = t->slots[REG_LR], size = t->slots[SLOT_FP_MODE];
    struct taint found = CLEAN;
    add(&found, vpr.bits > VPR_P0 ? WHOLE_VECTOR : block_mask(r) ? vpr.bits : 0, vpr.labels);
    add(&found, count.bits && tail_size(r) < NO_TAIL ? WHOLE_VECTOR : 0, count.labels);
    add(&found, size.bits ? WHOLE_VECTOR : 0, size.labels);
    return found;
}

static inline uint32_t part_of(uint32_t bits, unsigned word) { return word == PREDICATE_BITS ? bits : bytes_of(bits, word); }

/* Of `value`, what may be active, or else what may not be; and all that the predicate keeps secret. */
__attribute__((noinline)) static struct taint under_predicate(const struct cpu *cpu, const struct tracker *t,
                                                              struct taint value, unsigned word, bool is_active)
{
    struct taint secret = secret_predicate(cpu, t), found = CLEAN;
    uint32_t chosen = (predicate(cpu->state.r) ^ (is_active ? 0 : WHOLE_VECTOR)) | secret.bits;
    add(&found, value.bits & part_of(chosen, word), value.labels);
    add(&found, part_of(secret.bits, word), secret.labels);
    return found;
}

static inline unsigned slot_of(const struct unit *unit) { return unit->place / 4 == CPU_VPR ? SLOT_VPR : unit->place / 4u; }

static inline uint32_t low_bytes(unsigned count) { return ALL >> (32 - 8 * count); }

/* `doubt` has the labels of a secret predicate or condition: then every lane may or may not move. */
__attribute__((noinline)) static void follow_transfer(const struct cpu *cpu, struct tracker *t,
                                                      const struct instruction *i, uint32_t doubt)
{
    const struct lanes *v = &i->lanes;
    struct taint *slots = t->slots, before[SLOT_COUNT];
    struct unit units[MAX_UNITS];
    uint32_t index = cpu->state.next, secret = is_predicated(v) ? secret_predicate(cpu, t).labels : 0;
    report(cpu, t, index, LEAK_PREDICATE, secret);
    doubt |= secret;
    unsigned count = vector_units(cpu, i, doubt ? WHOLE_VECTOR : predicate(cpu->state.r), units);
    __builtin_memcpy(before, slots, sizeof before);
    if ((i->kind & IS_LOAD) && is_predicated(v) && !doubt) __builtin_memset(&slots[v->qd], 0, 4 * sizeof *slots);
    for (const struct unit *unit = units; unit < units + count; unit++) {
        unsigned lowest = 8 * (unit->place % 4u);
        struct taint chooser = i->access.base == CPU_ZERO ? CLEAN : before[i->access.base], value = CLEAN;
        if (v->qm) {
            struct taint offsets = before[v->qm + address_lane(v, unit->place - 4u * v->qd) / 4];
            add(&chooser, offsets.bits >> lowest & low_bytes(unit->width), offsets.labels);
        }
        report(cpu, t, index, LEAK_ADDRESS, chooser.labels);
        add(&value, chooser.bits || doubt ? ALL : 0, chooser.labels | doubt);
        struct taint *moved = &slots[slot_of(unit)], held = load(t, unit->address, unit->size);
        if (i->kind & IS_LOAD) {
            bool has_secret_sign = (v->modes & LANES_SIGNED) && held.bits >> (8 * unit->size - 1);
            add(&value, held.bits | (has_secret_sign ? ~low_bytes(unit->size) : 0), held.labels);
            moved->bits &= ~(low_bytes(unit->width) << lowest);
            if (!moved->bits && !doubt) *moved = CLEAN;
            add(moved, (value.bits & low_bytes(unit->width)) << lowest, value.labels);
        } else {
            add(&value, moved->bits >> lowest & low_bytes(unit->width) & low_bytes(unit->size), moved->labels);
            add(&value, doubt ? held.bits : 0, held.labels);
            store(cpu, t, unit->address, unit->size, value);
        }
        t->labels_read |= value.labels;
    }
    /* A base that moves on carries its taint upwards. */
    for (uint64_t bases = i->demands.written_back; bases; bases &= bases - 1) {
        struct taint *base = &slots[__builtin_ctzll(bases)];
        add(base, -base->bits, base->labels);
        add(base, doubt & ~secret ? ALL : 0, doubt);
    }
}
