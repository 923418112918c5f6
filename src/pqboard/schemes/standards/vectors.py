"""Telling the kinds of vector file apart, and finding the other half of one that comes in two."""

import json
import re
from dataclasses import replace
from pathlib import Path

from pqboard.schemes.answers import SIZE_LIMIT
from pqboard.schemes.standards import acvp, responses, wycheproof
from pqboard.schemes.standards.cases import StandardVectors
from pqboard.schemes.standards.entries import Entry, at
from pqboard.support.assets import asset_path
from pqboard.support.errors import InputError
from pqboard.support.files import read_text, user_path

_PROMPT, _RESULTS = "prompt", "expectedResults"
_JSON = re.compile(r'\A\s*(\{|\[\s*[{\]])|"testGroups"')
_ONLY_NISTS = re.compile(r"^[ \t]*(seed|d|z|xi|ss|sm)[ \t]*=", re.IGNORECASE | re.MULTILINE)
_ONLY_RBLWES = re.compile(r"^[ \t]*\[[ \t]*scheme\b", re.IGNORECASE | re.MULTILINE)


def builtin_vectors(set_name: str) -> Path:
    """The vector file that ships with pqboard."""
    return asset_path("robot", "vectors", f"{set_name}.rsp")


def is_standard(text: str) -> bool:
    """Whether this is meant as a file of ML-KEM or ML-DSA, rather than one of RBLWE."""
    return bool(_JSON.search(text) or (_ONLY_NISTS.search(text) and not _ONLY_RBLWES.search(text)))


def parse_vectors(text: str, path: str) -> StandardVectors:
    """At least one test, or an InputError with the file's name, the place and the cause.

    Either half of a pair of ACVP files gives the whole, under the prompt's name.
    """
    with at(path):
        vectors = _from_json(_parsed(text), path) if _JSON.search(text) else responses.read(path, text)
        if not vectors.cases and not vectors.skipped:
            raise InputError("no tests: its 'testGroups' is empty")
    return vectors


def _from_json(document: object, path: str) -> StandardVectors:
    if isinstance(document, dict) and "numberOfTests" in document:
        return wycheproof.read(path, Entry(document))
    sets = acvp.vector_sets(document)
    if acvp.lacks_questions(sets):
        prompt, questions = _other_half(path, _RESULTS, _PROMPT, "answers but no inputs")
        return replace(acvp.read(path, questions, sets), path=prompt)
    if acvp.lacks_answers(sets):
        return acvp.read(path, sets, _other_half(path, _PROMPT, _RESULTS, "inputs but no answers")[1])
    return acvp.read(path, sets)


def _other_half(path: str, own: str, other: str, has: str) -> tuple[str, list[Entry]]:
    name = Path(path).name
    beside = str(Path(path).with_name(re.sub(own, other, name, flags=re.IGNORECASE)))
    if Path(beside).name == name or not user_path(beside).exists():
        raise InputError(
            f"it has {has}; put {_PROMPT}.json and {_RESULTS}.json in one folder, "
            "or use internalProjection.json"
        )
    text = read_text(beside, SIZE_LIMIT)
    with at(beside):
        return beside, acvp.vector_sets(_parsed(text))


def _parsed(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON keeps only the last of a repeated key, which could drop tests unseen."""
    content: dict[str, object] = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f"an object has the key {key[:40]!r} twice")
        content[key] = value
    return content
