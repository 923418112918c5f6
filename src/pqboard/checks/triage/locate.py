"""Gives findings what identifies them in another build, and groups them by source line."""

import functools
import hashlib
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from msgspec import structs

from pqboard.checks.listing import addresses_before
from pqboard.checks.triage.source_files import SourceFiles
from pqboard.engine.isa.decoder import disassemble
from pqboard.results.common import frames_of, place_of
from pqboard.results.model import Finding
from pqboard.results.records import Place, to_fields
from pqboard.results.standing import Fingerprint, Located, OtherPlaces, other_places
from pqboard.target.model import Target

_INSTRUCTIONS_BEFORE = 3
_LONGEST_QUOTE = 160
_TAKES_AN_ADDRESS = re.compile(r"(b|cb|adr|mov[wt]).*|.*\bpc,.*")
_NUMBER = re.compile(r"(, )?(#-?|\b(?=0x))\w+|\.[wn]\b")


def without_addresses(instruction: str) -> str:
    """An instruction's text, less what the linker decides."""
    return _NUMBER.sub("", instruction) if _TAKES_AN_ADDRESS.fullmatch(instruction) else instruction


class Locator:
    def __init__(self, target: Target) -> None:
        self._elf, self._sources = target.elf, SourceFiles(target)
        self._fingerprint = functools.cache(self._make_fingerprint)
        self._path = functools.cache(self._sources.path)

    def located(self, findings: Sequence[Finding]) -> list[Finding]:
        groups: dict[Hashable, str] = {}
        return [self._located(each, groups.setdefault(_line_key(each), each.id)) for each in findings]

    def _located(self, finding: Finding, group: str) -> Finding:
        own, others = place_of(finding), other_places(finding)
        places = [own, *frames_of(finding), *others, Place(file=self._sources.target_path)]
        paths = {each.file: self._path(each.file, each.address) for each in reversed(places) if each.file}
        if own.file and self._sources.target_path:  # it only stands in for a finding with no file
            del paths[self._sources.target_path]
        moved = {file: path for file, path in paths.items() if path != file}
        marked = [structs.replace(each, fingerprint=self._fingerprint(each)) for each in others]
        added = to_fields(Located(group, self._fingerprint(own), moved, self._quoted(own)))
        added |= to_fields(OtherPlaces(marked))
        return replace(finding, details=finding.details | added)

    def _line(self, place: Place) -> bytes | None:
        return self._sources.line(place.file, place.line or 0, place.address) if place.file else None

    def _quoted(self, place: Place) -> str | None:
        words = (self._line(place) or b"").decode("utf-8-sig", "replace").split()
        return " ".join(words)[:_LONGEST_QUOTE] or None

    def _make_fingerprint(self, place: Place) -> Fingerprint | None:
        if place.address is None:
            return None
        addresses = [*addresses_before(self._elf, place.address, _INSTRUCTIONS_BEFORE), place.address]
        code = ";".join(without_addresses(disassemble(self._elf.read(at, 4), at)) for at in addresses)
        line = self._line(place)
        return Fingerprint(_digest(code.encode()), _digest(b"".join(line.split())) if line else None)


def _line_key(finding: Finding) -> Hashable:
    return finding.kind, finding.symbol, finding.file, finding.line or finding.address or finding.id


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
