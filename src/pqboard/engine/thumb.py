"""Thumb instructions as Capstone spells them, and which registers each one reads and writes."""

import functools
import re
import threading
from dataclasses import dataclass, replace

import capstone

SP, LR, PC, S0, APSR, FPSCR = 13, 14, 15, 16, 48, 49
REGISTER_NAMES = (
    *(f"r{i}" for i in range(13)),
    "sp",
    "lr",
    "pc",
    *(f"s{i}" for i in range(32)),
    "apsr",
    "fpscr",
)
CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al")

_REGISTERS: dict[str, tuple[int, ...]] = {
    **{name: (index,) for index, name in enumerate(REGISTER_NAMES)},
    **{f"d{i}": (S0 + 2 * i, S0 + 2 * i + 1) for i in range(16)},
    **{f"d{i // 2}[{i % 2}]": (S0 + i,) for i in range(32)},
    **dict.fromkeys(("apsr_nzcv", "apsr_nzcvq", "apsr_nzcvqg", "apsr_g", "xpsr", "xpsr_nzcvq"), (APSR,)),
}
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]!?|[^,\s][^,]*")
_NAME = re.compile(r"(?<![#\w])[a-z]\w*(?:\[[01]\])?")

_COMPARES = re.compile("cmp|cmn|tst|teq")
_FLAG_SETTING = re.compile("(ad[dc]|s[ub][bc]|rsb|and|or[rn]|eor|bic|mov|mvn|ls[lr]|asr|ror|rrx|mul)s")
_SETS_GE = re.compile("[su](add8|sub8|add16|sub16|asx|sax)")
_SETS_Q = re.compile(r"[su]sat(16)?|qd?(add|sub)|smla[btw][bt]|sm(la|ls|ua)dx?")
_NO_DESTINATION = re.compile(
    r"bl?(x(ns)?)?|cbn?z|tb[bh]|pl[di]w?|cpsi[de]|[di][ms]b|vl[ls][dt]m|mcr.*|vcmpe?"
)
_TWO_DESTINATIONS = re.compile("ldrd|[su]mull|[su]mlal.*|smlsldx?|umaal")
_ACCUMULATES = re.compile("[su]mlal.*|smlsldx?|umaal|movt|bf[ic]|vn?ml[as]|vfn?m[as]|vcvt[bt]")
_TWO_OPERAND_UPDATE = re.compile("(ad[dc]|s[ub][bc]|and|orr|eor|bic|ls[lr]|asr|ror|mul)s?")

_local = threading.local()


@dataclass(frozen=True)
class Instruction:
    """`name` has no width, condition or type suffix. Register sets are bit masks by REGISTER_NAMES.

    Out of context a 16-bit ALU instruction reads as setting the flags, which in an IT block it does not.
    """

    size: int
    name: str
    operands: tuple[str, ...] = ()
    condition: str | None = None  # of a Bcc
    reads: int = 0
    writes: int = 0
    address_registers: int = 0
    transferred: tuple[int, ...] = ()  # the registers that a load or store moves, in memory order

    @property
    def is_load(self) -> bool:
        return self.name.startswith(("ld", "vld", "pop", "vpop"))

    @property
    def is_store(self) -> bool:
        return self.name.startswith(("st", "vst", "push", "vpush"))

    @property
    def sets_flags(self) -> bool:
        """N, Z, C or V; GE and Q show only as APSR in `writes`."""
        return bool(_COMPARES.fullmatch(self.name) or _FLAG_SETTING.fullmatch(self.name)) or (
            self.name in ("msr", "vmrs") and bool(self.writes >> APSR & 1)
        )

    @property
    def it_slots(self) -> int:
        return len(self.name) - 1 if self.name.startswith("it") else 0


def encoding(code: bytes) -> bytes:
    """The two or four bytes of the first instruction of `code`."""
    return code[:4] if len(code) > 1 and code[1] >= 0xE8 else code[:2]


def disassemble(code: bytes, address: int) -> str:
    """The first instruction of `code`, as text."""
    return " ".join(_spell(encoding(code), address)).strip()


def registers(operand: str) -> tuple[int, ...]:
    """The registers that an operand names, in order."""
    return tuple(index for name in _NAME.findall(operand) for index in _REGISTERS.get(name, ()))


def register_set(indices: tuple[int, ...]) -> int:
    return sum(1 << index for index in set(indices))


def _is_neon(code: bytes) -> bool:
    """Capstone and Unicorn both accept these, but no Cortex-M has them."""
    return len(code) == 4 and (code[1] & 0xEF == 0xEF or (code[1] == 0xF9 and not code[0] & 0x10))


def _is_v8_1(code: bytes) -> bool:
    """Armv8.1-M's long shifts and conditional selects, which Capstone and Unicorn take for ORRS."""
    return len(code) == 4 and code[1] == 0xEA and code[0] >> 4 == 5 and (code[2] & 13 == 13 or code[3] > 127)


