/* A core's timing, as data. engine/cores/ writes it, and says what each part means. */
#pragma once
#include "instruction.h"

/* The facts that the compiled code itself supplies or acts on. The low 16 bits are marks, which one
 * instruction leaves for the next, and Python numbers the bits from FIRST_STATIC_FACT on. */
enum {
    MARK_BITS = 16,
    FACT_TAKEN = 0x10000, FACT_SKIPPED = 0x20000, FACT_IN_IT = 0x40000, FACT_SETS_FLAGS = 0x80000,
    FACT_MISALIGNED = 0x100000, FACT_LATE_OPERAND = 0x200000, FACT_LATE_ACCUMULATOR = 0x400000,
    FACT_LATE_ADDRESS = 0x800000, FACT_SLOW = 0x1000000, FACT_RESULT_IS_LATE = 0x2000000,
    FACT_BASE_IS_LATE = 0x4000000,
    FIRST_STATIC_FACT = 27
};

struct rule {
    uint64_t when, unless, notes;
    uint64_t families;
    uint16_t leaves;
    int8_t cycles, per_word;
};

struct core {
    const struct rule *rules;
    size_t rule_count;
    uint64_t skipped_family;
    bool traps_unaligned;
    bool has_helium;
    uint8_t unaligned[2][2][4]; /* by load or store, halfword or word, and the address's low bits */
    uint8_t divide_by_zero, divide_small, divide_base, divide_bits_per_cycle;
    bool multiplies_end_early;
    uint8_t multiply[2][4][4];  /* by whether it accumulates, then by which halves of each factor are not 0 */
    uint8_t sign_matters[4][4]; /* a signed one takes a cycle more if n (bit 0) or m (bit 1) is negative */
};

/* What some straight code cost when it met this pipeline. A pipeline is the marks, and above them the set
 * of registers whose values are late. */
struct memo {
    uint64_t before, after;
    uint32_t key, cycles, next;
};
