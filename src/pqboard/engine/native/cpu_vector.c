/* Helium's integer instructions, and the scalar shifts that come with them. Each runs all four beats at once. */
#include "cpu_private.inc"
#include "cpu_lanes.inc"

#define EACH_WORD(value) for (unsigned k = 0; k < 4; k++) d[k] = (value)

static void write_lanes(uint32_t *to, const vector value, uint32_t active)
{
    for (unsigned k = 0; k < 4; k++) to[k] ^= (to[k] ^ value[k]) & bytes_of(active, k);
}

/* `from` is the width of the sources' lanes, and `width` that of the result's. Both are constants once inlined. */
__attribute__((always_inline)) static inline void each_lane(uint32_t *r, const struct lanes *v, const vector n,
                                                            const vector m, uint32_t active, vector d, unsigned from,
                                                            unsigned width)
{
    bool widens = width > from, narrows = width < from, is_top = v->modes & LANES_TOP;
    for (unsigned k = 0; k < VECTOR_BYTES / (widens ? width : from); k++) {
        unsigned to = narrows ? 2 * k + is_top : k;
        exact value = lane_result(v, from, &r[v->qd], n, m, widens ? 2 * k + is_top : k);
        exact kept = v->modes & LANES_SATURATE ? saturated(value, 8 * width, v->modes) : value;
        if (kept != value && active >> (to * width + (widens && is_top && width == 4 ? 2 : 0)) & (width == 8 ? 0x11 : 1))
            r[CPU_FPSCR] |= FPSCR_QC;
        set_lane(d, to, width, kept);
    }
}

static void lane_by_lane(uint32_t *r, const struct lanes *v, const vector n, const vector m, uint32_t active, vector d)
{
    unsigned width = (unsigned)v->width << !!(v->modes & LANES_WIDEN) >> !!(v->modes & LANES_NARROW);
    if (width != v->width) each_lane(r, v, n, m, active, d, v->width, width);
    else if (width == 1) each_lane(r, v, n, m, active, d, 1, 1);
    else if (width == 2) each_lane(r, v, n, m, active, d, 2, 2);
    else each_lane(r, v, n, m, active, d, 4, 4);
}

/* Of the bottom or the top half of each pair of lanes. */
static void multiply_carryless(const struct lanes *v, const vector n, const vector m, vector d)
{
    unsigned bits = 8u * v->width, lowest = v->modes & LANES_TOP ? bits : 0;
    uint32_t ones = v->width == 1 ? 0x00010001 : 1, half = (ones << bits) - ones;
    __builtin_memset(d, 0, VECTOR_BYTES);
    for (unsigned bit = 0; bit < bits; bit++)
        for (unsigned k = 0; k < 4; k++) {
            uint32_t chosen = m[k] >> (lowest + bit) & ones;
            d[k] ^= (n[k] >> lowest & half & ((chosen << bits) - chosen)) << bit;
        }
}

static void fill(vector m, uint64_t value, unsigned width)
{
    for (unsigned bits = 8 * width; bits < 64; bits *= 2) value = (value & ((1ull << bits) - 1)) * ((1ull << bits) + 1);
    m[0] = m[2] = (uint32_t)value, m[1] = m[3] = (uint32_t)(value >> 32);
}

static void reduce(uint32_t *r, const struct op *op, const struct lanes *v, const vector n, const vector m, uint32_t active)
{
    exact total = v->modes & LANES_ACCUMULATE ? (uint64_t)r[op->a] << 32 | r[op->d] : 0;
    if (v->function < VECTOR_TOTAL)
        total = extended((uint64_t)total, 8u * v->width, (v->modes & (LANES_SIGNED | LANES_ABSOLUTE)) == LANES_SIGNED);
    for (unsigned k = 0; k < VECTOR_BYTES / v->width; k++)
        if (active >> k * v->width & 1) total = reduced(v, total, n, m, k);
    r[op->d] = (uint32_t)total;
    if (op->a != CPU_ZERO) r[op->a] = (uint32_t)(total >> 32);
}

