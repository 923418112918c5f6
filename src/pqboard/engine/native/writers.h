/* Remembers which instruction last wrote each byte and each register, and through which calls. */
#pragma once
#include "cpu.h"

/* `caller` is an index of `calls`, or 0 for none. */
struct writer {
    uint32_t pc, caller;
    uint8_t kind;
};
enum { WRITER_NONE, WRITER_INSTRUCTION, WRITER_DEVICE, WRITER_STUB };

/* After the registers of a register set. REG_APSR stands for N, Z, C and V, and this for Q and GE. */
enum { WRITER_STATUS = REG_VPR + 1, WRITER_REGISTERS };
enum { CALL_SLOTS = 262144, CALL_DEPTH = 256 };

struct area_writers {
    struct writer *bytes;
    struct range written;
};

/* It takes the calls in progress from the tracker, so it runs after that. */
struct writers {
    struct observer observer;
    const struct tracker *tracker;
    struct area_writers *memory; /* for each area */
    struct writer registers[WRITER_REGISTERS];
    struct writer *calls; /* a hash table of each chain of calls met */
    uint32_t call_count;
    uint32_t chain[CALL_DEPTH]; /* the calls that were last in progress, outermost first */
};

void record_writers(struct observer *self, struct cpu *cpu, const struct site *site, bool executes);
/* A writer at `pc`, inside the calls in progress. */
struct writer writer_at(struct writers *writers, uint32_t pc, uint8_t kind);
void set_writer(struct writers *writers, const struct cpu *cpu, uint32_t address, uint32_t count, struct writer writer);
