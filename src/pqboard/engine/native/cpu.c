/* The executor, as it runs with no observer compiled into it. */
#include "cpu_private.inc"

static void run_plainly(struct cpu *cpu, uint64_t limit);

#define LOOP run_plainly
#include "cpu_loop.inc"

void cpu_run(struct cpu *cpu, uint64_t limit)
{
    const struct observer *first = cpu->observers;
    if (cpu->halt) return;
    if (first && !first->next && first->run) first->run(cpu, limit);
    else run_plainly(cpu, limit);
}

void cpu_reset(struct cpu *cpu, uint32_t pc)
{
    cpu->halt = HALT_NONE;
    cpu->state = (struct cpu_state){.r = {[CPU_ONES] = ~0u}};
    cpu->state.next = locate(cpu, pc);
}

bool cpu_will_execute(const struct cpu *cpu)
{
    return !cpu->state.it || condition_holds(cpu->state.r, cpu->state.it >> 4);
}

unsigned cpu_touched(const struct cpu *cpu, struct unit *units)
{
    return touched(cpu, &cpu->sites[cpu->state.next], units);
}

void cpu_skip(struct cpu *cpu)
{
    cpu->state.it = next_it_state(cpu->state.it);
    cpu->state.next++, cpu->state.instructions++;
    cpu_run(cpu, 0); /* to a real instruction */
}

uint32_t cpu_read(const struct cpu *cpu, unsigned reg)
{
    if (reg == REG_PC) return cpu->sites[cpu->state.next].pc;
    if (reg == REG_FPSCR) return read_fpscr(cpu);
    return reg == REG_APSR ? cpu_apsr(&cpu->state) : cpu->state.r[reg == REG_VPR ? CPU_VPR : reg];
}

void cpu_write(struct cpu *cpu, unsigned reg, uint32_t value)
{
    if (reg == REG_PC) cpu->state.next = locate(cpu, value & ~1u);
    else if (reg == REG_APSR) cpu_set_apsr(&cpu->state, value, ~0u);
    else if (reg == REG_FPSCR) write_fpscr(cpu, value);
    else if (reg == REG_VPR) cpu->state.r[CPU_VPR] = (value & VPR_P0) | (value >> 16 & 15) * 0x110000;
    else cpu->state.r[reg] = value;
}

void clear_registers(struct cpu *cpu, uint64_t registers)
{
    for (; registers; registers &= registers - 1) cpu_write(cpu, (unsigned)__builtin_ctzll(registers), 0);
}
