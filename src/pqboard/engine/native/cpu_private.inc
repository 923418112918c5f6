/* What the executor's loop takes from its other files. */
#pragma once
#include "common.inc"
#include "cpu_arithmetic.inc"
#include "cycles.inc"
#include "vector.inc"

#define PRIVATE __attribute__((visibility("hidden")))
#define APSR_NZCV 0xf0000000u
#define FPSCR_WRITABLE 0xf7c0009fu
#define FPSCR_OF_HELIUM 0x080f0000u /* QC, FZ16 and LTPSIZE */
#define CONTEXT_IS_SECURE 0x80000000u /* SFPA, as FPCXTNS has it */

/* These three happen in the middle of the instruction `op`, with `budget` left of its stretch. */
PRIVATE uint32_t request(struct cpu *cpu, const struct op *op, uint64_t budget, int kind, uint32_t address,
                         uint32_t value);
PRIVATE uint32_t load_slowly(struct cpu *cpu, const struct op *op, uint64_t budget, uint32_t address,
                             uint32_t count);
PRIVATE void store_slowly(struct cpu *cpu, const struct op *op, uint64_t budget, uint32_t address,
                          uint32_t count, uint32_t value);

PRIVATE uint32_t read_special(const struct cpu_state *state, unsigned sysm, bool has_fpu);
PRIVATE void write_special(struct cpu_state *state, unsigned sysm, unsigned mask, uint32_t value);
PRIVATE void change_masks(uint32_t *r, unsigned bits);
/* What an arithmetic operation leaves in r[d]. */
PRIVATE uint32_t floating_point(uint32_t *r, const struct op *op, unsigned code);

PRIVATE void clear_registers(struct cpu *cpu, uint64_t registers);
PRIVATE void run_vector(uint32_t *r, const struct op *op, const struct lanes *lanes);
PRIVATE void shift_long(uint32_t *r, const struct op *op, const struct lanes *lanes);
PRIVATE void transfer_vector(struct cpu *cpu, const struct op *op, uint64_t budget, const struct instruction *instruction,
                             const struct tlb *tlb);

static inline uint32_t read_fpscr(const struct cpu *cpu)
{
    return cpu->state.r[CPU_FPSCR] ^ (cpu->core->has_helium ? NO_TAIL << LTPSIZE_SHIFT : 0);
}

static inline void write_fpscr(struct cpu *cpu, uint32_t value)
{
    uint32_t writable = FPSCR_WRITABLE | (cpu->core->has_helium ? FPSCR_OF_HELIUM : 0);
    cpu->state.r[CPU_FPSCR] = (value ^ NO_TAIL << LTPSIZE_SHIFT) & writable;
}

static inline uint32_t *index_at(const struct area *area, uint32_t pc)
{
    return &area->op_index[(pc - area->start) / 2];
}

/* As cpu_find, but with a halt if there is no code. */
static inline uint32_t locate(struct cpu *cpu, uint32_t pc)
{
    const struct area *area = cpu->code_area;
    uint32_t index = area && pc - area->start < area->size ? *index_at(area, pc) : 0;
    if (!index && !(index = cpu_find(cpu, pc))) halt(cpu, HALT_NOT_CODE, pc);
    return index;
}

/* Whether the core allows this unaligned access. If so, it is charged. */
static inline bool allows_unaligned(struct cpu *cpu, uint32_t address, uint32_t count, bool is_store)
{
    cpu->state.cycles += cpu->core->unaligned[is_store][count / 4][address % 4];
    if (cpu->core->traps_unaligned) halt(cpu, HALT_UNALIGNED, address);
    return !cpu->core->traps_unaligned;
}
