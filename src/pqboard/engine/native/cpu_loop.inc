/* The executor's loop. Each handler ends in its own jump to the next, which the host predicts well.
 *
 * A run is a series of stretches, and only between two does it look at limits, IT blocks, watches, observers
 * and cycles. A stretch is one instruction if anything observes it, straight code if the run is timed, and
 * otherwise as long as it can be.
 *
 * Whoever includes this names the function as LOOP. An observer for which speed matters can have its own
 * copy, with stretches of straight code, by defining these too:
 *   OBSERVER_LOCALS                    declarations
 *   OBSERVE_FIRST(site, executes)      before the first instruction of a stretch
 *   OBSERVE_NEXT(index)                before each of the others
 *   OBSERVE_LAST                       after the last, with `op` at what comes next; it may be left out
 *   OBSERVER_DONE                      as the run ends */
#include "cpu_private.inc"

#ifdef OBSERVE_NEXT
#define HAS_OWN_OBSERVER true
#define DISPATCH goto observe
#else
#define HAS_OWN_OBSERVER false
#define DISPATCH goto *handlers[op->code]
#define OBSERVER_LOCALS
#define OBSERVER_DONE
#define OBSERVE_FIRST(site, executes) \
    for (struct observer *each = cpu->observers; each && !cpu->halt; each = each->next) each->step(each, cpu, site, executes)
#endif
#ifndef OBSERVE_LAST
#define OBSERVE_LAST
#endif

/* What TT answers where there is no MPU or SAU: readable, writable and secure. */
#define SECURE_READ_WRITE 0x004c0000u

#define D r[op->d]
#define N r[op->n]
#define M r[op->m]
#define A r[op->a]
#define PC (cpu->sites[op - ops].pc)
#define INSTRUCTION (cpu->sites[op - ops].instruction)
#define LONG ((uint64_t)A << 32 | D)
#define SET_LONG(value) ({ uint64_t wide = (value); D = (uint32_t)wide, A = (uint32_t)(wide >> 32); })
#define HALF_N half(N, op->mode & MODE_N_TOP)
#define HALF_M half(M, (op->mode & MODE_M_TOP) / 2)
#define UNLESS_HALTED(value) ({ uint32_t got = (value); if (unlikely(cpu->halt)) goto halted; got; })
#define HALT(why, address) do { halt(cpu, why, address); goto halted; } while (0)

#define NEXT do { op++; if (unlikely(!--budget)) goto pause; DISPATCH; } while (0)
#define GO_TO(index) do { op = ops + (index); if (!--budget || ends_at_branches) goto pause; DISPATCH; } while (0)
#define JUMP(pc) GO_TO(UNLESS_HALTED(locate(cpu, (pc))))
#define EXCHANGE(pc) do { uint32_t to = (pc); if (!(to & 1)) HALT(HALT_NOT_THUMB, to); JUMP(to - 1); } while (0)
#define BRANCH_IF(condition) do { \
        if (!(condition)) NEXT; \
        if (unlikely(!op->step)) op->step = (int32_t)UNLESS_HALTED(locate(cpu, op->imm)); \
        GO_TO(op->step); } while (0)

/* The tag is compared with the last byte's page, so an access that crosses pages misses. */
#define ENTRY(at) ((at) / PAGE_BYTES % TLB_ENTRIES)
#define HITS(tlb, at, type) likely(tlb->tags[ENTRY(at)] == (((at) + (uint32_t)sizeof(type) - 1) | (PAGE_BYTES - 1)))
#define HOST(tlb, at, type) (*(type *)(tlb->pages[ENTRY(at)] + (at) % PAGE_BYTES))
#define LOAD(type, at) (HITS(loads, at, type) ? HOST(loads, at, type) \
                                              : UNLESS_HALTED(load_slowly(cpu, op, budget, at, sizeof(type))))
#define STORE(type, at, value) do { \
        if (HITS(stores, at, type)) HOST(stores, at, type) = (type)(value); \
        else UNLESS_HALTED((store_slowly(cpu, op, budget, at, sizeof(type), (value)), 0)); } while (0)
