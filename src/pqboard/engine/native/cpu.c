/* The interpreter's loop. Each handler ends in its own jump to the next, which the host predicts well. */
#include "cpu.h"
#include "cpu_arithmetic.inc"
#include "cpu_memory.inc"

#define D r[op->d]
#define N r[op->n]
#define M r[op->m]
#define A r[op->a]
#define PC (cpu->program->facts[op - ops].pc)
#define LONG ((uint64_t)A << 32 | D)
#define SET_LONG(value) ({ uint64_t wide = (value); D = (uint32_t)wide, A = wide >> 32; })
#define UNLESS_HALTED(value) ({ uint32_t got = (value); if (cpu->halt) goto out; got; })

#define DISPATCH do { if (__builtin_expect(!--budget, 0)) goto out; goto *handlers[op->code]; } while (0)
#define NEXT do { op++; DISPATCH; } while (0)
#define JUMP(pc) do { op = ops + UNLESS_HALTED(cpu_locate(cpu, (pc))); DISPATCH; } while (0)
#define EXCHANGE(pc) do { uint32_t to = (pc); if (to & 1) JUMP(to - 1); goto UNDEFINED; } while (0)
#define BRANCH_IF(condition) do { \
        if (!(condition)) NEXT; \
        if (!op->step) op->step = UNLESS_HALTED(cpu_locate(cpu, op->imm)); \
        op = ops + op->step; DISPATCH; } while (0)

#define LOAD(type, address) ({ uint32_t offset = (address) - window_start; \
        __builtin_expect(offset < window_size, 1) ? *(type *)(window + offset) \
            : UNLESS_HALTED(load_far(cpu, offset + window_start, sizeof(type))); })
#define STORE(type, address, value) ({ uint32_t offset = (address) - window_start; \
        if (__builtin_expect(offset < window_size, 1)) *(type *)(window + offset) = (value); \
        else UNLESS_HALTED((store_far(cpu, offset + window_start, sizeof(type), (value)), 0)); })
#define ADDRESS (N + (M << op->amount) + op->imm)
#define REQUIRE_ALIGNED if (N % 4) goto UNDEFINED
#define WRITE_BACK if (op->step) N += op->step
#define LOAD_INTO(target, type, cast) \
    { uint32_t value = (cast)LOAD(type, ADDRESS); WRITE_BACK; target = value; }
#define LIST(each) { \
        REQUIRE_ALIGNED; \
        uint32_t address = N - op->amount, base = N, *first = &D; \
        for (uint32_t list = op->imm; list; list &= list - 1, address += 4) { \
            uint32_t *reg = first + __builtin_ctz(list); each; } \
        if (op->step) N = base + op->step; }

#define FORMS(name, plain, flagged) \
    name##_0: { uint32_t x = N, y = rotate_right(M, op->amount) & op->imm; D = (plain); NEXT; } \
    name##_1: { uint32_t x = N, y = rotate_right(M, op->amount) & op->imm; D = (flagged); NEXT; } \
    name##_2: { uint32_t x = N, y = (int32_t)M >> op->amount & op->imm; D = (plain); NEXT; } \
    name##_3: { uint32_t x = N, y = (int32_t)M >> op->amount & op->imm; D = (flagged); NEXT; }
#define LOGICAL(name, value) FORMS(name, value, (r[CPU_C] = A >> op->mode & 1, r[CPU_N] = r[CPU_Z] = (value)))
#define SUM(name, left, right, carry) FORMS(name, left + right + carry, add_with_flags(r, left, right, carry))
#define FOUR(name) [OP_##name] = &&name##_0, &&name##_1, &&name##_2, &&name##_3
#define ONE(name) [OP_##name] = &&name

