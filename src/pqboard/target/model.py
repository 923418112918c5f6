"""A target: which functions of an ELF to call, and with what. It holds no path, so workers can take it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from pqboard.elf.image import Elf
from pqboard.elf.prototypes import WORD, Type
from pqboard.support.errors import InputError, suggestion

if TYPE_CHECKING:
    from pqboard.target.outcomes import Classifier

DEFAULT_CHECKS = ("timing", "audit")
BUDGETS = ("instructions", "cycles", "stack_bytes", "flash_bytes", "ram_bytes", "total_ram_bytes")
CORE_WORDS = 4  # of arguments, in r0 to r3
FLOAT_FORMATS = {4: "<f", 8: "<d"}  # by size

_S0 = 16

Role = Literal["public", "secret", "random", "output"]
Span = tuple[int, int]  # start, and one past the end


@dataclass(frozen=True)
class Reference:
    """A named argument, `offset` bytes in if it is a buffer."""

    name: str
    offset: int = 0


@dataclass(frozen=True)
class Argument:
    """A buffer or, if `is_integer`, a little-endian number passed by value: an integer, or a float's bits."""

    name: str
    role: Role
    size: int
    fixed: bytes | None = None  # None: drawn from the seed
    is_integer: bool = False
    mask: int = -1  # ANDed into each drawn byte of a buffer, or into a drawn integer
    shares: Literal["xor", "add"] | None = None
    ranges: tuple[Span, ...] = ()  # the secret bytes of a secret; empty means all
    address: int | None = None  # for a variable of the ELF, rather than a buffer of ours
    flip: int | None = None  # a bit inverted after setup
    equals: str | bytes | None = None  # what it must hold on return: a buffer's name, or bytes
    is_float: bool = False
    is_signed: bool = False
    by_value: bool = False  # a buffer that is passed as a struct, even with no prototype
    is_declared_public: bool = False  # in so many words, so it stays public whatever setup puts there
    keeps_contents: bool = False  # a variable that the ELF initialises
    pointers: tuple[tuple[int, Reference | int], ...] = ()  # by offset
    share_count: int = 2
    element_bytes: int = 1  # of each little-endian number that is shared by addition
    modulus: int | None = None  # of that addition, unless it is all that an element holds

    @property
    def spans(self) -> tuple[Span, ...]:
        """The bytes that a random class redraws."""
        return self.ranges or ((0, self.size),)

    @property
    def stored_size(self) -> int:
        return self.size * (self.share_count if self.shares else 1)


@dataclass(frozen=True)
class Place:
    """Where a value is passed. Words 0 to 3 are r0-r3, and word k after is at SP + 4(k - 4); or s0-s15."""

    words: range
    in_vfp: bool = False

    @property
    def registers(self) -> tuple[int, ...]:
        """By the engine's numbers, in which s0 follows r15."""
        if self.in_vfp:
            return tuple(_S0 + each for each in self.words)
        return tuple(range(self.words.start, min(self.words.stop, CORE_WORDS)))

    @property
    def stack(self) -> range:
        """The offsets from SP of the words that follow those in registers."""
        first = max(self.words.start, CORE_WORDS)
        return (
            range(0)
            if self.in_vfp
            else range(4 * (first - CORE_WORDS), 4 * (self.words.stop - CORE_WORDS), 4)
        )


@dataclass(frozen=True)
class Operand:
    """What a call passes for one parameter, of `size` bytes: a named argument, or a literal one."""

    source: Reference | Argument
    place: Place
    size: int = 4
    is_signed: bool = False
    is_copied: bool = False  # a buffer's contents, not its address


@dataclass(frozen=True)
class Step:
    """A call that is not measured."""

    symbol: str
    address: int
    operands: tuple[Operand, ...] = ()
    returns: int | None = None
    result: tuple[str, Place] | None = None  # the argument that keeps what it returns in registers

    @property
    def args(self) -> list[Reference]:
        return [each.source for each in self.operands if isinstance(each.source, Reference)]


