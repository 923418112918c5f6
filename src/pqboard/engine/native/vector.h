/* What a Helium instruction or a long shift does, beyond its `struct op`. engine/isa/vector_forms.py names these. */
#pragma once
#include <stdint.h>

enum {
    /* A lane of the result from a lane of each source. */
    VECTOR_AND, VECTOR_BIC, VECTOR_ORR, VECTOR_ORN, VECTOR_EOR, VECTOR_ADD, VECTOR_MAX, VECTOR_MIN,
    VECTOR_MULTIPLY, VECTOR_MULTIPLY_HIGH, VECTOR_DUAL_HIGH, VECTOR_CARRYLESS, VECTOR_SHIFT, VECTOR_INSERT,
    VECTOR_LEADING, VECTOR_REVERSE, VECTOR_REVERSE_BITS,
    /* With no Q register as their result, these and MAX and MIN reduce the lanes to r[d] and r[a]. */
    VECTOR_TOTAL, VECTOR_DOT, VECTOR_DOT_HIGH,
    VECTOR_SELECT, VECTOR_COUNT, VECTOR_ADD_WITH_CARRY, VECTOR_SHIFT_WITH_CARRY,
    VECTOR_COMPARE, VECTOR_TAIL, VECTOR_INVERT, VECTOR_BLOCK,
    VECTOR_LOAD, VECTOR_STORE
};

enum {
    LANES_SIGNED = 1, LANES_SUBTRACT = 2, LANES_EXCHANGE = 4, LANES_ACCUMULATE = 8, LANES_SATURATE = 16,
    LANES_TO_UNSIGNED = 32, LANES_ROUND = 64, LANES_HALVE = 128, LANES_DOUBLE = 256, LANES_ABSOLUTE = 512,
    LANES_SWAP = 1024, /* the result is a factor, and the second source is what is added */
    LANES_WIDEN = 2048, LANES_NARROW = 4096, LANES_TOP = 8192, LANES_WRAP = 16384,
    LANES_INTERLEAVE = 32768,
    LANES_P0 = 65536 /* a load or a store of the predicate */
};

struct lanes {
    uint64_t constant; /* with r[m], the second source where there is no `qm` */
    uint32_t modes;
    uint8_t function, width; /* the bytes in a source's lane */
    uint8_t qd, qn, qm;      /* the index of each one's first word, or 0. A gather's addresses are in `qm` */
    uint8_t block;           /* the mask of the VPT block that it opens, or 0 */
    uint8_t size, count, stage; /* of a transfer: the bytes of a lane in memory, and VLD<count><stage> */
};

/* `size` bytes of memory, to or from `width` bytes of the registers, which start `place` bytes into r[]. */
struct unit {
    uint32_t address;
    uint16_t place;
    uint8_t size, width;
    uint8_t byte; /* its place among the 16 that a vector instruction moves */
};
enum { MAX_UNITS = 32 };
