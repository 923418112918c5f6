"""The inputs of each of the audit's calls."""

from collections.abc import Iterator

from pqboard.target.model import Change, Function, Reference


def changes_of(function: Function, number: int) -> tuple[Change, ...]:
    """The two classes take turns. After one call of each, free public buffers vary too, to reach more."""
    changes = function.classes[number % 2]
    return changes + (tuple(_free_buffers(function, changes)) if number >= 2 else ())


def _free_buffers(function: Function, changes: tuple[Change, ...]) -> Iterator[Change]:
    """Public buffers whose value is the seed's, not the target's or a setup call's."""
    steps = function.setup + function.prepare
    bound = {each.name for step in steps for each in step.args if isinstance(each, Reference)}
    bound |= {each.name for each in changes}
    for each in function.args:
        if each.role == "public" and each.fixed is None and each.address is None and each.name not in bound:
            yield Change(each.name, "random")
