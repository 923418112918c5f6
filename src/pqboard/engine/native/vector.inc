/* The predicate of a Helium instruction, and the memory that any instruction is about to touch. */
#pragma once
#include "common.inc"

enum { VECTOR_BYTES = 16, WHOLE_VECTOR = 0xffff, LTPSIZE_SHIFT = 16, NO_TAIL = 4 };
#define VPR_P0 0xffffu
#define FPSCR_C (1u << 29)
#define FPSCR_QC (1u << 27)
#define FPSCR_LTPSIZE (7u << LTPSIZE_SHIFT)

/* The logarithm of a tail-predicated loop's lane size. It is stored so that a zero FPSCR has no such loop. */
static inline unsigned tail_size(const uint32_t *r) { return (r[CPU_FPSCR] >> LTPSIZE_SHIFT & 7) ^ NO_TAIL; }

static inline void set_tail_size(uint32_t *r, unsigned size)
{
    r[CPU_FPSCR] = (r[CPU_FPSCR] & ~FPSCR_LTPSIZE) | (size ^ NO_TAIL) << LTPSIZE_SHIFT;
}

/* VPR holds the block's mask twice, once for each half of the vector. Only VPT and VPST set them, alike. */
static inline unsigned block_mask(const uint32_t *r) { return r[CPU_VPR] >> 16 & 15; }

/* One bit for each byte that the next instruction acts on. */
static inline uint32_t predicate(const uint32_t *r)
{
    uint32_t active = block_mask(r) ? r[CPU_VPR] & VPR_P0 : WHOLE_VECTOR;
    unsigned size = tail_size(r);
    if (size < NO_TAIL && r[REG_LR] < (uint32_t)VECTOR_BYTES >> size) active &= (1u << (r[REG_LR] << size)) - 1;
    return active;
}

/* The bytes of one word that these bits of a predicate stand for. */
static inline uint32_t bytes_of(uint32_t bits, unsigned word)
{
    return ((bits >> 4 * word & 15) * 0x00204081 & 0x01010101) * 0xff;
}

static inline bool is_predicated(const struct lanes *v) { return !(v->modes & (LANES_INTERLEAVE | LANES_P0)); }

/* VLD2x and VLD4x each move four words of the structure, whose elements go to the registers in turn. */
static inline unsigned interleaved_units(const struct lanes *v, uint32_t start, struct unit *out)
{
    static const uint8_t WORDS[6][4] = {{0, 1, 6, 7},   {2, 3, 4, 5},   {0, 1, 10, 11},
                                        {2, 3, 12, 13}, {4, 5, 14, 15}, {6, 7, 8, 9}};
    unsigned count = 0;
    for (unsigned byte = 0; byte < VECTOR_BYTES; byte += v->size) {
        unsigned offset = 4u * WORDS[v->count - 2 + v->stage][byte / 4] + byte % 4, element = offset / v->size;
        unsigned place = 4u * v->qd + element % v->count * VECTOR_BYTES + element / v->count * v->size;
        out[count++] = (struct unit){start + offset, (uint16_t)place, v->size, v->size, (uint8_t)byte};
    }
    return count;
}

/* Which byte of `qm` starts the address of the lane at this byte. A 64-bit lane's is in its low word. */
static inline unsigned address_lane(const struct lanes *v, unsigned byte) { return byte & -(unsigned)v->width; }

/* The lanes under `active`, with a 64-bit one as two words. */
__attribute__((noinline, unused)) static unsigned vector_units(const struct cpu *cpu, const struct instruction *i,
                                                               uint32_t active, struct unit *out)
{
    const struct lanes *v = &i->lanes;
    const uint32_t *r = cpu->state.r;
    uint32_t start = r[i->access.base] + i->access.offset;
    if (v->modes & LANES_INTERLEAVE) return interleaved_units(v, start, out);
    if (v->modes & LANES_P0) return *out = (struct unit){start, 4 * CPU_VPR, 4, 2, 0}, 1;
    uint8_t width = v->width < 4 ? v->width : 4, size = v->size < 4 ? v->size : 4;
    unsigned count = 0;
    for (unsigned byte = 0; byte < VECTOR_BYTES; byte += width) {
        if (!(active >> byte & 1)) continue;
        uint32_t offset = byte / width * size;
        if (v->qm) {
            uint32_t lane = r[v->qm + address_lane(v, byte) / 4] >> 8 * (byte % 4) & ~0u >> (32 - 8 * width);
            offset = (lane << i->access.shift) + byte % v->width;
        }
        out[count++] = (struct unit){start + offset, (uint16_t)(4 * v->qd + byte), size, width, (uint8_t)byte};
    }
    return count;
}

/* The addresses and sizes that the load or store at `site` is about to touch. `out` holds MAX_UNITS. */
static inline unsigned touched(const struct cpu *cpu, const struct site *site, struct unit *out)
{
    const struct instruction *i = site->instruction;
    if (unlikely(i->kind & IS_VECTOR)) return vector_units(cpu, i, predicate(cpu->state.r), out);
    for (uint32_t k = 0, start = access_address(cpu, site); k < i->access.count; k++)
        out[k] = (struct unit){.address = start + 4 * k, .size = i->access.width};
    return i->access.count;
}