/* Runs up to `budget` instructions, at least one, taking no notice of an IT block. Stops after an IT. */
static void interpret(struct cpu *cpu, uint64_t budget)
{
    static const void *const handlers[OP_COUNT] = {
        FOUR(AND), FOUR(BIC), FOUR(ORR), FOUR(ORN), FOUR(EOR), FOUR(ADD), FOUR(ADC), FOUR(SUB), FOUR(SBC),
        FOUR(RSB), FOUR(INSERT), ONE(MOVE), ONE(MOVE_PAIR), ONE(MOVT), ONE(SIGN_EXTEND), ONE(EXTEND16),
        ONE(SHIFT), ONE(RRX), ONE(CLZ), ONE(RBIT), ONE(REV), ONE(REV16), ONE(REVSH), ONE(MRS), ONE(MSR),
        ONE(MLA), ONE(MLS), ONE(MULS), ONE(MULTIPLY_LONG), ONE(SMLAXY), ONE(SMLAWY), ONE(SMLAD), ONE(SMLALD),
        ONE(SMLALXY), ONE(SMMLA), ONE(USADA8), ONE(UDIV), ONE(SDIV), ONE(UADD8), ONE(USUB8), ONE(UADD16),
        ONE(USUB16), ONE(SADD16), ONE(SSUB16), ONE(PARALLEL), ONE(SEL), ONE(SATURATE), ONE(SATURATE16),
        ONE(QADD), ONE(LDR), ONE(LDRH), ONE(LDRSH), ONE(LDRB), ONE(LDRSB), ONE(LDRD), ONE(LDM), ONE(STR),
        ONE(STRH), ONE(STRB), ONE(STRD), ONE(STM), ONE(B), ONE(BL), ONE(BEQ), ONE(BNE), ONE(BCC), ONE(CBZ),
        ONE(CBNZ), ONE(BX), ONE(BLX), ONE(ADD_PC), ONE(TABLE), ONE(LDR_PC), ONE(LDM_PC), ONE(IT), ONE(NOP),
        ONE(SLEEP), ONE(STUB), ONE(UNDEFINED), ONE(UNKNOWN), ONE(RETURN), ONE(CONTINUE), ONE(VLDR), ONE(VSTR),
    };
    uint32_t *const r = cpu->state.r;
    struct op *const ops = cpu->program->ops, *op = ops + cpu->state.next;
    const uint32_t window_start = cpu->window_start, window_size = cpu->window_size;
    uint8_t *const window = cpu->window;
    cpu->state.slots += budget;
    goto *handlers[op->code];

    LOGICAL(AND, x & y) LOGICAL(BIC, x & ~y) LOGICAL(ORR, x | y) LOGICAL(ORN, x | ~y) LOGICAL(EOR, x ^ y)
    LOGICAL(INSERT, (x & op->step) | y)
    SUM(ADD, x, y, 0) SUM(ADC, x, y, r[CPU_C]) SUM(SUB, x, ~y, 1) SUM(SBC, x, ~y, r[CPU_C]) SUM(RSB, ~x, y, 1)

MOVE: D = M & op->imm; NEXT;
MOVE_PAIR: D = N, A = M; NEXT;
MOVT: D = (uint16_t)D | op->imm; NEXT;
SIGN_EXTEND: D = N + ((int32_t)rotate_right(M, op->amount) >> op->imm); NEXT;
EXTEND16: D = extend_and_add16(N, rotate_right(M, op->amount), op->mode); NEXT;
SHIFT: D = shift_by_register(r, N, (uint8_t)M, op->mode); NEXT;
RRX: {
    uint32_t value = M, result = value >> 1 | r[CPU_C] << 31;
    if (op->mode) r[CPU_C] = value & 1, r[CPU_N] = r[CPU_Z] = result;
    D = result; NEXT;
}
CLZ: D = M ? __builtin_clz(M) : 32; NEXT;
RBIT: D = __builtin_bitreverse32(M); NEXT;
REV: D = __builtin_bswap32(M); NEXT;
REV16: D = rotate_right(__builtin_bswap32(M), 16); NEXT;
REVSH: D = half(__builtin_bswap32(M), 16); NEXT;
MRS: D = cpu_apsr(&cpu->state); NEXT;
MSR: cpu_set_apsr(&cpu->state, M, op->imm); NEXT;

MLA: D = A + N * M; NEXT;
MLS: D = A - N * M; NEXT;
MULS: D = r[CPU_N] = r[CPU_Z] = N * M; NEXT;
MULTIPLY_LONG:
    SET_LONG((op->mode & MODE_SIGNED ? (uint64_t)((int64_t)(int32_t)N * (int32_t)M) : (uint64_t)N * M) +
             (op->mode & MODE_ACCUMULATE ? LONG : op->mode & MODE_ADD_HALVES ? (uint64_t)D + A : 0));
    NEXT;
SMLAXY: D = wrap_and_set_q(r, (int64_t)(int32_t)A + half(N, op->amount) * half(M, op->imm)); NEXT;
SMLAWY: D = wrap_and_set_q(r, (int32_t)A + ((int64_t)(int32_t)N * half(M, op->imm) >> 16)); NEXT;
SMLAD: D = wrap_and_set_q(r, (int32_t)A + dual_product(N, M, op->mode)); NEXT;
SMLALD: SET_LONG(LONG + dual_product(N, M, op->mode)); NEXT;
SMLALXY: SET_LONG(LONG + half(N, op->amount) * half(M, op->imm)); NEXT;
SMMLA: {
    uint64_t product = (int64_t)(int32_t)N * (int32_t)M, rounding = op->mode & MODE_ROUND ? 1u << 31 : 0;
    D = (((uint64_t)A << 32) + (op->mode & MODE_SUBTRACT ? -product : product) + rounding) >> 32; NEXT;
}
USADA8: D = A + absolute_differences(N, M); NEXT;
UDIV: D = M ? N / M : 0; NEXT;
SDIV: D = M ? (uint32_t)((int64_t)(int32_t)N / (int32_t)M) : 0; NEXT;

UADD8: D = add_lanes(r, N, M, BYTE_TOPS, 0); NEXT;
USUB8: D = subtract_lanes(r, N, M, BYTE_TOPS, 0); NEXT;
UADD16: D = add_lanes(r, N, M, HALF_TOPS, 0); NEXT;
USUB16: D = subtract_lanes(r, N, M, HALF_TOPS, 0); NEXT;
SADD16: D = add_lanes(r, N, M, HALF_TOPS, HALF_TOPS); NEXT;
SSUB16: D = subtract_lanes(r, N, M, HALF_TOPS, HALF_TOPS); NEXT;
PARALLEL: D = parallel(r, N, M, op->mode); NEXT;
SEL: D = (N & r[CPU_GE]) | (M & ~r[CPU_GE]); NEXT;
SATURATE: D = saturate(r, (int32_t)(M << op->amount) >> op->a, op->imm, op->mode); NEXT;
SATURATE16:
    D = (uint16_t)saturate(r, half(M, 0), op->imm, op->mode) |
        saturate(r, half(M, 16), op->imm, op->mode) << 16;
    NEXT;
QADD: {
    int64_t y = (int32_t)(op->mode & MODE_DOUBLE ? saturate(r, 2 * (int64_t)(int32_t)M, 32, true) : M);
    D = saturate(r, (int32_t)N + (op->mode & MODE_SUBTRACT ? -y : y), 32, true); NEXT;
}

VLDR: REQUIRE_ALIGNED;
LDR: LOAD_INTO(D, any_word, uint32_t) NEXT;
LDRH: LOAD_INTO(D, any_half, uint16_t) NEXT;
LDRSH: LOAD_INTO(D, any_half, int16_t) NEXT;
LDRB: LOAD_INTO(D, uint8_t, uint8_t) NEXT;
LDRSB: LOAD_INTO(D, uint8_t, int8_t) NEXT;
LDRD: {
    REQUIRE_ALIGNED;
    uint32_t address = N + op->imm, low = LOAD(any_word, address), high = LOAD(any_word, address + 4);
    WRITE_BACK;
    D = low, A = high; NEXT;
}
LDM: LIST(*reg = LOAD(any_word, address)) NEXT;
VSTR: REQUIRE_ALIGNED;
STR: STORE(any_word, ADDRESS, D); WRITE_BACK; NEXT;
STRH: STORE(any_half, ADDRESS, D); WRITE_BACK; NEXT;
STRB: STORE(uint8_t, ADDRESS, D); WRITE_BACK; NEXT;
STRD: REQUIRE_ALIGNED; STORE(any_word, N + op->imm, D); STORE(any_word, N + op->imm + 4, A); WRITE_BACK; NEXT;
STM: LIST(STORE(any_word, address, *reg)) NEXT;

B: BRANCH_IF(true);
BL: r[REG_LR] = (PC + 4) | 1; BRANCH_IF(true);
BEQ: BRANCH_IF(!r[CPU_Z]);
BNE: BRANCH_IF(r[CPU_Z]);
BCC: BRANCH_IF(condition_holds(r, op->mode));
CBZ: BRANCH_IF(!N);
CBNZ: BRANCH_IF(N);
BX: EXCHANGE(M);
BLX: { uint32_t target = M; r[REG_LR] = (PC + 2) | 1; EXCHANGE(target); }
ADD_PC: JUMP((M + op->imm) & ~1u);
TABLE: {
    uint32_t entry = op->amount ? LOAD(any_half, ADDRESS) : LOAD(uint8_t, ADDRESS);
    JUMP(PC + 4 + 2 * entry);
}
LDR_PC: LOAD_INTO(r[REG_PC], any_word, uint32_t) EXCHANGE(r[REG_PC]);
LDM_PC: LIST(*reg = LOAD(any_word, address)) EXCHANGE(r[REG_PC]);

IT: cpu->state.it = op->imm, op++, budget--; goto out;
NOP: NEXT;
SLEEP: UNLESS_HALTED(cpu->request(cpu, REQUEST_SLEEP, 0, 0)); NEXT;
STUB: r[0] = UNLESS_HALTED(cpu->request(cpu, REQUEST_STUB, PC, 0)); EXCHANGE(r[REG_LR]);
CONTINUE:
    if (!op->step) op->step = UNLESS_HALTED(cpu_locate(cpu, op->imm));
    op = ops + op->step;
    goto *handlers[op->code];
UNDEFINED: halt(cpu, HALT_CRASH); goto out;
UNKNOWN: halt(cpu, HALT_UNKNOWN); goto out;
RETURN: halt(cpu, HALT_RETURN);
out:
    cpu->state.slots -= budget;
    cpu->state.next = (uint32_t)(op - ops);
}

