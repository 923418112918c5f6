/* A second Cortex-M33, for fault trials: an interpreter of the integer and DSP instructions. Unlike
 * Unicorn it stops anywhere, stores at full speed, and has a state that is a plain struct.
 * engine/faults/translate.py makes its operations. */
#pragma once
#include "engine.h"

/* After r0-r15 and s0-s31: the flags, which stand for APSR in a register set, then constants. */
enum { CPU_N = 48, CPU_Z, CPU_C, CPU_V, CPU_GE, CPU_Q, CPU_ZERO, CPU_ONES, CPU_DISCARD, CPU_REGISTERS = 64 };

/* The first eleven take `rotate_right(r[m], amount) & imm` as their second operand. */
enum {
    OP_SETS_FLAGS = 1,
    OP_ARITHMETIC_SHIFT = 2, /* instead of the rotation */
    OP_AND = 0, OP_BIC = 4, OP_ORR = 8, OP_ORN = 12, OP_EOR = 16, OP_ADD = 20, OP_ADC = 24, OP_SUB = 28,
    OP_SBC = 32, OP_RSB = 36, OP_INSERT = 40,
    OP_MOVE = 44, OP_MOVE_PAIR, OP_MOVT, OP_SIGN_EXTEND, OP_EXTEND16, OP_SHIFT, OP_RRX, OP_CLZ, OP_RBIT, OP_REV,
    OP_REV16, OP_REVSH, OP_MRS, OP_MSR,
    OP_MLA, OP_MLS, OP_MULS, OP_MULTIPLY_LONG, OP_SMLAXY, OP_SMLAWY, OP_SMLAD, OP_SMLALD, OP_SMLALXY, OP_SMMLA,
    OP_USADA8, OP_UDIV, OP_SDIV,
    OP_UADD8, OP_USUB8, OP_UADD16, OP_USUB16, OP_SADD16, OP_SSUB16, OP_PARALLEL, OP_SEL, OP_SATURATE,
    OP_SATURATE16, OP_QADD,
    OP_LDR, OP_LDRH, OP_LDRSH, OP_LDRB, OP_LDRSB, OP_LDRD, OP_LDM, OP_STR, OP_STRH, OP_STRB, OP_STRD, OP_STM,
    OP_VLDR, OP_VSTR,
    OP_B, OP_BL, OP_BEQ, OP_BNE, OP_BCC, OP_CBZ, OP_CBNZ, OP_BX, OP_BLX, OP_ADD_PC, OP_TABLE,
    OP_LDR_PC, OP_LDM_PC,
    OP_IT, OP_NOP, OP_SLEEP, OP_STUB, OP_UNDEFINED, OP_UNKNOWN, OP_RETURN,
    OP_CONTINUE, /* no instruction: straight code carries on at another operation */
    OP_COUNT
};

/* Bits of `mode`. */
enum {
    MODE_SIGNED = 1, MODE_SUBTRACT = 2, MODE_EXCHANGE = 4, MODE_ACCUMULATE = 8, MODE_ADD_HALVES = 16,
    MODE_ROUND = 16, MODE_DOUBLE = 16, MODE_BYTES = 8, MODE_SATURATE = 16, MODE_HALVE = 32
};

struct op {
    uint8_t code, d, n, m, a, amount;
    uint8_t mode; /* or the bit of r[a] that becomes the carry, a condition, or a kind of shift */
    uint32_t imm;
    int32_t step; /* added to a base register; the bits that an insertion keeps; a branch target's index */
};

/* What only slow paths need to know of an operation. */
struct op_facts {
    uint64_t reads, writes;
    uint32_t pc;
    bool quiet_in_it;
};

struct program {
    struct op *ops; /* index 0 is never used */
    struct op_facts *facts;
};

/* A mapped range. Offsets from `hot_start` to `hot_end` hold all that the clean run touches, and are
 * copied for each trial. Stores elsewhere widen the wild range, which is put back from `pristine`. */
struct area {
    uint32_t start, size;
    uint32_t hot_start, hot_end, wild_start, wild_end;
    uint32_t image_offset; /* of the hot bytes, in an image of all areas' */
    bool writable;
    uint8_t *data;
    const uint8_t *pristine;
    uint32_t *op_index;    /* by halfword; NULL unless executable */
};

struct cpu_state {
    uint32_t r[CPU_REGISTERS]; /* N is bit 31 of its word, Z is set if its word is 0, GE is a byte mask */
    uint32_t next;             /* index of an operation */
    uint32_t it;               /* ITSTATE */
    uint64_t slots;            /* run so far */
    uint32_t event;            /* requests served so far */
};

enum { HALT_NONE, HALT_RETURN, HALT_CRASH, HALT_HANG, HALT_REJOINED, HALT_UNKNOWN, HALT_OFF_TAPE };
enum { REQUEST_LOAD, REQUEST_STORE, REQUEST_SLEEP, REQUEST_STUB, REQUEST_RESUME };
/* What the clean run did first to a byte, within a stretch. */
enum { USE_NONE = 0, USE_WRITE = 1, USE_READ = 0xff };

struct cpu {
    struct cpu_state state;
    int halt;
    uint32_t window_start, window_size; /* where up to a word is reached with no further check */
    uint8_t *window;
    struct area *areas;
    size_t area_count;
    uint32_t mailbox_start, mailbox_size;
    struct program *program;
    void (*translate)(uint32_t pc);
    uint32_t (*request)(struct cpu *cpu, int kind, uint32_t address, uint32_t value);
    /* These act only while the window is closed. */
    bool is_surveying;       /* accesses widen the hot ranges */
    uint8_t *uses;           /* an image, to note first uses in */
    uint32_t spoiled_stores; /* one bit for each coming store: take its value from `spoiled_values` */
    const uint32_t *spoiled_values;
};

/* The operation at `pc`; 0, and a halt, if there is none. */
uint32_t cpu_locate(struct cpu *cpu, uint32_t pc);
/* Runs until a halt, or until `limit` slots have run. */
void cpu_run(struct cpu *cpu, uint64_t limit);
/* False for an IT slot whose condition fails. */
bool cpu_will_execute(const struct cpu *cpu);
/* Passes over the next instruction as if it were a NOP. */
void cpu_skip(struct cpu *cpu);
/* The host's address of `count` bytes about to be accessed; NULL unless one area has them all. */
uint8_t *cpu_reach(struct cpu *cpu, uint32_t address, uint32_t count, bool is_store);
uint32_t cpu_apsr(const struct cpu_state *state);
/* Sets the parts of APSR that `mask` covers. */
void cpu_set_apsr(struct cpu_state *state, uint32_t value, uint32_t mask);
