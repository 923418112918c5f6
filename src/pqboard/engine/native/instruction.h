/* One encoding as the compiled code sees it. engine/cpu/ fills it from the typed instruction. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vector.h"

/* Bits of a register set, as in engine/isa/registers.py. */
enum { REG_SP = 13, REG_LR = 14, REG_PC = 15, REG_S0 = 16, REG_APSR = 48, REG_FPSCR = 49, REG_VPR = 50 };

/* The first eleven take `rotate_right(r[m], amount) & imm` as their second operand. */
enum {
    OP_SETS_FLAGS = 1,
    OP_ARITHMETIC_SHIFT = 2, /* instead of the rotation */
    OP_AND = 0, OP_BIC = 4, OP_ORR = 8, OP_ORN = 12, OP_EOR = 16, OP_ADD = 20, OP_ADC = 24, OP_SUB = 28,
    OP_SBC = 32, OP_RSB = 36, OP_INSERT = 40,
    OP_MOVE = 44, OP_MOVE_PAIR, OP_MOVT, OP_SIGN_EXTEND, OP_EXTEND16, OP_SHIFT, OP_CLZ, OP_RBIT, OP_REV,
    OP_REV16, OP_REVSH,
    OP_AFTER_RRX, /* puts r[a], under RRX, in the scratch register; then runs as the operation `step` */
    OP_MLA, OP_MLS, OP_MULS, OP_LONG_MULTIPLY, OP_SMLAXY, OP_SMLAWY, OP_SMLAD, OP_SMLALD, OP_SMLALXY, OP_SMMLA,
    OP_USADA8, OP_UDIV, OP_SDIV,
    OP_UADD8, OP_USUB8, OP_UADD16, OP_USUB16, OP_SADD16, OP_SSUB16, OP_LANES, OP_SEL, OP_SATURATE,
    OP_SATURATE16, OP_QADD,
    OP_LDR, OP_LDRH, OP_LDRSH, OP_LDRB, OP_LDRSB, OP_LDRD, OP_LDM, OP_LOAD_ALIGNED,
    OP_STR, OP_STRH, OP_STRB, OP_STRD, OP_STM, OP_STORE_ALIGNED, OP_CLREX,
    OP_B, OP_BL, OP_BEQ, OP_BNE, OP_BCC, OP_CBZ, OP_CBNZ, OP_BX, OP_BLX, OP_BLXNS, OP_ADD_PC, OP_TABLE,
    OP_LDR_PC, OP_LDM_PC,
    OP_IT, OP_NOP, OP_SLEEP, OP_MRS, OP_MSR, OP_CPS, OP_TT, OP_VMRS, OP_VMSR,
    OP_FABS, OP_FNEG, OP_FADD, OP_FMUL, OP_FDIV, OP_FSQRT, OP_FMLA, OP_FFMA, OP_FCMP, OP_FMAX, OP_FSEL,
    OP_FRINT, OP_TO_FIXED, OP_FROM_FIXED, OP_TO_HALF, OP_FROM_HALF,
    OP_CSEL, OP_DO_LOOP, OP_WHILE_LOOP, OP_LOOP_END, OP_LONG_SHIFT, OP_VECTOR, OP_VECTOR_TRANSFER,
    OP_CLEAR, OP_LOAD_CONTEXT, OP_STORE_CONTEXT,
    OP_TRAP, OP_UNDEFINED, OP_UNKNOWN,
    /* These are no instructions. */
    OP_WATCHED,  /* stands in for the operation of its site */
    OP_CONTINUE, /* straight code carries on at the address `imm`, whose index is `step` once known */
    OP_RETURN,
    OP_COUNT
};

/* Bits of `mode`. No operation takes two that share a value. */
enum {
    MODE_SIGNED = 1, MODE_SUBTRACT = 2, MODE_EXCHANGE = 4, MODE_ACCUMULATE = 8, MODE_ADD_HALVES = 16,
    MODE_ROUND = 16, MODE_DOUBLE = 16, MODE_BYTES = 8, MODE_SATURATE = 16, MODE_HALVE = 32, MODE_N_TOP = 16,
    MODE_M_TOP = 32, MODE_EXCLUSIVE = 8, MODE_NEGATE = 4, MODE_EXACT = 8, MODE_TAIL = 1,
    /* These act only in Python. */
    MODE_LINK = 0, MODE_DESCEND = 0, MODE_INVERT = 0, MODE_INCREMENT = 0, MODE_FLAGS = 0, MODE_P0 = 0,
    /* Roundings, in the order of FPSCR's. With none, FPSCR chooses. */
    MODE_NEAREST = 16, MODE_UP = 32, MODE_DOWN = 48, MODE_TO_ZERO = 64, MODE_AWAY = 80
};

/* `d`, `n`, `m` and `a` are indices of registers. A high result goes to `a`. */
struct op {
    uint8_t code, d, n, m, a, amount;
    uint8_t mode; /* or the bit of r[a] that becomes the carry, a condition, or a kind of shift */
    uint32_t imm;
    int32_t step; /* added to a base register; the bits that an insertion keeps; a branch target's index */
};

enum {
    IS_BRANCH = 1, /* may write PC */
    IS_CALL = 2,
    IS_IT = 4,
    IS_LOAD = 8,   /* or a table branch */
    IS_STORE = 16,
    IS_VARIABLE_TIME = 32,
    SETS_FLAGS = 64,
    QUIET_IN_IT = 128, /* but not in an IT block */
    MAY_LOWER_SP = 256,
    FROM_PC = 512,         /* PC + 4 is to be added to the operation's `imm` and the access's `offset` */
    FROM_ALIGNED_PC = 1024, /* the same, rounded down to a word */
    IS_VECTOR = 2048        /* then only `touched` of vector.inc knows what it loads or stores */
};

/* `count` units of `width` bytes, 4 apart, from `r[base] + (r[index] << shift) + offset`. */
struct access {
    uint8_t base, index, shift, width, count;
    uint32_t offset;
};

/* What a core's rules may ask about it. The masks are register sets. */
struct demands {
    uint64_t facts;
    uint64_t results, written_back;
    uint64_t operands, accumulators, address;
    uint64_t family;
};

struct instruction {
    struct op op;
    uint32_t encoding;
    uint16_t kind;
    uint8_t size;
    uint64_t reads, writes;
    struct access access;
    struct demands demands;
    struct lanes lanes;
};
