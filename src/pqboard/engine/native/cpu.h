/* The executor: an interpreter of Thumb that stops anywhere, and whose state is a plain struct.
 *
 * Python reads every header in this folder through cffi, which drops the lines that start with '#':
 * keep to plain declarations and enums. */
#pragma once
#include "cycles.h"
#include "instruction.h"

/* After r0-r15 and s0-s31. N is bit 31 of its word, Z is set if its word is 0, and GE is a byte mask. */
enum {
    CPU_N = 48, CPU_Z, CPU_C, CPU_V, CPU_GE, CPU_Q,
    CPU_ZERO, CPU_ONES, CPU_SCRATCH, /* for operands that an instruction lacks */
    CPU_FPSCR,
    CPU_EXCLUSIVE, /* the address that the exclusive monitor holds, inverted; 0 for none */
    CPU_MSP, CPU_PSP, CPU_MSPLIM, CPU_PSPLIM, CPU_PRIMASK, CPU_BASEPRI, CPU_UNUSED, CPU_FAULTMASK,
    CPU_CONTROL,
    CPU_BANK = 9, /* the non-secure copies of those nine follow */
    CPU_VPR = 77,
    CPU_REGISTERS
};

/* Copying this, and the memory, is a snapshot. */
struct cpu_state {
    uint32_t r[CPU_REGISTERS];
    uint32_t next;         /* the index of an operation */
    uint32_t it;           /* ITSTATE */
    uint32_t previous;     /* the index of the last operation to run, if the run is timed */
    uint32_t lowest_sp;    /* likewise only if it is timed */
    uint32_t requests;     /* made so far */
    uint64_t instructions; /* failed IT slots count */
    uint64_t cycles;
    uint64_t pipeline;     /* see cycles.h */
};

/* An instruction at an address. It has the same index as its operation. */
struct site {
    const struct instruction *instruction; /* NULL for an operation that is no instruction */
    uint32_t pc;
    uint32_t first_memo;
};

/* Offsets into an area; empty if they are equal. */
struct range {
    uint32_t start, end;
};

struct area {
    uint32_t start, size;
    bool writable;
    uint8_t *data;
    struct range written; /* whole pages. A writable area is zero outside it */
    uint32_t *op_index;   /* by halfword; NULL unless executable */
    struct range code;    /* holds all that has been translated */
};

/* Pages that an access reaches with no further check. A tag is the page's last address. */
enum { PAGE_BYTES = 256, TLB_ENTRIES = 1024 };
struct tlb {
    uint32_t tags[TLB_ENTRIES];
    uint8_t *pages[TLB_ENTRIES];
};

/* The addresses of a device's registers. */
struct window {
    uint32_t start, size;
};

/* Addresses whose loads are noted. Their pages stay out of the TLB. */
struct noted_range {
    uint32_t start, size;
    bool was_read;
};

enum {
    HALT_NONE, HALT_RETURN,
    HALT_STOPPED,                         /* by an observer or a request */
    HALT_UNKNOWN,                         /* the core has this instruction, but the engine does not */
    HALT_FULL,                            /* no room for more operations */
    HALT_CRASH,                           /* the chip would fault at this and all that follow */
    HALT_UNDEFINED, HALT_TRAP, HALT_UNALIGNED, HALT_READ_UNMAPPED, HALT_WRITE_UNMAPPED, HALT_READ_ONLY,
    HALT_NOT_CODE, HALT_NOT_THUMB
};
enum { REQUEST_LOAD, REQUEST_STORE, REQUEST_SLEEP, REQUEST_WATCH };

struct cpu;

/* The first member of each observer's own struct. `step` is called before each instruction, and before
 * each IT slot whose condition fails. `state.next` is then that instruction's index. */
struct observer {
    void (*step)(struct observer *self, struct cpu *cpu, const struct site *site, bool executes);
    struct observer *next;
    /* If there is no other observer, this runs in cpu_run's place. See cpu_loop.inc. */
    void (*run)(struct cpu *cpu, uint64_t limit);
};

struct cpu {
    struct cpu_state state;
    int halt;
    uint32_t fault_address;

    const struct core *core;
    bool is_timed; /* otherwise it is faster, and the cycles mean nothing */
    uint32_t first_unpriced, slot_facts;
    struct memo *memos;
    uint32_t memo_count, memo_capacity;
    struct observer *observers;

    struct op *ops; /* straight code lies in consecutive ones. Index 0 means none */
    struct site *sites;
    uint32_t op_count, op_capacity;
    uint32_t return_point;
    bool has_rewritten_code;
    struct area *code_area; /* where the last jump went */
    void (*translate)(uint32_t pc);

    struct area *areas;
    size_t area_count;
    const struct window *windows;
    size_t window_count;
    uint32_t (*request)(struct cpu *cpu, int kind, uint32_t address, uint32_t value);
    /* Sees every access to an area. It makes them all slow. */
    void (*spy)(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count, bool is_store);
    void *context; /* for `request` and `spy` */
    uint32_t spoiled_stores; /* one bit for each coming store: take its value from `spoiled_values` */
    const uint32_t *spoiled_values;
    uint32_t spoiled_keep; /* the bits of the true value that are xored into it */
    struct tlb loads, stores;
    struct noted_range *noted;
    size_t noted_count;
};

/* Stands at `pc` with every register and count zero, and only the Z flag set. */
void cpu_reset(struct cpu *cpu, uint32_t pc);
/* Runs until a halt, or until `state.instructions` is `limit`. */
void cpu_run(struct cpu *cpu, uint64_t limit);
/* False for an IT slot whose condition fails. */
bool cpu_will_execute(const struct cpu *cpu);
/* The memory that the next instruction, a load or a store, will touch. `units` holds MAX_UNITS. */
unsigned cpu_touched(const struct cpu *cpu, struct unit *units);
/* Passes over the next instruction, at no cost. */
void cpu_skip(struct cpu *cpu);
/* By the numbers of a register set. */
uint32_t cpu_read(const struct cpu *cpu, unsigned reg);
void cpu_write(struct cpu *cpu, unsigned reg, uint32_t value);
uint32_t cpu_apsr(const struct cpu_state *state);
/* Sets the parts of APSR that `mask` covers. */
void cpu_set_apsr(struct cpu_state *state, uint32_t value, uint32_t mask);

/* Adds the instruction at `pc` to the straight code being translated. False if that ends there. */
bool cpu_append(struct cpu *cpu, uint32_t pc, const struct instruction *instruction);
/* The index of the operation at `pc`, translated if need be; 0 if there is no code. */
uint32_t cpu_find(struct cpu *cpu, uint32_t pc);
/* Whether REQUEST_WATCH is made before the instruction at `pc`. It does nothing until that is translated. */
void cpu_watch(struct cpu *cpu, uint32_t pc, bool is_watched);

/* The host's address of `count` bytes about to be accessed, as the processor would; NULL if it could not. */
uint8_t *cpu_reach(struct cpu *cpu, uint32_t address, uint32_t count, bool is_store);
/* Someone other than the processor has changed these bytes of an area. */
void cpu_note_write(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count);
/* Makes these offsets the area's written range, and fills it from `saved`. The rest becomes zero. */
void cpu_restore(struct cpu *cpu, struct area *area, uint32_t start, uint32_t end, const uint8_t *saved);
/* Drops the translations that no longer match memory. */
void cpu_review_code(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count);
/* Needed after a written range shrinks. */
void cpu_forget_stores(struct cpu *cpu);
bool cpu_is_device(const struct cpu *cpu, uint32_t address);
