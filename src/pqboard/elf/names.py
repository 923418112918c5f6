"""The names that C++ and Rust sources give to symbols, and the ways in which a user may type them."""

import functools
import re
from dataclasses import dataclass

import pycxxfilt

_UNWRITTEN = re.compile(r"\(anonymous namespace\)::|\[abi:\w+\]")
_QUALIFIERS = re.compile(r"(?<=\))( const| volatile| restrict| &&?)*$")
_BRACKETS_AND_SPACES = re.compile(r"[<(\[{}\])> ]|\boperator\b")
_IN_FILE = re.compile(r"((?:[A-Za-z]:)?[^:<(]*\.\w+):([^:].*)")
_LEADING_CONST = re.compile(r"(?<=[(,])\s*const\s+([\w:\s]+?)\s*(?=[*&])")

# Rust's older mangling is C++'s, with a hash as the last part and escapes for punctuation.
_RUST_HASH = re.compile(r"(_ZN.*)17h[0-9a-f]{16}E(\..*)?")
_RUST_ESCAPE = re.compile(r"(?:(?<![^:])_)?\$(?:u([0-9a-f]{2})|(SP|BP|RF|LT|GT|LP|RP|C))\$")
# The newer one writes a type's own method as `<Type>::method`.
_INHERENT = re.compile(r"^<([\w:]+(?:<(?:(?! as ).)*>)?)>::")
_RUST_PUNCTUATION = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}


@dataclass(frozen=True)
class Name:
    """`_ZN5vault4sameEi.isra.0` is `vault::same`, with the parameters `(int)` and the suffix `.isra.0`."""

    linker: str
    plain: str
    parameters: str = ""
    suffix: str = ""  # of a copy that the compiler specialised

    @property
    def signature(self) -> str:
        return self.plain + self.parameters

    @property
    def spellings(self) -> set[str]:
        """What `normalised` makes of each way to type it, without the suffix."""
        forms = (self.plain, self.signature, without_template_arguments(self.plain))
        return {self.linker.removesuffix(self.suffix), *map(normalised, forms)}


@functools.lru_cache(maxsize=1 << 14)
def demangled(linker: str) -> Name:
    stem, dot, suffix = linker.partition(".")
    suffix = dot + suffix
    try:
        if rust := _RUST_HASH.fullmatch(linker):
            path = (pycxxfilt.itanium_demangle(rust[1] + "E") or linker).replace("..", "::")
            return Name(linker, _RUST_ESCAPE.sub(_rust_character, path), "", _rust_suffix(rust[2] or ""))
        if stem.startswith("_R") and (text := pycxxfilt.rust_demangle(stem)):
            return Name(linker, _INHERENT.sub(r"\1::", text), "", _rust_suffix(suffix))
        if stem.startswith("_Z") and (text := pycxxfilt.itanium_demangle(stem)):
            head, parameters = _split_parameters(_UNWRITTEN.sub("", text))
            is_template = parameters and head.endswith(">")
            return Name(linker, _without_return_type(head) if is_template else head, parameters, suffix)
    except ValueError:  # a C name that only starts like a mangled one
        pass
    return Name(linker, stem, "", suffix)


def plain_name(symbol: str | None) -> str:
    """What stays the same from build to build: no mangling, and no suffix of a specialised copy."""
    return demangled(symbol or "").plain


def normalised(typed: str) -> str:
    """Spaces, the side that `const` is on, and the suffix of a number do not tell names apart."""
    if typed.isidentifier():
        return typed
    text = _INHERENT.sub(r"\1::", _UNWRITTEN.sub("", typed))
    text = _LEADING_CONST.sub(r"\1 const", text).replace("(void)", "()")
    text = re.sub(r"\b(\d+)[uUlL]+\b", r"\1", text).replace("::<", "<")
    return "".join(text.split()).removeprefix("::")


def split_file(typed: str) -> tuple[str | None, str]:
    """The two parts of a name such as aes.c:mix."""
    match = _IN_FILE.fullmatch(typed)
    return (match[1], match[2]) if match else (None, typed)


def without_parameters(typed: str) -> str:
    return _split_parameters(typed)[0]


def without_template_arguments(name: str) -> str:
    count = int("<" in name and not name.startswith("<"))
    while count:
        name, count = re.subn(r"(::)?(?<!operator)(?<!operator<)<[^<>]*>", "", name)
    return name


def identifier(name: str) -> str:
    """The last part of a name: `same` of `vault::Box<int>::same(int)`."""
    scoped = "::" + without_parameters(name)  # or Rust's `<Type as Trait>::` would be left whole
    return without_template_arguments(scoped).rpartition("::")[2].strip()


def _split_parameters(text: str) -> tuple[str, str]:
    qualifiers, depth = _QUALIFIERS.search(text), 0
    if qualifiers and not text.endswith("operator()"):
        for bracket in reversed(list(re.finditer("[()]", text))):
            depth += 1 if bracket[0] == ")" else -1
            if not depth:
                return text[: bracket.start()], text[bracket.start() :]
    return text, ""


def _without_return_type(head: str) -> str:
    depth = start = 0
    for token in _BRACKETS_AND_SPACES.finditer(head):
        if token[0] == "operator" and not depth:
            break
        depth += (token[0] in "<([{") - (token[0] in ">)]}")
        if token[0] == " " and not depth:
            start = token.end()
    return head[start:]


def _rust_character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _RUST_PUNCTUATION[escape[2]]


def _rust_suffix(suffix: str) -> str:
    """LLVM adds `.llvm.` and a number to a function that it only made visible to other units."""
    return re.sub(r"\.llvm\.\d+", "", suffix)
