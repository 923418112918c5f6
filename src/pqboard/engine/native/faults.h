/* Fault trials on the interpreter: record the clean run once, then branch off it again and again. */
#pragma once
#include "cpu.h"

/* `registers` is a register set, in which APSR stands for N, Z, C and V; `stores` has a bit for each
 * word that the instruction stores. */
enum { FAULT_SKIP, FAULT_ZERO, FAULT_RANDOM, FAULT_REPLY };
struct fault {
    uint64_t registers;
    uint32_t slot, stores, model, part;
};

/* The tape: each request that the clean run made of the Python models, and what they did to memory. */
enum {
    TRANSFER_EXPECT,  /* memory must hold `data` */
    TRANSFER_GATHER,  /* a piece of a message to hash, which may differ from `data` */
    TRANSFER_RECHECK, /* that piece must not have changed since */
    TRANSFER_DELIVER  /* `data` is stored or, if the message differed, a piece of its digest */
};
struct transfer {
    uint32_t kind, address, count, offset;
    const uint8_t *data;
};
struct event {
    uint32_t kind, address, value, answer;
    uint32_t registers[2], arguments[2]; /* which a stub reads, and what they held */
    uint32_t first_transfer, transfer_count;
};

struct checkpoint {
    struct cpu_state state;
    uint64_t read_first, written; /* registers, up to the next checkpoint */
    uint64_t live;                /* registers whose value here can still matter */
};

struct output {
    const uint8_t *data;
    uint32_t size;
};

struct rig {
    struct cpu cpu;
    uint64_t seed, hang_bound;

    const struct event *events;
    const struct transfer *transfers;
    uint32_t event_count;
    uint8_t *message, digest[32];
    uint32_t message_size;
    bool message_differs;
    bool is_live; /* the models themselves answer */
    bool is_polling; /* they would give the same answer to the same load again */
    uint32_t poll_address, poll_answer;
    uint32_t (*serve)(int kind, uint32_t address, uint32_t value);
    void (*hash)(uint32_t size); /* of `message`, into `digest` */

    /* Checkpoint k is at slot k * spacing, and has image k of `images` and of `uses`. */
    struct checkpoint *checkpoints;
    uint32_t checkpoint_count, spacing, image_size;
    uint8_t *images, *uses;
    struct cpu_state cursor; /* the clean run, just before the slot to be faulted */
    uint8_t *cursor_image;

    const struct output *outputs;
    uint32_t output_count, output_size;
};

/* The replacement for the `word`th result of a slot. */
uint32_t fault_value(uint64_t seed, uint32_t slot, uint32_t word);
/* Runs the call with live models, widening the hot ranges. `path` gets slots as `record_path` gives them. */
void rig_survey(struct rig *rig, uint32_t *path, uint64_t capacity);
/* Runs the call from the tape, filling the checkpoints, and noting first uses after each. */
void rig_record(struct rig *rig);
/* One trial for each fault. Each gives a halt; and for HALT_RETURN, a row of r0 and then the outputs. */
void rig_try(struct rig *rig, const struct fault *faults, size_t count, uint8_t *halts, uint8_t *rows);