static void count(uint32_t *r, const struct op *op, const struct lanes *v, vector d)
{
    uint32_t next = r[op->n], step = (uint32_t)v->constant, end = r[op->m];
    bool wraps = v->modes & LANES_WRAP;
    for (unsigned k = 0; k < VECTOR_BYTES / v->width; k++) {
        set_lane(d, k, v->width, next);
        if (v->modes & LANES_SUBTRACT) next = (wraps && !next ? end : next) - step;
        else next = wraps && next + step == end ? 0 : next + step;
    }
    r[op->d] = next;
}

static void add_with_carry(uint32_t *r, const struct lanes *v, const vector n, const vector m, uint32_t active, vector d)
{
    bool subtracts = v->modes & LANES_SUBTRACT, continues = v->modes & LANES_ACCUMULATE;
    bool carry = continues ? r[CPU_FPSCR] & FPSCR_C : subtracts;
    for (unsigned k = 0; k < 4; k++) {
        uint64_t total = (uint64_t)n[k] + (subtracts ? ~m[k] : m[k]) + carry;
        d[k] = (uint32_t)total;
        if (active >> 4 * k & 1) carry = total >> 32;
    }
    if (!continues || active & 0x1111) r[CPU_FPSCR] = (r[CPU_FPSCR] & ~APSR_NZCV) | carry * FPSCR_C;
}

static void shift_with_carry(uint32_t *r, const struct op *op, const struct lanes *v, const vector n, uint32_t active, vector d)
{
    for (unsigned k = 0; k < 4; k++) {
        uint64_t wide = (uint64_t)n[k] << v->constant;
        d[k] = (uint32_t)(wide | (r[op->d] & ((1ull << v->constant) - 1)));
        if (active >> 4 * k & 1) r[op->d] = (uint32_t)(wide >> 32);
    }
}

static uint32_t new_predicate(const uint32_t *r, const struct op *op, const struct lanes *v, const vector n, const vector m)
{
    if (v->function == VECTOR_INVERT) return ~r[CPU_VPR];
    bool is_signed = v->modes & LANES_SIGNED;
    uint32_t bits = 0;
    for (unsigned k = 0; k < VECTOR_BYTES / v->width; k++) {
        exact x = lane(n, k, v->width, is_signed), y = lane(m, k, v->width, is_signed);
        if (v->function == VECTOR_TAIL ? k < r[op->m] : compares(x, y, op->mode))
            bits |= ((1u << v->width) - 1) << k * v->width;
    }
    return bits;
}

/* A set top bit of the mask, with more to come, inverts the predicate for an "else". */
static void advance_block(uint32_t *r, const struct lanes *v)
{
    unsigned mask = block_mask(r);
    uint32_t p0 = (mask > 8 && v->function != VECTOR_BLOCK ? ~r[CPU_VPR] : r[CPU_VPR]) & VPR_P0;
    r[CPU_VPR] = p0 | (v->block ? v->block : mask << 1 & 15) * 0x110000u;
}

void run_vector(uint32_t *r, const struct op *op, const struct lanes *v)
{
    uint32_t active = predicate(r);
    vector n = {0}, m, d;
    if (v->qn) __builtin_memcpy(n, &r[v->qn], sizeof n);
    if (v->qm) __builtin_memcpy(m, &r[v->qm], sizeof m);
    else fill(m, v->constant | r[op->m], v->width);
    __builtin_memcpy(d, &r[v->qd], sizeof d);
    switch (v->function) {
    case VECTOR_AND: EACH_WORD(n[k] & m[k]); break;
    case VECTOR_BIC: EACH_WORD(n[k] & ~m[k]); break;
    case VECTOR_ORR: EACH_WORD(n[k] | m[k]); break;
    case VECTOR_ORN: EACH_WORD(n[k] | ~m[k]); break;
    case VECTOR_EOR: EACH_WORD(n[k] ^ m[k]); break;
    case VECTOR_CARRYLESS: multiply_carryless(v, n, m, d); break;
    case VECTOR_SELECT: __builtin_memcpy(d, m, sizeof d), write_lanes(d, n, r[CPU_VPR]); break;
    case VECTOR_COUNT: count(r, op, v, d); break;
    case VECTOR_ADD_WITH_CARRY: add_with_carry(r, v, n, m, active, d); break;
    case VECTOR_SHIFT_WITH_CARRY: shift_with_carry(r, op, v, n, active, d); break;
    case VECTOR_COMPARE: case VECTOR_TAIL: case VECTOR_INVERT:
        r[CPU_VPR] = (r[CPU_VPR] & ~VPR_P0) | (new_predicate(r, op, v, n, m) & active);
        break;
    case VECTOR_BLOCK: break;
    default:
        if (v->qd) lane_by_lane(r, v, n, m, active, d);
        else reduce(r, op, v, n, m, active);
    }
    if (v->qd) write_lanes(&r[v->qd], d, active);
    advance_block(r, v);
}