@dataclass(frozen=True)
class Change:
    """How one class departs from an argument's fixed value: redrawn, one random bit inverted, or replaced."""

    name: str
    how: Literal["random", "flip"] | bytes


@dataclass(frozen=True)
class Declassification:
    """Something that depends on a secret but is public by design. docs/reference/audit.md has each `how`."""

    how: Literal["returned", "before", "after", "branches"]
    place: str  # as typed: a function, file:line or an address
    reason: str
    address: int | None = None  # of the function; for `branches`, of one instruction
    argument: int = 0  # from 1, in words
    offset: int = 0
    size: int = 0  # 0 with no `size_argument`: the argument itself, not what it points to
    size_argument: int = 0


@dataclass(frozen=True)
class End:
    """A function of the ELF. Entering it ends the call."""

    symbol: str
    address: int
    is_success: bool


@dataclass(frozen=True)
class Goals:
    """What a fault must not achieve, beyond a function's `ok`. With no `models`, the default ones."""

    ends: tuple[End, ...] = ()
    is_any_nonzero_ok: bool = False
    is_ok_guessed: bool = False  # from the type `bool` alone
    must_not_release: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    only_returns: bool = False  # no function starts or releases anything, so a crash in any is a crash


@dataclass(frozen=True)
class Acceptance:
    """Findings of this kind at this place are known, and leave the verdict alone."""

    kind: str
    place: str  # as typed: a function, file:line or an address
    reason: str
    address: int | None = None


@dataclass(frozen=True)
class Function:
    name: str
    symbol: str
    address: int
    checks: tuple[str, ...] = DEFAULT_CHECKS
    args: tuple[Argument, ...] = ()
    buffers: tuple[Argument, ...] = ()  # not passed to the function itself
    setup: tuple[Step, ...] = ()  # once
    prepare: tuple[Step, ...] = ()  # before each call, after the class's changes
    chosen_classes: tuple[tuple[Change, ...], tuple[Change, ...]] | None = None
    ok: int | None = None
    returns: int | None = None
    budget: dict[str, int] = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)  # copied into each result
    max_instructions: int = 200_000_000
    attempts: int = 1  # setups tried until the fixed call passes `equals` and `returns`
    declassify: tuple[Declassification, ...] = ()
    operands: tuple[Operand, ...] = ()  # `args`, after any buffer for the result
    doubts: tuple[str, ...] = ()  # why no check can pass
    remarks: tuple[str, ...] = ()  # what each result must say
    goals: Goals = Goals()
    leakage_models: tuple[str, ...] = ()  # empty: the check's default
    accept: tuple[Acceptance, ...] = ()
    # A scheme gives these two to its own firmware.
    published: dict[str, int] = field(default_factory=dict)  # others' figures, copied into `bench` results
    classifier: "Classifier | None" = None  # of a fault's outcome, in place of the generic one

    @property
    def varied_names(self) -> list[str]:
        """Of the inputs that either class changes."""
        return list(dict.fromkeys(change.name for each in self.classes for change in each))

    @property
    def everything(self) -> tuple[Argument, ...]:
        return self.args + self.buffers

    @property
    def classes(self) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
        """The two classes of a statistical test. Unless chosen: all fixed, and the secrets redrawn."""
        secrets = tuple(Change(each.name, "random") for each in self.everything if each.role == "secret")
        return self.chosen_classes or ((), secrets)


@dataclass(frozen=True)
class Fill:
    """The registers that hold a generator's buffer and its count. With no count, it gives one `unit`."""

    buffer: int
    count: int | None
    unit: int = 1  # in bytes

    @property
    def registers(self) -> tuple[int, ...]:
        return (self.buffer,) if self.count is None else (self.buffer, self.count)


