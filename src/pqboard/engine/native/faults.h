/* Fault trials: record the clean run once, then branch off it again and again. */
#pragma once
#include "cpu.h"

/* target/fault_models.py describes a strike, and this is one at a slot of the call, counted from 0. */
struct fault {
    uint64_t registers; /* a register set, in which APSR stands for N, Z, C and V */
    uint32_t slot;
    uint32_t model, part; /* only name it */
    uint32_t skips;
    uint32_t stores; /* a bit for each word that the instruction stores */
    uint32_t keep, invert, is_random;
    uint32_t gap;   /* unless 0, it strikes again this many slots later */
    uint32_t reply; /* unless 0, it does nothing but zero this reply of a device, counted from 1 */
};

/* The recording: each request that the clean run made of Python, and what that did to memory. */
enum {
    TRANSFER_EXPECT,  /* memory must hold `data` */
    TRANSFER_GATHER,  /* a piece of a device's input, which may differ from `data` */
    TRANSFER_RECHECK, /* that piece must not have changed since */
    TRANSFER_DELIVER  /* `data` is stored or, if the input differed, a piece of the new output */
};
struct transfer {
    uint32_t kind, address, count, offset;
    const uint8_t *data;
};
struct event {
    uint32_t slot, kind, address, value, answer;
    uint32_t registers[2], arguments[2]; /* which a stub reads, and what they held */
    uint32_t result_registers[2], results[2]; /* which it writes, and what */
    uint32_t first_transfer, transfer_count;
};

/* The clean run's next use of a byte or register, from a checkpoint on. It is USE_STRETCH times the number
 * of the last checkpoint before that use, plus USE_WRITES if it is overwritten unread. */
enum { USE_WRITES = 1, USE_STRETCH = 2, USE_NEVER = 0x7fff };
enum { TRACKED_GE = 48, TRACKED_COUNT, GE_BITS = 0xf0000 }; /* after r0-r15 and s0-s31 */

struct checkpoint {
    struct cpu_state state;
    int16_t uses[TRACKED_COUNT];
    int16_t next_request; /* as a read */
};

struct output {
    const uint8_t *data;
    uint32_t size;
};

/* A variable of the ELF: where it is, and what the clean run leaves in it. */
struct variable {
    uint32_t area, offset, size;
    const uint8_t *final;
};
enum { MOST_VARIABLES = 4 }; /* that one trial names as changed */

/* A function reaches to the start of the next. It is new if the clean run never entered it. */
struct function_start {
    uint32_t address, end;
    bool is_new;
};
struct call_watch {
    struct observer observer;
    const struct function_start *functions;
    uint32_t function_count;
    const struct function_start *current;
    uint64_t after_branch; /* the slot after the last branch */
    uint32_t entered;      /* the new function that the run has not come back from, or 0 */
    uint32_t return_address;
    bool was_return;       /* the last branch */
    bool is_lost;
};

/* How one trial went. */
struct trial {
    uint32_t halt;
    uint32_t is_unchanged; /* the fault left everything as the clean run does */
    uint32_t entered;      /* after a crash or a hang, as in `struct call_watch` */
    uint32_t fault_address;
};
/* What a call that ended gave. The outputs follow it. */
struct answer {
    uint32_t returned, pc;
    uint32_t variables[MOST_VARIABLES]; /* those that differ, each as its index plus one */
};

/* How a trial can end, beyond the processor's halts. */
enum { HALT_HANG = 64, HALT_REJOINED, HALT_OFF_RECORD };
enum { REQUEST_RESUME = 16 };

/* The injector's view of the area of the same index. */
struct area_use {
    struct range hot;      /* whole pages, with all that the clean run touches. Each trial puts them back */
    uint32_t image_offset; /* of those, in an image of all areas' */
    struct range at_entry; /* as for cpu_restore */
    const uint8_t *saved_at_entry;
};

struct injector {
    struct cpu *cpu;
    struct area_use *area_uses;
    uint64_t seed, hang_bound, pair_patience;
    const uint32_t *reached; /* the clean run's addresses, in order */
    uint32_t reached_count, clean_length;
    struct call_watch *calls;
    bool stops_at_new_functions;

    const struct event *events;
    const struct transfer *transfers;
    uint32_t event_count, current_event;
    uint8_t *input;
    const uint8_t *new_output;
    uint32_t input_size;
    bool input_differs;
    bool is_live;    /* Python itself answers */
    bool stays_live; /* even once the devices are as they were in the clean run */
    bool is_polling; /* it would give the same answer to the same load again */
    uint32_t poll_address, poll_answer;
    uint32_t steady_answers; /* counts the loads that were answered so */
    uint32_t (*serve)(int kind, uint32_t address, uint32_t value);
    void (*recompute)(void); /* `new_output`, from `input`, for the current event */

    /* Checkpoint k is at slot k * spacing, and has image k of `images` and of `uses`. */
    struct checkpoint *checkpoints;
    uint32_t checkpoint_count, spacing, image_size;
    uint8_t *images;
    int16_t *uses;
    uint32_t stretch; /* whose uses are being noted */
    int64_t lag;      /* of the trial behind the clean run, in slots, at its last request */
    struct cpu_state cursor; /* the clean run, just before the slot to be faulted */
    uint8_t *cursor_image;
    struct cpu_state after; /* the clean run, just after the faulted slots */
    uint8_t *after_image;

    const struct output *outputs;
    uint32_t output_count, output_size;
    const struct variable *variables;
    uint32_t variable_count;
};

/* Runs the next instruction with the fault. False, with nothing run, if the fault can have no effect. */
bool inject(struct cpu *cpu, const struct fault *fault, uint64_t seed);
/* Runs a few instructions, up to `limit`. True if they are a loop that changes nothing, and so never ends. */
bool is_idling(struct cpu *cpu, uint64_t limit);

/* The address that each slot loads from. */
struct load_log {
    struct observer observer;
    uint32_t *addresses;
    uint64_t capacity;
};
void record_loads(struct observer *self, struct cpu *cpu, const struct site *site, bool executes);

/* For cpu->request and cpu->spy, with the injector as cpu->context. */
uint32_t answer_from_recording(struct cpu *cpu, int kind, uint32_t address, uint32_t value);
void widen_hot_range(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count, bool is_store);
void note_first_use(struct cpu *cpu, struct area *area, uint32_t offset, uint32_t count, bool is_store);

/* An observer's step. Restart it at the faulted slot. */
void watch_calls(struct observer *self, struct cpu *cpu, const struct site *site, bool executes);
void restart_call_watch(struct call_watch *watch, uint32_t pc);
/* Makes a run stop as it reaches a new function, which costs the other trials nothing. Code that is
 * translated later needs another call. */
void stop_at_new_functions(struct injector *injector, bool stops);

/* Runs the call from its entry, and fills the checkpoints. */
void injector_checkpoint(struct injector *injector);
/* One trial for each fault. One that halts with HALT_RETURN fills its row, with an answer and the outputs.
 * The machine must be at the entry before, and be restored to it after. */
void injector_try(struct injector *injector, const struct fault *faults, size_t count, struct trial *trials, uint8_t *rows);