#define ADDRESS(type, is_store) ({ uint32_t sum = N + (M << op->amount) + op->imm; \
        if (unlikely(sum % sizeof(type)) && !allows_unaligned(cpu, sum, sizeof(type), is_store)) goto halted; \
        sum; })
#define ALIGNED(address, size) ({ uint32_t sum = (address); if (unlikely(sum % (size))) HALT(HALT_UNALIGNED, sum); sum; })
#define WRITE_BACK N += (uint32_t)op->step
#define LOAD_INTO(target, type, cast) \
    { uint32_t at = ADDRESS(type, false), value = (uint32_t)(cast)LOAD(type, at); if (op->step) WRITE_BACK; target = value; }
#define STORE_D(type) { uint32_t at = ADDRESS(type, true); STORE(type, at, D); if (op->step) WRITE_BACK; }
#define LIST(each) { \
        uint32_t at = ALIGNED(N - op->amount, 4), *lowest = &D; \
        for (uint32_t list = op->imm; list; list &= list - 1, at += 4) { \
            uint32_t *reg = lowest + __builtin_ctz(list); each; } \
        if (op->step) WRITE_BACK; }

#define FORMS(name, plain, flagged) \
    name##_0: { uint32_t x = N, y = rotate_right(M, op->amount) & op->imm; D = (plain); NEXT; } \
    name##_1: { uint32_t x = N, y = rotate_right(M, op->amount) & op->imm; D = (flagged); NEXT; } \
    name##_2: { uint32_t x = N, y = (uint32_t)((int32_t)M >> op->amount) & op->imm; D = (plain); NEXT; } \
    name##_3: { uint32_t x = N, y = (uint32_t)((int32_t)M >> op->amount) & op->imm; D = (flagged); NEXT; }
#define LOGICAL(name, value) FORMS(name, value, (r[CPU_C] = A >> op->mode & 1, r[CPU_N] = r[CPU_Z] = (value)))
#define SUM(name, left, right, carry) FORMS(name, left + right + carry, add_with_flags(r, left, right, carry))
#define FOUR(name) [OP_##name] = &&name##_0, &&name##_1, &&name##_2, &&name##_3
#define ONE(name) [OP_##name] = &&name

static const struct tlb EMPTY_TLB;

