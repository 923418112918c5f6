/* The arithmetic of one lane of a Helium instruction. It is exact, and the caller wraps or saturates it. */
#pragma once
#include "vector.inc"

typedef __int128 exact;
typedef uint32_t vector[4];

static inline exact extended(uint64_t value, unsigned bits, bool is_signed)
{
    value <<= 64 - bits;
    return is_signed ? (exact)((int64_t)value >> (64 - bits)) : (exact)(value >> (64 - bits));
}

static inline exact lane(const uint32_t *words, unsigned index, unsigned width, bool is_signed)
{
    uint64_t value = 0;
    __builtin_memcpy(&value, (const uint8_t *)words + index * width, width);
    return extended(value, 8 * width, is_signed);
}

static inline void set_lane(uint32_t *words, unsigned index, unsigned width, exact value)
{
    __builtin_memcpy((uint8_t *)words + index * width, &value, width);
}

static inline exact times_power_of_two(exact value, unsigned bits) { return (exact)((unsigned __int128)value << bits); }

static inline exact magnitude(exact value) { return value < 0 ? -value : value; }

/* Of a value of up to 64 bits, to the left or, if negative, to the right. Past 63, only its sign still matters. */
static inline exact shifted(exact value, int amount, bool rounds)
{
    if (amount >= 64) return times_power_of_two((value > 0) - (value < 0), 70);
    if (amount >= 0) return times_power_of_two(value, (unsigned)amount);
    amount = amount < -66 ? 66 : -amount;
    return (value + times_power_of_two(rounds, (unsigned)amount - 1)) >> amount;
}

static inline exact saturated(exact value, unsigned bits, uint32_t modes)
{
    bool is_signed = (modes & (LANES_SIGNED | LANES_TO_UNSIGNED)) == LANES_SIGNED;
    exact high = times_power_of_two(1, bits - is_signed) - 1, low = is_signed ? -high - 1 : 0;
    return value < low ? low : value > high ? high : value;
}

/* Lanes have at most 32 bits, so this needs no help from a library. */
static inline exact product(exact x, exact y) { return (exact)(int64_t)x * (int64_t)y; }

static inline exact high_half(exact value, exact addend, unsigned bits, uint32_t modes)
{
    value = times_power_of_two(value, !!(modes & LANES_DOUBLE)) + times_power_of_two(addend, bits);
    return shifted(value, -(int)bits, modes & LANES_ROUND);
}

static inline exact sum(exact x, exact y, bool subtracts, uint32_t modes)
{
    exact value = subtracts ? x - y : x + y;
    return modes & LANES_ABSOLUTE ? magnitude(value) : shifted(value, modes & LANES_HALVE ? -1 : 0, modes & LANES_ROUND);
}

/* Where the second is taken by its magnitude, the first is unsigned. */
static inline exact extreme(const struct lanes *v, exact x, exact y)
{
    if (v->modes & LANES_ABSOLUTE) x = extended((uint64_t)x, 8u * v->width, false), y = magnitude(y);
    return (x > y) == (v->function == VECTOR_MAX) ? x : y;
}

/* `index` is that of the sources' lanes. `d` is the result as it was. */
__attribute__((always_inline)) static inline exact lane_result(const struct lanes *v, unsigned width, const vector d,
                                                               const vector n, const vector m, unsigned index)
{
    uint32_t modes = v->modes;
    unsigned bits = 8 * width;
    bool is_signed = modes & LANES_SIGNED, subtracts = modes & LANES_SUBTRACT, exchanges = modes & LANES_EXCHANGE;
    exact x = lane(n, index, width, is_signed), y = lane(m, index ^ exchanges, width, is_signed);
    exact old = lane(d, index, width, is_signed);
    exact factor = modes & LANES_SWAP ? old : y, addend = modes & LANES_SWAP ? y : modes & LANES_ACCUMULATE ? old : 0;
    int amount = subtracts ? -(int8_t)y : (int8_t)y;
    switch (v->function) {
    case VECTOR_ADD: return sum(x, y, exchanges ? index % 2 == (v->constant == 270) : subtracts, modes);
    case VECTOR_MAX: case VECTOR_MIN: return extreme(v, x, y);
    case VECTOR_MULTIPLY: return times_power_of_two(product(x, factor), !!(modes & LANES_DOUBLE)) + addend;
    case VECTOR_MULTIPLY_HIGH: return high_half(product(x, factor), addend, bits, modes);
    case VECTOR_DUAL_HIGH: {
        if (index % 2 != exchanges) return old;
        exact other = product(lane(n, index ^ 1, width, true), lane(m, index ^ !exchanges, width, true));
        return high_half(sum(product(x, y), other, subtracts, 0), 0, bits, modes);
    }
    case VECTOR_SHIFT: return shifted(x, amount, modes & LANES_ROUND);
    case VECTOR_INSERT: return shifted(x, amount, false) | (old & ~shifted(extended(~0ull, bits, false), amount, false));
    case VECTOR_LEADING: return (int)bits - is_signed - bit_length((uint32_t)(y < 0 ? ~y : y), false);
    case VECTOR_REVERSE: return lane(m, index ^ ((unsigned)v->constant / width - 1), width, false);
    default: { /* VECTOR_REVERSE_BITS, of the lowest y */
        unsigned count = (uint8_t)y < bits ? (uint8_t)y : bits;
        return (uint64_t)__builtin_bitreverse32((uint32_t)x) >> (32 - count);
    }
    }
}

/* What a reduction has after this lane. */
static inline exact reduced(const struct lanes *v, exact total, const vector n, const vector m, unsigned index)
{
    bool is_signed = v->modes & LANES_SIGNED, subtracts = v->modes & LANES_SUBTRACT;
    exact x = lane(n, index ^ !!(v->modes & LANES_EXCHANGE), v->width, is_signed), y = lane(m, index, v->width, is_signed);
    if (v->function == VECTOR_TOTAL) return total + sum(x, y, subtracts, v->modes);
    if (v->function < VECTOR_TOTAL) return extreme(v, total, y);
    exact term = subtracts && index % 2 ? -product(x, y) : product(x, y);
    return total + (v->function == VECTOR_DOT_HIGH ? shifted(term, -8, true) : term);
}

/* By Arm's numbers of conditions. */
static inline bool compares(exact x, exact y, unsigned condition)
{
    bool holds = condition < 2 ? x == y : condition / 2 == 1 || condition / 2 == 5 ? x >= y : x > y;
    return holds != condition % 2;
}