/* Makes `next` a real instruction, so that two states at one address compare equal. */
static void settle(struct cpu *cpu)
{
    const struct op *op = &cpu->program->ops[cpu->state.next];
    if (!cpu->halt && op->code == OP_CONTINUE) cpu->state.next = op->step ? op->step : cpu_locate(cpu, op->imm);
    if (cpu->program->ops[cpu->state.next].code == OP_RETURN) halt(cpu, HALT_RETURN);
}

static void leave_slot(struct cpu_state *state)
{
    state->it = state->it & 7 ? (state->it & 0xe0) | (state->it << 1 & 0x1f) : 0;
}

bool cpu_will_execute(const struct cpu *cpu)
{
    return !cpu->state.it || condition_holds(cpu->state.r, cpu->state.it >> 4);
}

void cpu_skip(struct cpu *cpu)
{
    leave_slot(&cpu->state);
    cpu->state.next++, cpu->state.slots++;
    settle(cpu);
}

static void run_it_slot(struct cpu *cpu)
{
    struct cpu_state *state = &cpu->state;
    if (!cpu_will_execute(cpu)) return cpu_skip(cpu);
    uint32_t *r = state->r, index = state->next, flags[] = {r[CPU_N], r[CPU_Z], r[CPU_C], r[CPU_V]};
    uint8_t code = cpu->program->ops[index].code;
    leave_slot(state);
    /* The architecture leaves these unpredictable. */
    if (code >= OP_B && code <= OP_IT && (state->it || code == OP_IT)) return halt(cpu, HALT_UNKNOWN);
    interpret(cpu, 1);
    if (cpu->program->facts[index].quiet_in_it) __builtin_memcpy(&r[CPU_N], flags, sizeof flags);
    settle(cpu);
}

void cpu_run(struct cpu *cpu, uint64_t limit)
{
    while (!cpu->halt && cpu->state.slots < limit) {
        if (cpu->state.it) run_it_slot(cpu);
        else interpret(cpu, limit - cpu->state.slots), settle(cpu);
    }
}
