"""An ELF's DWARF compilation units. Parsing them all can take a minute, so this picks out the few needed."""

import bisect
import contextlib
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from elftools.dwarf.descriptions import describe_form_class

from pqboard.support.progress import note

Spans = tuple[tuple[int, int], ...]

_ZLIB, _ZSTD = 1, 2


class Units:
    """Debug data is a courtesy: where it cannot be read there is none, and `problem` says why."""

    def __init__(self, elf_file: Any, elf_name: str) -> None:
        self._file, self._elf_name = elf_file, elf_name
        self.problem: str | None = None

    @contextlib.contextmanager
    def reading(self, section: str) -> Iterator[None]:
        """For a block that parses debug data. Damage ends the block, and is reported once."""
        try:
            yield
        except Exception:  # pyelftools raises many kinds on damaged input
            self._report(f"its {section} is damaged, or in a form that pqboard cannot read")

    @functools.cached_property
    def dwarf(self) -> Any:
        with self.reading("debug information"):
            if cause := _why_unreadable(self._file):
                self._report(cause)
            elif self._file.has_dwarf_info(strict=True):
                return self._file.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        return None

    @functools.cached_property
    def all(self) -> list[Any]:
        units: list[Any] = []
        with self.reading(".debug_info"):
            units.extend(self.dwarf.iter_CUs() if self.dwarf else ())
        return units

    def at(self, address: int) -> list[Any]:
        """Those with code there. The linker leaves what it dropped at address 0, so such code comes last."""
        first = bisect.bisect_right(self._furthest_ends, address)
        last = bisect.bisect_right(self._spans, address, key=lambda span: span[0])
        inside = [(start == 0, place) for start, end, place in self._spans[first:last] if address < end]
        return [self.all[place] for place in dict.fromkeys(place for _, place in sorted(inside))]

    @property
    def is_alone_at_zero(self) -> bool:
        """Whether one stretch of code starts at address 0 and overlaps no other, and so was not dropped."""
        match self._spans[:2]:
            case [(0, _, _)]:
                return True
            case [(0, end, _), (start, _, _)]:
                return end <= start
        return False

    def name_at(self, address: int) -> str:
        """The file that the code there was compiled from, as the compiler was given it."""
        with self.reading(".debug_info"):
            for unit in self.at(address):
                return text(unit.get_top_DIE(), "DW_AT_name")
        return ""

    def mentioning(self, word: str) -> list[Any]:
        """Every unit that has an entry of this name, and perhaps some others."""
        if not self.all:
            return []
        dwarf, starts = self.dwarf, [unit.cu_offset for unit in self.all]
        name = re.escape(word.encode()) + b"[\0<]"
        offsets = [each.start() for each in re.finditer(name, contents(dwarf.debug_str_sec))]
        references = [re.escape(each.to_bytes(4, "little")) for each in offsets]
        indirect = contents(dwarf.debug_str_offsets_sec)
        if any(re.search(each, indirect) for each in references):
            return self.all
        info = contents(dwarf.debug_info_sec)
        places = (match.start() for each in (name, *references) for match in re.finditer(each, info))
        return [self.all[each] for each in sorted({bisect.bisect_right(starts, at) - 1 for at in places})]

    def mentions_file(self, name: str) -> bool:
        tables = (self.dwarf.debug_line_sec, self.dwarf.debug_line_str_sec, self.dwarf.debug_str_sec)
        return any(name.encode() + b"\0" in contents(each) for each in tables)

    def spans(self, entry: Any) -> Spans:
        attributes = entry.attributes
        if "DW_AT_high_pc" in attributes:
            low, high = attributes["DW_AT_low_pc"].value & ~1, attributes["DW_AT_high_pc"]
            return ((low, high.value + (low if describe_form_class(high.form) == "constant" else 0)),)
        if "DW_AT_ranges" not in attributes:
            return ()
        spans, base = [], value(entry.cu.get_top_DIE(), "DW_AT_low_pc") or 0
        lists = self.dwarf.range_lists()
        for each in lists.get_range_list_at_offset(attributes["DW_AT_ranges"].value, cu=entry.cu):
            if hasattr(each, "base_address"):
                base = each.base_address
            else:
                start = 0 if each.is_absolute else base
                spans.append((start + each.begin_offset, start + each.end_offset))
        return tuple(spans)

    @functools.cached_property
    def _spans(self) -> list[tuple[int, int, int]]:
        """Each start and end of code, with its unit's place in `all`, in order. Clang writes no index."""
        indexed = defaultdict(list)
        with contextlib.suppress(Exception):  # the units say the same, more slowly
            for each in self.dwarf.get_aranges().entries:
                indexed[each.info_offset].append((each.begin_addr, each.begin_addr + each.length))
        spans: list[tuple[int, int, int]] = []
        for position, unit in enumerate(self.all):
            with self.reading(".debug_info"):
                own = indexed[unit.cu_offset] or self.spans(unit.get_top_DIE())
                spans += [(start & ~1, end, position) for start, end in own if start < end <= 1 << 32]
        return sorted(spans)

    @functools.cached_property
    def _furthest_ends(self) -> list[int]:
        return list(itertools.accumulate((end for _, end, _ in self._spans), max))

    def _report(self, cause: str) -> None:
        if self.problem is None:
            self.problem = cause
            note(f"{self._elf_name}: source lines are missing, since {cause}")


def holds(spans: Spans, address: int) -> bool:
    return any(start <= address < end for start, end in spans)


def value(entry: Any, attribute: str) -> Any:
    return entry.attributes[attribute].value if attribute in entry.attributes else None


def text(entry: Any, attribute: str) -> str:
    found: bytes = value(entry, attribute) or b""
    return found.decode(errors="replace")


def contents(section: Any) -> bytes:
    return section.stream.getvalue() if section else b""


def _why_unreadable(elf_file: Any) -> str | None:
    sections = {each.name: each for each in elf_file.iter_sections()}
    for name, section in sections.items():
        if name.startswith(".debug_") and section.compressed:
            start = section["sh_offset"]
            method = int.from_bytes(elf_file.stream.getvalue()[start : start + 4], "little")
            if method != _ZLIB:
                how = "zstd" if method == _ZSTD else "an unknown method"
                return (
                    f"its {name} is compressed with {how}; link with --compress-debug-sections=zlib or none"
                )
    if ".gnu_debuglink" in sections and ".debug_info" not in sections:
        return "its debug information was moved to another file; use the ELF from before that"
    return None
