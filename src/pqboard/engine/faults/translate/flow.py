"""Rules for loads, stores, branches and hints."""

import re

from pqboard.engine import thumb
from pqboard.engine.faults.translate.rules import (
    WORD,
    Op,
    Source,
    Unknown,
    number,
    operation,
    register,
    rule,
)
from pqboard.engine.thumb import LR, PC, S0, SP

_INDEXED = re.compile(r"\[(\w+)(?:, (?:#(-?\w+)|(\w+)(?:, lsl #(\d))?))?\](!?)")


def _addressing(source: Source, pc: int) -> Op:
    at = next(index for index, each in enumerate(source.operands) if each[0] == "[")
    match, after = _INDEXED.fullmatch(source.operands[at]), source.operands[at + 1 :]
    if match is None:
        raise Unknown
    base, offset, index, scale, writes_back = match.groups("")
    displacement = number(offset or "0")
    step = number(after[0]) if after else displacement * bool(writes_back)
    fields = {"m": register(index), "amount": int(scale or 0)} if index else {}
    if base == "pc" and not step:
        return {**fields, "imm": pc + displacement & WORD}
    if step and register(base) in source.instruction.transferred:
        raise Unknown
    return {**fields, "n": register(base), "imm": displacement & WORD, "step": step}


@rule("v?(ldr|str)(|h|b|sh|sb|d)")
def _transfer(source: Source, name: str, unit: str) -> Op:
    moved, fields = source.instruction.transferred, _addressing(source, source.pc + 4 & ~3)
    if moved == (PC,) and name + unit == "ldr":
        return operation("ldr_pc", **fields)
    if PC in moved or not moved or (name == "ldr" and len(set(moved)) < len(moved)):
        raise Unknown
    return operation(
        name + "d" if len(moved) == 2 else source.instruction.name,
        **dict(zip("da", moved, strict=False)),
        **fields,
    )


@rule("v?(push|pop|ldm|stm)(ia|db)?")
def _transfer_list(source: Source, name: str, order: str) -> Op:
    moved, on_stack = source.instruction.transferred, name in ("push", "pop")
    base = SP if on_stack else register(source.operands[0].rstrip("!"))
    writes_back, descends = on_stack or source.operands[0].endswith("!"), name == "push" or order == "db"
    is_load, size = source.instruction.is_load, 4 * len(moved)
    is_unpredictable = SP in moved or (writes_back and base in moved) or (PC in moved and LR in moved)
    if not moved or is_unpredictable or (PC in moved and not is_load):
        raise Unknown
    if source.instruction.name[0] == "v" and source.code[2] != len(moved):  # the list runs past s31
        raise Unknown
    first = S0 if moved[0] >= S0 else 0
    fields = {"d": first, "n": base, "imm": thumb.register_set(moved) >> first, "amount": size * descends}
    step = (-size if descends else size) * writes_back
    return operation("stm" if not is_load else "ldm_pc" if PC in moved else "ldm", **fields, step=step)


@rule("tb[bh]")
def _table_branch(source: Source) -> Op:
    return operation("table", **_addressing(source, source.pc + 4))


@rule("(b|bl|cbz|cbnz)")
def _branch(source: Source, name: str) -> Op:
    condition, target = source.instruction.condition, source.pc + number(source.operands[-1]) & WORD
    if condition:
        name = f"b{condition}" if condition in ("eq", "ne") else "bcc"
        return operation(name, imm=target, mode=thumb.CONDITIONS.index(condition))
    return operation(name, imm=target, **source.registers("n" if name[0] == "c" else ""))


@rule("(bx|blx)")
def _branch_to_register(source: Source, name: str) -> Op:
    return operation("unknown" if source.code[0] & 7 else name, **source.registers("m"))


@rule("it[te]*")
def _if_then(source: Source) -> Op:
    return operation("it" if source.code[0] < 0xE0 else "unknown", imm=source.code[0])


@rule("nop|dsb|dmb|isb|pld")
def _no_effect(_source: Source) -> Op:
    return operation("nop")


@rule("cpsi[de]")
def _mask_interrupts(source: Source) -> Op:
    return operation("nop" if source.operands == ("i",) else "unknown")


@rule("wfi|wfe|yield")
def _sleep(_source: Source) -> Op:
    return operation("sleep")


@rule("undefined|udf|bkpt|svc")
def _trap(_source: Source) -> Op:
    return operation("undefined")