@dataclass(frozen=True)
class Stub:
    """Runs in place of a function of the ELF. It returns a number or a random word, or fills a buffer."""

    symbol: str
    address: int
    action: Literal["random"] | int
    fill: Fill | None = None
    status: int | Literal["count"] = 0  # what it returns after a fill
    result: tuple[int, ...] = (0,)  # the registers that it returns in
    result_type: Type = WORD
    doubt: str | None = None  # as a Function's, once it has run
    is_guessed: bool = False  # it has no prototype, and is taken to fill (out, count)


@dataclass(frozen=True)
class Register:
    """Four bytes of a peripheral, which ignore stores."""

    address: int
    reads: Literal["random"] | int

    @property
    def name(self) -> str:
        return f"the register at 0x{self.address:08x}"


@dataclass(frozen=True)
class Environment:
    """What surrounds the ELF while it runs."""

    stubs: tuple[Stub, ...] = ()
    memory: tuple[Span, ...] = ()  # further zeroed RAM
    stack_top: int | None = None
    stack_bytes: int = 1 << 20
    core: str | None = None  # None: the one that the ELF was built for
    registers: tuple[Register, ...] = ()
    zeroed: tuple[Span, ...] = ()  # the parts of `memory` whose zeros the target vouches for
    place: str = field(default="", compare=False, repr=False)  # the target file, for messages

    @property
    def has_generator(self) -> bool:
        actions = [*(each.action for each in self.stubs), *(each.reads for each in self.registers)]
        return "random" in actions


@dataclass(frozen=True)
class Target:
    name: str
    elf: Elf
    functions: tuple[Function, ...]
    environment: Environment = Environment()
    labels: dict[str, Any] = field(default_factory=dict)  # copied into each result
    origin: dict[str, Any] = field(default_factory=dict)  # how `replay` finds the target again

    def function(self, name: str) -> Function:
        """The function of this name, or failing that the first with this symbol."""
        return self._named(name)[0]

    def with_classifier(self, classifier: "Classifier", *functions: str) -> "Target":
        """A copy in which `classifier`, such as a subclass of `FaultRules`, classes the outcomes of faults.

        It applies to the functions named, or to all. Give the copy to `faults`, and to `replay`.
        """
        chosen = [each for name in functions for each in self._named(name)] or self.functions
        changed = (
            replace(each, classifier=classifier) if each in chosen else each for each in self.functions
        )
        return replace(self, functions=tuple(changed))

    def listing(self, check: str) -> list[Function]:
        """The functions that ask for `check`. A budget asks for `bench`."""
        return [f for f in self.functions if check in f.checks or (check == "bench" and f.budget)]

    def select(self, check: str, names: Sequence[str] = ()) -> list[Function]:
        """The functions named; failing that, those that list `check`; failing that, all."""
        listed = self.listing(check)
        if not names and not any(check in each.checks for each in listed):
            listed = []  # one function's budget must not hide the costs of the others
        chosen: dict[str, Function] = {}
        for name in names:
            named = self._named(name)
            chosen |= {each.name: each for each in [f for f in named if f in listed] or named[:1]}
        return list(chosen.values()) or listed or list(self.functions)

    def _named(self, name: str) -> list[Function]:
        """The function `name` and its variants, `name/...`; failing those, the entries with that symbol."""
        found = [each for each in self.functions if f"{each.name}/".startswith(f"{name}/")]
        found = found or [each for each in self.functions if each.symbol == name]
        if not found:  # the file may spell a C++ name in another way
            meant = {each.address for each in self.elf.symbol_table.matching(name)}
            found = [each for each in self.functions if each.address in meant]
            if len({each.address for each in found}) > 1:
                listed = ", ".join(f"'{each.name}'" for each in found)
                raise InputError(f"{self.name}: '{name}' is several functions; write one of {listed}")
        found.sort(key=lambda each: each.name != name)
        if not found:
            names = [each.name for each in self.functions]
            hint = suggestion(name, names) or f"; it has {', '.join(names)}"
            raise InputError(f"{self.name}: no function '{name}'{hint}")
        return found