/* All 16 bytes at once, if they lie side by side in a page that `tlb` has. */
static bool transfer_whole(uint32_t *r, const struct instruction *i, const struct tlb *tlb)
{
    const struct lanes *v = &i->lanes;
    uint32_t at = r[i->access.base] + i->access.offset, entry = at / PAGE_BYTES % TLB_ENTRIES;
    if (v->qm || !is_predicated(v) || v->size != v->width || at % v->size || predicate(r) != WHOLE_VECTOR) return false;
    if (tlb->tags[entry] != ((at + VECTOR_BYTES - 1) | (PAGE_BYTES - 1))) return false;
    if (i->kind & IS_LOAD) __builtin_memcpy(&r[v->qd], tlb->pages[entry] + at % PAGE_BYTES, VECTOR_BYTES);
    else __builtin_memcpy(tlb->pages[entry] + at % PAGE_BYTES, &r[v->qd], VECTOR_BYTES);
    return true;
}

static void transfer_lanes(struct cpu *cpu, const struct op *op, uint64_t budget, const struct instruction *i)
{
    const struct lanes *v = &i->lanes;
    uint32_t *r = cpu->state.r;
    struct unit units[MAX_UNITS];
    uint32_t values[MAX_UNITS];
    unsigned total = vector_units(cpu, i, predicate(r), units);
    for (unsigned k = 0; k < total; k++) {
        const struct unit *unit = &units[k];
        if (unit->address % unit->size) return halt(cpu, HALT_UNALIGNED, unit->address);
        if (i->kind & IS_LOAD) values[k] = load_slowly(cpu, op, budget, unit->address, unit->size);
        else store_slowly(cpu, op, budget, unit->address, unit->size, (uint32_t)lane(r, unit->place / unit->width, unit->width, false));
        if (cpu->halt) return;
    }
    if (i->kind & IS_LOAD) {
        if (is_predicated(v)) __builtin_memset(&r[v->qd], 0, VECTOR_BYTES);
        for (const struct unit *unit = units; unit < units + total; unit++) {
            exact value = extended(values[unit - units], 8u * unit->size, v->modes & LANES_SIGNED);
            set_lane(r, unit->place / unit->width, unit->width, value);
        }
    }
}

void transfer_vector(struct cpu *cpu, const struct op *op, uint64_t budget, const struct instruction *i,
                     const struct tlb *tlb)
{
    const struct lanes *v = &i->lanes;
    uint32_t *r = cpu->state.r;
    if (!transfer_whole(r, i, tlb)) transfer_lanes(cpu, op, budget, i);
    if (cpu->halt) return;
    if (i->access.base != CPU_ZERO) r[i->access.base] += (uint32_t)op->step;
    else for (unsigned k = 0; k < 4; k += v->width / 4u) r[v->qm + k] += (uint32_t)op->step;
    if (is_predicated(v)) advance_block(r, v);
}

/* `width` is that of r[d], or of the pair with r[a]; `size` is how many bytes a saturating one keeps. */
void shift_long(uint32_t *r, const struct op *op, const struct lanes *v)
{
    int amount = (int8_t)(v->constant | r[op->m]);
    exact value = extended((uint64_t)r[op->a] << 32 | r[op->d], 8u * v->width, v->modes & LANES_SIGNED);
    value = shifted(value, v->modes & LANES_SUBTRACT ? -amount : amount, v->modes & LANES_ROUND);
    exact kept = v->modes & LANES_SATURATE ? saturated(value, 8u * v->size, v->modes) : value;
    r[CPU_Q] |= kept != value;
    r[op->d] = (uint32_t)kept;
    if (v->width == 8) r[op->a] = (uint32_t)(kept >> 32);
}
