"""What a leakage model is made of: probes, which read the machine, and the samples that they give."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import WORD

# As a probe's source, the two that are no registers. With ONES, its mask is a constant.
GE_FLAGS, ONES = -1, -2
BEATS = range(4)  # of a vector, one word each


class Kind(Enum):
    """A probe reads the word `source & mask`, unless its kind says otherwise."""

    FLIPS = auto()  # the bits that differ from the latch, which takes the word
    WRITE = auto()  # two samples: the word's weight, then as FLIPS
    FLAGS = auto()  # as WRITE, of NZCV
    OVERWRITE = auto()  # as WRITE, against what is in memory at word `other` of the coming store
    WORD = (
        auto()
    )  # as FLIPS, of the aligned word of memory that holds the start of word `other` of the access
    NEXT_WORD = auto()  # the same of the word after, if an access of `mask` reaches into it; otherwise 0
    BEAT = auto()  # as FLIPS, of the bytes that beat `other` of the coming vector load or store moves
    BEAT_OVERWRITE = auto()  # as WRITE, of those bytes against what is in memory
    SHADOW_FLIPS = auto()  # as FLIPS, but the latch holds; 0 unless a branch is taken and the call goes on
    SHADOW_XOR = auto()  # likewise, the weight of the word xor the register `other`


class Sample(NamedTuple):
    """`wording` describes it in a finding, with the instruction in the place of {}."""

    model: str
    place: str
    wording: str
    latch: str | None = None  # whose old content it depends on
    is_hidden: bool = False  # the place is: it has its own findings, which name the earlier instruction too
    shadow: int = 0  # if it belongs to the next instruction in memory, how far on that is


class Probe(NamedTuple):
    """A latch is known by its name. That of a register or of the flags starts as they do, and others at 0."""

    kind: Kind
    source: int
    samples: tuple[Sample, ...]
    mask: int = WORD
    other: int = 0

    @property
    def latch(self) -> str | None:
        return self.samples[-1].latch


class Probes(NamedTuple):
    """Those that are read before an instruction runs, and those after."""

    before: list[Probe]
    after: list[Probe]


class Context(NamedTuple):
    """An instruction. `address` is 0 unless it or its `shadow` reads PC, so that equal ones share probes."""

    instruction: Instruction
    address: int
    shadow: Instruction | None  # for a branch, the next instruction in memory


class ProbeSource(NamedTuple):
    """`caveat` goes with every result that used one of its models. No trace passes that has an instruction
    which it `cannot_see`.
    """

    models: tuple[str, ...]
    probes: Callable[[Context], Probes]
    caveat: str = ""
    cannot_see: Callable[[Instruction], bool] = lambda _: False


def unit_mask(instruction: Instruction) -> int:
    """The bits of each register that a load or a store moves."""
    return (1 << 8 * instruction.form.width) - 1
