/* The engine's compiled core. Python reads every header in this folder through cffi, which drops the
 * lines that start with '#': keep to plain declarations and enums. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bits of a register set: r0-r15, s0-s31, then the status registers. */
enum { REG_SP = 13, REG_LR = 14, REG_PC = 15, REG_S0 = 16, REG_APSR = 48, REG_FPSCR = 49, REG_COUNT = 50 };

/* What an instruction is. */
enum {
    IS_BRANCH = 1,       /* may write PC */
    IS_CONDITIONAL = 2,  /* Bcc, CBZ, CBNZ */
    IS_CALL = 4,
    IS_IT = 8,
    IS_DIVIDE = 16,
    IS_LOAD = 32,
    IS_STORE = 64,
    IS_STACK_LIST = 128, /* PUSH, POP */
    IS_SLEEP = 256,      /* WFI, WFE, YIELD, which make Unicorn return */
    LOADS_PC = 512,
    FOLDS_BACK = 1024,   /* can issue with the 16-bit instruction before it */
    FOLDS_AHEAD = 2048,  /* or with the one after it */
    SETS_FLAGS = 4096,   /* N, Z, C or V; see `sets_flags` for IT blocks */
    QUIET_IN_IT = 8192,  /* a 16-bit form that sets flags only outside an IT block */
    IS_MULS = 16384,
    IS_WATCHED = 32768,  /* Python is called before it runs */
    IS_RETURN_POINT = 65536,
    IS_UNDEFINED = 131072,
    NEEDS_ALIGNMENT = 262144 /* `base` must be a multiple of 4, which Unicorn does not check */
};

struct instruction {
    uint64_t writes;       /* register set, without PC */
    uint64_t needs;        /* registers whose late result stalls it */
    uint64_t late;         /* registers that it delivers late */
    uint64_t executions;   /* the profile, since Python last cleared it; skipped IT slots count */
    uint64_t cycles_spent;
    uint32_t kind;
    uint8_t size;          /* 0 until decoded */
    uint8_t cycles;
    uint8_t it_slots;
    uint8_t base, dividend, divisor, is_signed;
};

struct code_region {
    uint32_t start, size;
    struct instruction *instructions; /* one per halfword */
};

/* All that the cycle model and the IT tracking remember. Copying it is a snapshot. */
struct core {
    uint64_t instructions, cycles;
    uint64_t late;
    struct instruction *previous;
    uint32_t pc;            /* of `previous` */
    uint32_t previous_kind; /* 0 if it was skipped */
    uint32_t lowest_sp;
    uint32_t it_slots;      /* still to come */
    bool in_it;             /* `previous` is a slot of an IT block */
    bool can_pair, folded, folded_on_flags, after_stack_list, set_flags, moved_sp;
};

enum { RUNNING, RETURNED, LIMIT_REACHED, STOPPED, BAD_ACCESS, NOT_CODE, UNDEFINED, UNALIGNED, EXCEPTION };

struct machine;
/* Called for each slot before it runs, with `core` already counting it. A skipped IT slot is reported
 * late: just before the next instruction that does run, whose register state it shares. */
typedef void (*observer)(struct machine *m, uint32_t pc, const struct instruction *instruction, bool executed);

struct machine {
    struct core core;
    void *uc;
    int register_ids[REG_COUNT], apsr_write_id;
    struct code_region code; /* the region that ran last */
    struct code_region *regions;
    size_t region_count;
    uint64_t limit;          /* on core.instructions */
    bool untimed;            /* faster, and core.cycles means nothing */
    int state;
    uint32_t fault_address, fault_kind;
    observer observe;
    void *observer_data;
    void (*decode)(uint32_t pc);
    void (*watch)(uint32_t pc);
};

/* Adds the hooks to m->uc. */
int attach(struct machine *m);
/* Reports bad accesses to these addresses. Any memory hook slows the stores it covers, so leave RAM out. */
int guard_range(struct machine *m, uint32_t first, uint32_t last);
/* Runs from `pc` until m->state changes or Unicorn fails; returns Unicorn's error code. */
int run(struct machine *m, uint32_t pc);
/* Ends the run. Inside an IT block, Unicorn first finishes the block. */
void stop(struct machine *m, int state);
/* For every hook on a data access. Before such a hook Unicorn writes the IT state out, as if for an
 * exception, and never takes it back, so the code after an IT block would run as part of it. */
void drop_it_state(const struct machine *m);
uint32_t read_register(const struct machine *m, unsigned index);
void write_register(const struct machine *m, unsigned index, uint32_t value);
/* The decoded instruction at `pc`, or NULL outside the code. */
struct instruction *instruction_at(struct machine *m, uint32_t pc);

/* An observer that keeps the last `capacity` slots: the PC, with bit 0 set if it was skipped. */
struct path {
    uint32_t *slots;
    uint64_t capacity, count;
};
void record_path(struct machine *m, uint32_t pc, const struct instruction *instruction, bool executed);

typedef uint64_t (*register_load)(void *uc, uint64_t offset, unsigned size, void *data);
typedef void (*register_store)(void *uc, uint64_t offset, unsigned size, uint64_t value, void *data);
/* A peripheral whose registers these two serve. */
int map_registers(struct machine *m, uint32_t base, uint32_t size, register_load load, register_store store);
