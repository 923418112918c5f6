"""The public surface of the installed pqboard, as plain data. Run it to print a release's as JSON."""

import argparse
import enum
import inspect
import json
import re
import typing

from robot.libdoc import LibraryDocumentation

import pqboard
from pqboard.cli.main import COMMANDS, _parser

OPAQUE = ("Target",)  # docs/reference/python.md calls its attributes private


def surface():
    """Each name has a list of parameters if it can be called, else a list of facts that must stay true."""
    return {"calls": dict(_calls()), "facts": dict(_facts())}


def _calls():
    for name in pqboard.__all__:
        if inspect.isfunction(function := getattr(pqboard, name)):
            yield name, _parameters(function)
    for cls in _classes():
        for name, member in inspect.getmembers(cls, inspect.isfunction):
            is_constructor = name == "__init__" and cls.__name__ in pqboard.__all__
            if is_constructor or name in ("__enter__", "__exit__") or not name.startswith("_"):
                yield f"{cls.__name__}.{name}", _parameters(member)
    for keyword in LibraryDocumentation("pqboard.keywords").keywords:
        arguments = (each for each in keyword.args if not each.kind.endswith("MARKER"))
        described = [_parameter(each.name, each.kind, each.default_repr) for each in arguments]
        yield f"keyword {keyword.name}", described


def _parameters(function):
    return [
        _parameter(each.name, each.kind.name, None if each.default is each.empty else _default(each.default))
        for each in inspect.signature(function).parameters.values()
    ]


def _default(value):
    return repr(value) if isinstance(value, int | float | str | tuple | None) else "..."


def _parameter(name, kind, default):
    kind = kind.replace("NAMED", "KEYWORD").lower()  # Robot's word for it
    return {"name": name, "kind": kind, "default": default}


def _facts():
    yield "pqboard", sorted(pqboard.__all__)
    for cls in _classes():
        yield cls.__name__, sorted(set(_class_facts(cls)))
    for command in COMMANDS:
        (commands,) = (each for each in _parser([command])._actions if each.dest == "command")
        actions = commands.choices[command]._actions
        yield f"command {command}", list(_command_facts(actions))
        yield f"required by {command}", [_flag(each) for each in actions if each.required]


def _classes():
    """Those exported, and those that an exported name returns or holds."""
    pending, found = [getattr(pqboard, name) for name in pqboard.__all__], {}
    while pending:
        item = pending.pop()
        pending += typing.get_args(item)
        if inspect.isfunction(item):
            pending.append(typing.get_type_hints(item).get("return"))
        elif _is_ours(item) and item.__name__ not in (*found, *OPAQUE):
            found[item.__name__] = item
            pending += [hint for name, hint in typing.get_type_hints(item).items() if name[0] != "_"]
            members = (each for name, each in inspect.getmembers(item) if name[0] != "_")
            pending += [each.fget if isinstance(each, property) else each for each in members]
    return [found[name] for name in sorted(found)]


def _is_ours(item):
    return inspect.isclass(item) and item.__module__.startswith("pqboard.")


def _class_facts(cls):
    for base in cls.__mro__:
        yield f"is a {base.__name__}"
        if _is_ours(base):
            assigned = re.findall(r"self\.([a-z]\w*)(?=[^=\n(]*\s=\s)", inspect.getsource(base))
            names = [*vars(base), *vars(base).get("__annotations__", ()), *assigned]
            yield from (f"has {name}" for name in names if not name.startswith("_"))
    for name, member in inspect.getmembers(cls):
        if isinstance(member, property) and member.fset and not name.startswith("_"):
            yield f"can set {name}"
    if issubclass(cls, enum.Enum):
        yield from (f"{each.name} = {each.value}" for each in cls)
    if issubclass(cls, pqboard.PqboardError):
        yield f"exit_status = {cls.exit_status}"


def _flag(action):
    return action.option_strings[-1] if action.option_strings else "an argument"


def _command_facts(actions):
    for number, action in enumerate((each for each in actions if not each.option_strings), 1):
        yield f"argument {number} takes {action.nargs or 1}"
    for action in actions:
        for flag in action.option_strings:
            yield f"{flag} takes {1 if action.nargs is None else action.nargs}"
            yield from (f"{flag} {choice}" for choice in action.choices or ())
            if isinstance(action, argparse._AppendAction):
                yield f"{flag} may repeat"


if __name__ == "__main__":
    parts = (
        f'"{part}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in names.items()) + "\n}"
        for part, names in surface().items()
    )
    print("{" + ",\n".join(parts) + "}")