void LOOP(struct cpu *cpu, uint64_t limit)
{
    static const void *const handlers[OP_COUNT] = {
        FOUR(AND), FOUR(BIC), FOUR(ORR), FOUR(ORN), FOUR(EOR), FOUR(ADD), FOUR(ADC), FOUR(SUB), FOUR(SBC),
        FOUR(RSB), FOUR(INSERT), ONE(MOVE), ONE(MOVE_PAIR), ONE(MOVT), ONE(SIGN_EXTEND), ONE(EXTEND16),
        ONE(SHIFT), ONE(CLZ), ONE(RBIT), ONE(REV), ONE(REV16), ONE(REVSH), ONE(AFTER_RRX),
        ONE(MLA), ONE(MLS), ONE(MULS), ONE(LONG_MULTIPLY), ONE(SMLAXY), ONE(SMLAWY), ONE(SMLAD), ONE(SMLALD),
        ONE(SMLALXY), ONE(SMMLA), ONE(USADA8), ONE(UDIV), ONE(SDIV), ONE(UADD8), ONE(USUB8), ONE(UADD16),
        ONE(USUB16), ONE(SADD16), ONE(SSUB16), ONE(LANES), ONE(SEL), ONE(SATURATE), ONE(SATURATE16), ONE(QADD),
        ONE(LDR), ONE(LDRH), ONE(LDRSH), ONE(LDRB), ONE(LDRSB), ONE(LDRD), ONE(LDM), ONE(LOAD_ALIGNED),
        ONE(STR), ONE(STRH), ONE(STRB), ONE(STRD), ONE(STM), ONE(STORE_ALIGNED), ONE(CLREX),
        ONE(B), ONE(BL), ONE(BEQ), ONE(BNE), ONE(BCC), ONE(CBZ), ONE(CBNZ), ONE(BX), ONE(BLX), ONE(BLXNS),
        ONE(ADD_PC), ONE(TABLE), ONE(LDR_PC), ONE(LDM_PC), ONE(IT), ONE(NOP), ONE(SLEEP), ONE(MRS), ONE(MSR),
        ONE(CPS), ONE(TT), ONE(VMRS), ONE(VMSR), [OP_FABS ... OP_FROM_HALF] = &&FLOAT,
        ONE(CSEL), ONE(DO_LOOP), ONE(WHILE_LOOP), ONE(LOOP_END), ONE(LONG_SHIFT), ONE(VECTOR), ONE(VECTOR_TRANSFER),
        ONE(CLEAR), ONE(LOAD_CONTEXT), ONE(STORE_CONTEXT),
        ONE(TRAP), ONE(UNDEFINED), ONE(UNKNOWN), ONE(CONTINUE), [OP_WATCHED] = &&pause, [OP_RETURN] = &&pause,
    };
    struct cpu_state *const state = &cpu->state;
    uint32_t *const r = state->r;
    struct op *const ops = cpu->ops, *op = ops + state->next;
    const bool is_timed = cpu->is_timed, ends_at_branches = is_timed || HAS_OWN_OBSERVER;
    const bool is_slow = cpu->spy || cpu->spoiled_stores;
    const struct tlb *const loads = is_slow ? &EMPTY_TLB : &cpu->loads, *const stores = is_slow ? &EMPTY_TLB : &cpu->stores;
    uint64_t budget, granted;
    uint32_t first, flags[4];
    bool is_quiet = false;
    OBSERVER_LOCALS;

resume: {
    unsigned code = op->code;
    if (unlikely(code > OP_WATCHED)) {
        if (code == OP_RETURN) goto returned;
        if (!op->step) op->step = (int32_t)locate(cpu, op->imm);
        if (!op->step) goto stopped;
        op = ops + op->step;
        goto resume;
    }
    if (unlikely(state->instructions >= limit)) goto stopped;
    const struct site *site = &cpu->sites[first = state->next = (uint32_t)(op - ops)];
    uint32_t it = state->it;
    bool executes = likely(!it) || condition_holds(r, it >> 4);
    granted = it || (cpu->observers && !HAS_OWN_OBSERVER) ? 1 : limit - state->instructions;
    if (unlikely(code == OP_WATCHED)) {
        code = site->instruction->op.code;
        if (executes) cpu->request(cpu, REQUEST_WATCH, site->pc, 0), state->requests++;
        if (cpu->halt) goto stopped;
    }
    OBSERVE_FIRST(site, executes);
    if (unlikely(cpu->halt)) goto stopped;
    budget = granted, state->instructions += granted;
    cpu->first_unpriced = first, cpu->slot_facts = 0;
    if (unlikely(it)) {
        unsigned kind = site->instruction->kind;
        state->it = next_it_state(it);
        cpu->slot_facts = FACT_IN_IT | (executes ? 0 : FACT_SKIPPED);
        if ((kind & IS_IT) || ((kind & IS_BRANCH) && state->it)) goto UNDEFINED; /* both are unpredictable */
        if (!executes) NEXT;
        if ((is_quiet = kind & QUIET_IN_IT)) __builtin_memcpy(flags, &r[CPU_N], sizeof flags);
    }
    goto *handlers[code];
}

#ifdef OBSERVE_NEXT
observe:
    if (unlikely(op->code >= OP_WATCHED)) goto pause;
    OBSERVE_NEXT((uint32_t)(op - ops));
    goto *handlers[op->code];
#endif

pause:
    state->instructions -= budget;
    if (unlikely(is_quiet)) __builtin_memcpy(&r[CPU_N], flags, sizeof flags), is_quiet = false;
    OBSERVE_LAST;
    if (is_timed) {
        uint32_t end = first + (uint32_t)(granted - budget), taken = op == ops + end ? 0 : FACT_TAKEN;
        if (likely(end > cpu->first_unpriced))
            charge(cpu, cpu->first_unpriced, end - cpu->first_unpriced, cpu->slot_facts | taken);
        state->previous = end - 1;
        if (r[REG_SP] < state->lowest_sp) state->lowest_sp = r[REG_SP];
    }
    goto resume;

halted:
    state->instructions -= budget;
    goto stopped;
returned:
    halt(cpu, HALT_RETURN, 0);
stopped:
    state->next = (uint32_t)(op - ops);
    OBSERVER_DONE;
    return;

    LOGICAL(AND, x & y) LOGICAL(BIC, x & ~y) LOGICAL(ORR, x | y) LOGICAL(ORN, x | ~y) LOGICAL(EOR, x ^ y)
    LOGICAL(INSERT, (x & (uint32_t)op->step) | y)
    SUM(ADD, x, y, 0) SUM(ADC, x, y, r[CPU_C]) SUM(SUB, x, ~y, 1) SUM(SBC, x, ~y, r[CPU_C]) SUM(RSB, ~x, y, 1)

MOVE: D = M & op->imm; NEXT;
MOVE_PAIR: D = N, A = M; NEXT;
MOVT: D = (uint16_t)D | op->imm; NEXT;
SIGN_EXTEND: D = N + (uint32_t)((int32_t)rotate_right(M, op->amount) >> op->imm); NEXT;
EXTEND16: D = extend_and_add16(N, rotate_right(M, op->amount), op->mode); NEXT;
SHIFT: D = shift_by_register(r, N, (uint8_t)M, op->mode); NEXT;
CLZ: D = M ? (uint32_t)__builtin_clz(M) : 32; NEXT;
RBIT: D = __builtin_bitreverse32(M); NEXT;
REV: D = __builtin_bswap32(M); NEXT;
REV16: D = rotate_right(__builtin_bswap32(M), 16); NEXT;
REVSH: D = (uint32_t)half(__builtin_bswap32(M), 16); NEXT;
AFTER_RRX: r[CPU_SCRATCH] = A >> 1 | r[CPU_C] << 31; goto *handlers[op->step];

MLA: D = A + N * M; NEXT;
MLS: D = A - N * M; NEXT;
MULS: D = r[CPU_N] = r[CPU_Z] = N * M; NEXT;
LONG_MULTIPLY:
    if (unlikely(cpu->core->multiplies_end_early)) charge_long_multiply(cpu, N, M, op->mode);
    SET_LONG((op->mode & MODE_SIGNED ? (uint64_t)((int64_t)(int32_t)N * (int32_t)M) : (uint64_t)N * M) +
             (op->mode & MODE_ACCUMULATE ? LONG : op->mode & MODE_ADD_HALVES ? (uint64_t)D + A : 0));
    NEXT;
SMLAXY: D = wrap_and_set_q(r, (int64_t)(int32_t)A + HALF_N * HALF_M); NEXT;
SMLAWY: D = wrap_and_set_q(r, (int32_t)A + ((int64_t)(int32_t)N * HALF_M >> 16)); NEXT;
SMLAD: D = wrap_and_set_q(r, (int32_t)A + dual_product(N, M, op->mode)); NEXT;
SMLALD: SET_LONG(LONG + (uint64_t)dual_product(N, M, op->mode)); NEXT;
SMLALXY: SET_LONG(LONG + (uint64_t)(HALF_N * HALF_M)); NEXT;
SMMLA: {
    uint64_t product = (uint64_t)((int64_t)(int32_t)N * (int32_t)M), rounding = op->mode & MODE_ROUND ? 1u << 31 : 0;
    D = (uint32_t)((((uint64_t)A << 32) + (op->mode & MODE_SUBTRACT ? -product : product) + rounding) >> 32); NEXT;
}
USADA8: D = A + absolute_differences(N, M); NEXT;
UDIV: charge_division(cpu, N, M, false); D = M ? N / M : 0; NEXT;
SDIV: charge_division(cpu, N, M, true); D = M ? (uint32_t)((int64_t)(int32_t)N / (int32_t)M) : 0; NEXT;

UADD8: D = add_lanes(r, N, M, BYTE_TOPS, 0); NEXT;
USUB8: D = subtract_lanes(r, N, M, BYTE_TOPS, 0); NEXT;
UADD16: D = add_lanes(r, N, M, HALF_TOPS, 0); NEXT;
USUB16: D = subtract_lanes(r, N, M, HALF_TOPS, 0); NEXT;
SADD16: D = add_lanes(r, N, M, HALF_TOPS, HALF_TOPS); NEXT;
SSUB16: D = subtract_lanes(r, N, M, HALF_TOPS, HALF_TOPS); NEXT;
LANES: D = any_lanes(r, N, M, op->mode); NEXT;
SEL: D = (N & r[CPU_GE]) | (M & ~r[CPU_GE]); NEXT;
SATURATE: D = saturate(r, (int32_t)(M << op->amount) >> op->step, op->imm, op->mode); NEXT;
SATURATE16: {
    uint32_t low = saturate(r, half(M, 0), op->imm, op->mode), high = saturate(r, half(M, 16), op->imm, op->mode);
    D = (uint16_t)low | high << 16; NEXT;
}
QADD: {
    int64_t y = (int32_t)(op->mode & MODE_DOUBLE ? saturate(r, 2 * (int64_t)(int32_t)M, 32, true) : M);
    D = saturate(r, (int32_t)N + (op->mode & MODE_SUBTRACT ? -y : y), 32, true); NEXT;
}

LDR: LOAD_INTO(D, any_word, uint32_t) NEXT;
LDRH: LOAD_INTO(D, any_half, uint16_t) NEXT;
LDRSH: LOAD_INTO(D, any_half, int16_t) NEXT;
LDRB: LOAD_INTO(D, uint8_t, uint8_t) NEXT;
LDRSB: LOAD_INTO(D, uint8_t, int8_t) NEXT;
LDRD: {
    uint32_t at = ALIGNED(N + op->imm, 4), low = LOAD(any_word, at), high = LOAD(any_word, at + 4);
    if (op->step) WRITE_BACK;
    D = low, A = high; NEXT;
}
LDM: LIST(*reg = LOAD(any_word, at)) NEXT;
LOAD_ALIGNED: { /* of `amount` bytes */
    uint32_t at = ALIGNED(N + op->imm, op->amount);
    D = op->amount == 4 ? LOAD(any_word, at) : op->amount == 2 ? (uint16_t)LOAD(any_half, at) : (uint8_t)LOAD(uint8_t, at);
    if (op->mode & MODE_EXCLUSIVE) r[CPU_EXCLUSIVE] = ~at;
    NEXT;
}
STR: STORE_D(any_word) NEXT;
STRH: STORE_D(any_half) NEXT;
STRB: STORE_D(uint8_t) NEXT;
STRD: {
    uint32_t at = ALIGNED(N + op->imm, 4);
    STORE(any_word, at, D); STORE(any_word, at + 4, A);
    if (op->step) WRITE_BACK;
    NEXT;
}
STM: LIST(STORE(any_word, at, *reg)) NEXT;
STORE_ALIGNED: {
    uint32_t at = ALIGNED(N + op->imm, op->amount);
    if (op->mode & MODE_EXCLUSIVE) {
        A = r[CPU_EXCLUSIVE] != ~at, r[CPU_EXCLUSIVE] = 0;
        if (A) NEXT;
    }
    if (op->amount == 4) STORE(any_word, at, D);
    else if (op->amount == 2) STORE(any_half, at, D);
    else STORE(uint8_t, at, D);
    NEXT;
}
CLREX: r[CPU_EXCLUSIVE] = 0; NEXT;

B: BRANCH_IF(true);
BL: r[REG_LR] = (PC + 4) | 1; BRANCH_IF(true);
BEQ: BRANCH_IF(!r[CPU_Z]);
BNE: BRANCH_IF(r[CPU_Z]);
BCC: BRANCH_IF(condition_holds(r, op->mode));
CBZ: BRANCH_IF(!N);
CBNZ: BRANCH_IF(N);
BX: EXCHANGE(M);
BLXNS: if (!(M & 1) && cpu_find(cpu, M)) goto UNKNOWN; /* the non-secure state is not modelled */
BLX: { uint32_t target = M; r[REG_LR] = (PC + 2) | 1; EXCHANGE(target); }
ADD_PC: JUMP((M + op->imm) & ~1u);
TABLE: {
    uint32_t at = op->amount ? ADDRESS(any_half, false) : ADDRESS(uint8_t, false);
    uint32_t entry = op->amount ? (uint16_t)LOAD(any_half, at) : (uint8_t)LOAD(uint8_t, at);
    JUMP(PC + 4 + 2 * entry);
}
LDR_PC: ALIGNED(N + (M << op->amount) + op->imm, 4); LOAD_INTO(r[REG_PC], any_word, uint32_t) EXCHANGE(r[REG_PC]);
LDM_PC: LIST(*reg = LOAD(any_word, at)) EXCHANGE(r[REG_PC]);

IT: state->it = op->imm, op++, budget--; goto pause;
NOP: NEXT;
SLEEP: UNLESS_HALTED(request(cpu, op, budget, REQUEST_SLEEP, 0, 0)); NEXT;
MRS: D = read_special(state, op->imm, op->mode); NEXT;
MSR: write_special(state, op->imm, op->amount, M); NEXT;
CPS: change_masks(r, op->imm); NEXT;
TT: D = SECURE_READ_WRITE; NEXT;
VMRS:
    if (op->d == REG_APSR) cpu_set_apsr(state, r[CPU_FPSCR], APSR_NZCV);
    else D = op->imm ? A & op->imm : read_fpscr(cpu);
    NEXT;
VMSR:
    if (op->imm) A ^= (A ^ M) & op->imm;
    else write_fpscr(cpu, M);
    NEXT;
FLOAT: D = floating_point(r, op, INSTRUCTION->op.code); NEXT;

CSEL: D = condition_holds(r, op->mode) ? N : (M ^ op->imm) + (uint32_t)op->step; NEXT;
WHILE_LOOP: if (!N) BRANCH_IF(true);
DO_LOOP:
    D = N;
    if (op->mode & MODE_TAIL) set_tail_size(r, op->amount);
    NEXT;
LOOP_END: {
    unsigned size = tail_size(r);
    if (!(op->mode & MODE_TAIL) && size != NO_TAIL) goto UNDEFINED;
    uint32_t lanes = size < NO_TAIL ? (uint32_t)VECTOR_BYTES >> size : 1;
    if (op->d == REG_LR && D <= lanes) {
        set_tail_size(r, NO_TAIL);
        NEXT;
    }
    D -= lanes;
    BRANCH_IF(true);
}
LONG_SHIFT: shift_long(r, op, &INSTRUCTION->lanes); NEXT;
VECTOR: run_vector(r, op, &INSTRUCTION->lanes); NEXT;
VECTOR_TRANSFER:
    UNLESS_HALTED((transfer_vector(cpu, op, budget, INSTRUCTION, INSTRUCTION->kind & IS_LOAD ? loads : stores), 0));
    NEXT;
CLEAR: clear_registers(cpu, INSTRUCTION->writes); NEXT;
LOAD_CONTEXT: {
    uint32_t at = ALIGNED(N + op->imm, 4);
    write_fpscr(cpu, LOAD(any_word, at) & ~APSR_NZCV);
    WRITE_BACK;
    NEXT;
}
STORE_CONTEXT: {
    uint32_t at = ALIGNED(N + op->imm, 4);
    STORE(any_word, at, (read_fpscr(cpu) & ~APSR_NZCV) | CONTEXT_IS_SECURE);
    WRITE_BACK;
    NEXT;
}

CONTINUE:
    if (ends_at_branches || unlikely(!op->step)) goto pause;
    op = ops + op->step;
    goto *handlers[op->code];
TRAP: HALT(HALT_TRAP, 0);
UNDEFINED: HALT(HALT_UNDEFINED, 0);
UNKNOWN: HALT(HALT_UNKNOWN, 0);
}