def _is_short_list(code: bytes) -> bool:
    """A wide LDM or STM of fewer than two registers is unpredictable, and Unicorn refuses it."""
    is_multiple = len(code) == 4 and code[1] & 0xFE == 0xE8 and not code[0] & 0x40
    return is_multiple and int.from_bytes(code[2:]).bit_count() < 2


def _spell(code: bytes, address: int) -> tuple[str, str]:
    # Capstone would carry an IT block's conditions over to whatever it is shown next.
    if len(code) == 2 and code[1] == 0xBF and code[0] & 15:
        first, mask = code[0] >> 4, code[0] & 15
        later = f"{mask:04b}".rstrip("0")[:-1]
        return "it" + "".join("te"[int(bit) != first & 1] for bit in later), CONDITIONS[min(first, 14)]
    if not hasattr(_local, "capstone"):
        mode = capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS | capstone.CS_MODE_V8
        _local.capstone = capstone.Cs(capstone.CS_ARCH_ARM, mode)
        _local.capstone.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME
    for _, _, mnemonic, operands in _local.capstone.disasm_lite(code, address, 1):
        is_obsolete = mnemonic.startswith(("fldm", "fstm"))
        if not (is_obsolete or _is_neon(code) or _is_v8_1(code) or _is_short_list(code)):
            return mnemonic, operands.lower()
    return "undefined", "0x" + code.hex()


@functools.lru_cache(maxsize=1 << 17)
def decode(code: bytes) -> Instruction:
    """One encoding. A branch's operand is its target as if the branch were at address 0."""
    mnemonic, text = _spell(code, 0)
    name, operands = mnemonic.split(".")[0], tuple(each.strip() for each in _OPERAND.findall(text))
    if name[0] == "b" and name[1:] in CONDITIONS:
        return Instruction(len(code), "b", operands, name[1:], reads=1 << APSR, writes=1 << PC)
    bare = Instruction(len(code), name, operands)
    if bare.it_slots:
        return Instruction(len(code), name, operands, reads=1 << APSR)
    return _transfer(bare) if bare.is_load or bare.is_store else _operation(bare)


def _transfer(bare: Instruction) -> Instruction:
    operands = bare.operands
    status: tuple[int, ...] = ()
    address: tuple[int, ...]
    updated: tuple[int, ...]
    if bare.name.endswith(("push", "pop")):
        moved, address, updated = registers(operands[0]), (SP,), (SP,)
    else:
        at = next((i for i, each in enumerate(operands) if each[0] == "["), None)
        if at is None:  # LDM and STM, where a load of the base register has no "!"
            moved, address = registers(operands[-1]), registers(operands[0])
            updated = address if operands[0].endswith("!") else ()
        else:
            if bare.is_store and "ex" in bare.name:
                status = registers(operands[0])
            moved, address = registers(",".join(operands[len(status) : at])), registers(operands[at])
            updated = address[:1] if operands[at].endswith("!") or at < len(operands) - 1 else ()
    reads = address + (moved if bare.is_store else ())
    writes = updated + status + (moved if bare.is_load else ())
    return replace(
        bare,
        reads=register_set(reads),
        writes=register_set(writes),
        address_registers=register_set(address),
        transferred=moved,
    )


def _operation(bare: Instruction) -> Instruction:
    name, named = bare.name, [registers(each) for each in bare.operands]
    if _COMPARES.fullmatch(name) or _NO_DESTINATION.fullmatch(name):
        count = 0
    elif name == "vmov" and len(named) > 2:  # two core registers, to or from two S or one D
        count = 2 if len(named[0]) == 1 else 1
    else:
        count = 2 if _TWO_DESTINATIONS.fullmatch(name) else 1
    writes = tuple(index for each in named[:count] for index in each)
    reads = tuple(index for each in named[count:] for index in each)
    if _ACCUMULATES.fullmatch(name) or (len(named) == 2 and _TWO_OPERAND_UPDATE.fullmatch(name)):
        reads += writes
    if name.startswith(("adc", "sbc", "rrx", "sel", "vsel")) or "rrx" in bare.operands:
        reads += (APSR,)
    if any(each.fullmatch(name) for each in (_COMPARES, _FLAG_SETTING, _SETS_GE, _SETS_Q)):
        writes += (APSR,)
    if name.startswith("vcmp"):
        writes += (FPSCR,)
    if name == "msr":
        writes += (SP,) if bare.operands[0] in ("msp", "psp", "control") else ()
        writes += (APSR,) if "psr" in bare.operands[0] else ()
    if name in ("b", "bx", "bxns", "cbz", "cbnz", "tbb", "tbh"):
        writes += (PC,)
    if name in ("bl", "blx", "blxns"):
        writes += (PC, LR)
    return replace(bare, reads=register_set(reads), writes=register_set(writes))
