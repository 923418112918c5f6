"""The calls of one [[function]]: its own, and those of `setup` and `prepare`, with all that they pass."""

from collections.abc import Iterator
from pathlib import Path

from pqboard.elf.image import MAX_LOADED_BYTES, Elf
from pqboard.elf.prototypes import VOID, Type, is_hard_float, prototype_at
from pqboard.support.errors import suggestion
from pqboard.support.tables import Table
from pqboard.target.arguments import ARGUMENT_KEYS, code_address, read_argument
from pqboard.target.binding import Callee, Given
from pqboard.target.model import Argument, Operand, Place, Step
from pqboard.target.pointers import resolve, with_pointers
from pqboard.target.scalars import SCALAR_KEYS, read_scalar

MAX_ARGUMENTS = 64
RETURNED = "return"  # the buffer of a struct that the function returns. No parameter can have this name

_STEP_KEYS = ("call", "args", "returns", "result")
_SIZING_KEYS = ("value", "address_of", "bytes", "hex", "file", "symbol")


class Calls:
    """`doubts` are the disagreements with prototypes, which keep the function from passing."""

    def __init__(self, table: Table, symbol: str, address: int, folder: Path, elf: Elf) -> None:
        self._table, self._folder, self._elf = table, folder, elf
        self.known: dict[str, Argument] = {}
        self.doubts: list[str] = []
        self.remarks: list[str] = []
        steps = {key: table.tables(key, _STEP_KEYS) for key in ("setup", "prepare")}
        self._results = {
            each.text("result"): self._result_type(each)
            for each in (*steps["setup"], *steps["prepare"])
            if "result" in each
        }
        callee = self._callee(symbol, address)
        self.result_type = callee.prototype.returns if callee.prototype else None
        self.result_place = callee.result_place
        names = self._declare_all(callee)
        self.args = tuple(self.known[name] for name in names)
        result = self._result_buffer(callee, len(names), RETURNED)
        self.operands = self._bind(callee, [*result, *map(Given, self.args)])
        self.setup, self.prepare = (tuple(map(self._step, each)) for each in steps.values())
        self.buffers = tuple(each for name, each in self.known.items() if name not in names)
        if sum(each.stored_size for each in self.known.values()) > MAX_LOADED_BYTES:
            raise table.error("args", f"exceed the limit of {MAX_LOADED_BYTES:,} bytes in all")
        self._check_equals()
        self.remarks += [
            f"the ELF leaves '{each.name}' zero, so its bytes are drawn unless a constructor fills it"
            for each in self.known.values()
            if each.address is not None and each.role == "public" and not (each.fixed or each.keeps_contents)
        ]
        self.remarks += self._partly_secret_variables()

    def lookup(self, table: Table, key: str, name: str) -> Argument:
        if name not in self.known:
            hint = suggestion(name, self.known)
            raise table.error(key, f"names '{name}', which is not in args or buffers{hint}")
        return self.known[name]

    def _partly_secret_variables(self) -> Iterator[str]:
        """No gap follows a variable, so reading past `bytes` is not seen as an overrun."""
        for each in self.known.values():
            if each.address is not None and each.role == "secret":
                size = max((one.size for one in self._elf.symbol_table.at(each.address)), default=0)
                if size > each.stored_size:
                    yield f"'{each.name}' makes only {each.stored_size:,} of {size:,} bytes secret"

    def _callee(self, name: str, address: int) -> Callee:
        is_wanted = self._table.get("prototype", bool) is not False
        return Callee(name, prototype_at(self._elf, address) if is_wanted else None, is_hard_float(self._elf))

    def _step_callee(self, step: Table) -> tuple[Callee, int]:
        step.require("call")
        address, call = code_address(step, "call", self._elf), step.get("call", str, int)
        return self._callee(call if isinstance(call, str) else hex(call), address), address

    def _result_type(self, step: Table) -> Type | None:
        callee, _ = self._step_callee(step)
        if callee.prototype and callee.prototype.returns == VOID:
            raise step.error("result", f"cannot be kept, since {callee.name} returns nothing")
        return callee.prototype.returns if callee.prototype else None

    def _declare_all(self, callee: Callee) -> list[str]:
        """Gives the names of `args`. A result that no entry declares is a buffer of its own."""
        args, buffers = (self._limited(self._table, key) for key in ("args", "buffers"))
        types = callee.types(len(args))
        names = [self._declare(each, f"arg{k}", types[k]) for k, each in enumerate(args)]
        others = [self._declare(each, f"buffer{k}", None) for k, each in enumerate(buffers)]
        for name in self._results:
            if name not in self.known:
                self._declare(Table({}, self._table.place, ARGUMENT_KEYS), name, None)
        for table, name in zip(args + buffers, names + others, strict=True):
            self.known[name] = with_pointers(table, self.known[name], self.known, self._elf)
        return names

    def _limited(self, table: Table, key: str) -> list[Table]:
        if isinstance(table.content.get(key), list) and len(table.content[key]) > MAX_ARGUMENTS:
            raise table.error(key, f"has more than the limit of {MAX_ARGUMENTS} entries")
        return table.tables(key, ARGUMENT_KEYS)

    def _declare(self, table: Table, default_name: str, kind: Type | None) -> str:
        name = table.text("name") if "name" in table else default_name
        if name in self.known:
            raise self._table.error("args", f"has two entries named '{name}'")
        if name in self._results:
            returned = self._results[name]
            kind = kind or returned
            if not any(key in table for key in _SIZING_KEYS):
                is_struct = returned and returned.kind == "composite"
                table.content |= {"bytes": returned.size} if returned and is_struct else {"value": 0}
        self.known[name] = read_argument(table, name, kind, self._folder, self._elf)
        return name

    def _result_buffer(self, callee: Callee, count: int, name: str) -> list[Given]:
        size = callee.hidden_result(count)
        return [Given(self.known.setdefault(name, Argument(name, "output", size)))] if size else []

    def _bind(self, callee: Callee, given: list[Given]) -> tuple[Operand, ...]:
        operands, doubts = callee.bind(given)
        # A naked function is often declared (void), and no argument of one can be out of place.
        is_void = callee.prototype is not None and not callee.prototype.parameters
        (self.remarks if is_void else self.doubts).extend(doubts)
        return operands

    def _step(self, step: Table) -> Step:
        callee, address = self._step_callee(step)
        name = step.text("result") if "result" in step else None
        typed = step.get("args", list) or []
        if len(typed) > MAX_ARGUMENTS:
            raise step.error("args", f"has more than the limit of {MAX_ARGUMENTS} entries")
        given = self._result_buffer(callee, len(typed), name or f"{RETURNED} of {callee.name}")
        given += self._step_arguments(step, typed, callee)
        place = callee.result_place
        if name and callee.prototype is None:
            kept = self.known[name]
            place = Place(range(-(-min(kept.size, 8) // 4)), kept.is_float and callee.uses_vfp)
        result = (name, place) if name and place else None
        return Step(callee.name, address, self._bind(callee, given), step.register_value("returns"), result)

    def _step_arguments(self, step: Table, typed: list[object], callee: Callee) -> Iterator[Given]:
        for number, (value, kind) in enumerate(zip(typed, callee.types(len(typed)), strict=True), 1):
            if isinstance(value, str):
                yield resolve(step, "args", value, self.known, self._elf)
            else:
                content = value if isinstance(value, dict) else {"value": value}
                table = Table(content, f"{step.place}, args #{number}", SCALAR_KEYS)
                if "address_of" not in table:
                    table.require("value")
                yield Given(read_scalar(table, f"#{number}", "public", kind, self._elf), is_literal=True)

    def _check_equals(self) -> None:
        for each in self.known.values():
            if isinstance(each.equals, str):
                other = self.lookup(self._table, "equals", each.equals)
                if other is each or other.is_integer or other.size != each.size:
                    cause = f"of '{each.name}' must name another buffer of {each.size:,} bytes"
                    raise self._table.error("equals", cause)
