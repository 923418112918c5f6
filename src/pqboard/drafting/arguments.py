"""The arguments of a plan, with the roles and sizes that its trials and its names show."""

from collections.abc import Iterator
from typing import Any

from pqboard.drafting import meanings
from pqboard.drafting.plans import LENGTH, Plan
from pqboard.drafting.toml_text import Commented
from pqboard.drafting.trials import ROOM, Trials, is_error, length_bytes
from pqboard.support.words import signed

_UNKNOWN = "taken as secret, since its name does not say"


class Arguments:
    """`todo` gathers what is still a guess. With `has_secrets` false, every input is public."""

    def __init__(self, plan: Plan, trials: Trials, *, has_secrets: bool = True) -> None:
        self.plan, self._has_secrets = plan, has_secrets
        self.same = trials.run(plan)
        self.again, self.different = (
            self.same if self.same.failure else trials.run(plan, each) for each in ("same again", "different")
        )
        self._outcomes = (self.same, self.again, self.different)
        self.todo = [*plan.todo, *self._failures()]
        self._untouched: list[str] = []
        self.items = {name: self._item(name) for name in (*plan.calls[-1].names, *plan.setup_names)}
        if self._untouched:
            names = ", ".join(f"'{name}'" for name in self._untouched)
            self.todo.append(
                f"no trial touched {names}; give the size, and inputs that get the call that far"
            )
        self.todo += [each for name in plan.numbers if (each := self._doubt_about_number(name))]

    @property
    def has_failed(self) -> bool:
        return any(each.failure for each in self._outcomes)

    @property
    def refuses(self) -> bool:
        """Whether it is a verifier with nothing but a verdict to give, which turned every trial down."""
        routine, word = self.plan.calls[-1].routine, self.always_returned(-1)
        if not word or not meanings.verifies(routine.name) or not is_error(routine.prototype.returns, word):
            return False
        return not any(
            use.written for name, use in self.same.uses[-1].items() if name not in self.plan.contexts
        )

    def keys(self) -> dict[str, Any]:
        """Those of the entry."""
        plan = self.plan
        return {
            "setup": [plan.step(each) | self._status(k) for k, each in enumerate(plan.calls[:-1])],
            "buffers": [self.items[name] for name in plan.setup_names],
            "args": [self.items[name] for name in plan.calls[-1].names],
        }

    def holds_secret(self, context: str) -> bool:
        return self._is_made_from_secret(context) or meanings.is_secret(self.plan.parameters[context])

    def always_returned(self, position: int) -> int | None:
        """What that call returned, if it was the same in each trial."""
        if self.has_failed:
            return None
        values = {each.returned[position] for each in self._outcomes}
        return values.pop() if len(values) == 1 else None

    def _status(self, position: int) -> dict[str, int]:
        """A call that left a buffer alone may have meant a refusal by its zero."""
        call = self.plan.calls[position]
        returns, buffers = call.routine.prototype.returns, set(call.names) & set(self.plan.buffers)
        if returns.kind != "integer" or returns.size > 4 or self.always_returned(position) != 0:
            return {}
        return {"returns": 0} if all(self.same.uses[position][name].extent for name in buffers) else {}

    def _failures(self) -> Iterator[str]:
        if failure := next((each.failure for each in self._outcomes if each.failure), None):
            yield f"correct the sizes and values, since a trial call failed: {failure}"
        for position, call in enumerate(self.plan.calls[: -1 if self.refuses else None]):
            routine, word = call.routine, self.always_returned(position)
            if word and is_error(routine.prototype.returns, word):
                yield f"{routine.name} returned {signed(word)} in each trial; give it inputs that it accepts"
                return

    def _item(self, name: str) -> Commented:
        parameter = self.plan.parameters[name]
        if name in self.plan.numbers:
            is_secret = self._has_secrets and meanings.is_secret(parameter) and name not in self.plan.contexts
            role = {"role": "secret"} if is_secret and parameter.type.kind != "pointer" else {}
            remark = "a setup call returns it" if name in self.plan.contexts else ""
            return Commented({"name": name, **role, "value": self.plan.numbers[name]}, remark)
        if meanings.is_length(parameter) and any(each.is_input(name) for each in self._outcomes):
            return Commented({"name": name, "hex": length_bytes(parameter.type)}, f"the length {LENGTH}")
        role_name, remark = self._role(name)
        role = {"role": role_name} if role_name else {}
        return Commented({"name": name, **role, "bytes": self._size(name)}, remark)

    def _role(self, name: str) -> tuple[str | None, str]:
        """With none, a buffer is as secret as what setup makes it from."""
        plan, parameter = self.plan, self.plan.parameters[name]
        target, function = parameter.type.target, plan.owner(name).routine.name
        if name in plan.contexts:
            needs_role = self._has_secrets and self.holds_secret(name) and not self._is_made_from_secret(name)
            return "secret" if needs_role else None, "the setup fills it"
        is_touched = any(each.extent(name) for each in self._outcomes)
        is_secret, is_public = meanings.is_secret(parameter), meanings.is_public(parameter, function)
        if not is_touched and meanings.is_context(parameter) and not is_secret:
            return None, "no trial touched it"
        if is_touched:
            is_input = any(each.is_input(name) for each in self._outcomes)
        else:
            is_input = target is None or target.is_const or is_secret
        if target and not is_input:
            is_made_by_setup = any(name in each.names for each in plan.calls[:-1])
            return None if is_made_by_setup else "output", ""
        is_struct = target is not None and target.kind == "composite" and bool(target.name)
        if meanings.is_context(parameter) or (is_struct and not is_secret and not is_public):
            self.todo.append(
                f"no function was found to fill '{name}'; add a `setup` call, or give its bytes and its role"
            )
            is_public = not is_secret
        if not self._has_secrets:
            return None, ""
        return "public" if is_public else "secret", "" if is_secret or is_public else _UNKNOWN

    def _is_made_from_secret(self, context: str) -> bool:
        plan = self.plan
        inputs = (name for name in plan.parameters if name in plan.numbers or self.same.is_input(name))
        secrets = {name for name in inputs if meanings.is_secret(plan.parameters[name])} - set(plan.contexts)
        for call in plan.calls[:-1]:
            if secrets.intersection(call.names):
                secrets.update(name for name in call.names if name in plan.contexts and name in plan.buffers)
        return context in secrets

    def _size(self, name: str) -> int:
        kind = self.plan.parameters[name].type
        if kind.target is None:
            return kind.size
        target, extents = kind.target, [each.extent(name) for each in self._outcomes]
        largest = max(extents)
        is_one = target.kind == "composite" or meanings.is_length(self.plan.parameters[name])
        if is_one and target.size >= max(largest, 1):
            return target.size
        if largest >= ROOM:
            self.todo.append(f"give the size of '{name}', of which a trial used over {ROOM:,} bytes")
            return LENGTH
        stated = self._stated_length(name)
        if not largest and not self.has_failed and not meanings.is_context(self.plan.parameters[name]):
            self._untouched.append(name)
        elif extents.count(largest) == 1 and largest > stated and not self.has_failed:
            self.todo.append(f"give the size of '{name}', since how much of it is used depends on the data")
        unit = max(target.size, 1)
        size = (
            max(largest, stated) if largest and not self.has_failed else max(largest, stated, LENGTH * unit)
        )
        return size + -size % unit

    def _stated_length(self, name: str) -> int:
        """In bytes, by the parameter after it."""
        names = self.plan.owner(name).names
        following = next(iter(names[names.index(name) + 1 :]), "")
        is_count = following in self.plan.numbers and meanings.is_length(self.plan.parameters[following])
        return (
            self.plan.numbers[following]
            if is_count and not meanings.counts_bits(self.plan.parameters[following])
            else 0
        )

    def _doubt_about_number(self, name: str) -> str | None:
        plan, parameter = self.plan, self.plan.parameters[name]
        function = plan.owner(name).routine.name
        if name in plan.contexts:
            return None
        if parameter.type.kind == "pointer":
            return f"give {function} a function for '{parameter.name}', with `address_of`"
        if meanings.is_secret(parameter) or meanings.is_public(parameter, function):
            return None
        value = plan.numbers[name]
        return f"{parameter.name} = {value} is a guess for {function}; give its value, and its role if secret"
