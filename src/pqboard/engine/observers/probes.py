"""An instruction's probes, as the `struct probes` that native/leakage.c reads."""

import functools
from typing import Any, NamedTuple

from pqboard.engine.isa.decoder import decode
from pqboard.engine.isa.registers import APSR, FPSCR, PC, REGISTER_NAMES, VPR, WORD
from pqboard.engine.library import native
from pqboard.engine.observers.leakage_models import probes_from
from pqboard.engine.observers.leakage_models.model import (
    GE_FLAGS,
    ONES,
    Context,
    Kind,
    Probe,
    ProbeSource,
    Sample,
)
from pqboard.engine.observers.leakage_models.visible import FLAGS, GE

_ffi, _lib = native()
_SOURCES = {GE_FLAGS: _lib.CPU_GE, ONES: _lib.CPU_ONES, FPSCR: _lib.CPU_FPSCR, VPR: _lib.CPU_VPR}
_AT_AN_ADDRESS = (Kind.OVERWRITE, Kind.WORD, Kind.NEXT_WORD)
_END = (_lib.PROBE_END, 0, 0, 0, 0)
# In the order of their numbers. A model's own are added as they are first named.
_latches: list[str | None] = [*REGISTER_NAMES[:APSR], FLAGS, GE, None]


class SiteProbes(NamedTuple):
    native: Any
    lists: Any  # which `native` points into
    samples: list[Sample]


def probes_at(
    sources: tuple[ProbeSource, ...], address: int, code: bytes, shadow: bytes | None
) -> SiteProbes:
    """`shadow` is the encoding that follows a branch."""
    reads_pc = any(decode(each).reads >> PC & 1 for each in (code, shadow) if each)
    return _probes(sources, address if reads_pc else 0, code, shadow)


@functools.cache  # tracers point into these
def _probes(sources: tuple[ProbeSource, ...], address: int, code: bytes, shadow: bytes | None) -> SiteProbes:
    before, after = probes_from(sources, Context(decode(code), address, decode(shadow) if shadow else None))
    samples = [sample for each in before + after for sample in each.samples]
    needs_address = any(each.kind in _AT_AN_ADDRESS for each in before + after)
    fields = _take_operands(before)
    parts = _take_parts(before, after, fields) | needs_address * _lib.PART_ADDRESS
    parts |= bool(before) * _lib.PART_LIST_BEFORE | bool(after) * _lib.PART_LIST_AFTER
    lists = _ffi.new("struct probe[]", [*map(_native, before), _END, *map(_native, after), _END])
    fields |= {"lists": lists, "parts": parts, "samples": len(samples), "after": len(before) + 1}
    return SiteProbes(_ffi.new("struct probes *", fields), lists, samples)


def _latch(probe: Probe) -> int:
    if probe.latch not in _latches:
        _latches.append(probe.latch)
    number = _latches.index(probe.latch)
    assert number < _lib.LATCH_COUNT
    return number


def _source(source: int) -> int:
    return int(_SOURCES.get(source, source))


def _native(probe: Probe) -> tuple[int, ...]:
    kind = getattr(_lib, f"PROBE_{probe.kind.name}")
    return kind, _source(probe.source), _latch(probe), _source(probe.other), probe.mask


def _take_operands(before: list[Probe]) -> dict[str, Any]:
    """Moves the first probes out of the list, as far as they fit the operands' fields."""
    taken: list[Probe] = []
    while (
        before and len(taken) < _lib.MAX_OPERANDS and before[0].kind is Kind.FLIPS and before[0].mask == WORD
    ):
        taken.append(before.pop(0))
    spare = [_lib.LATCH_SPARE] * (_lib.MAX_OPERANDS - len(taken))
    return {
        "operand_count": len(taken),
        "operands": [_source(each.source) for each in taken],
        "operand_latches": [*map(_latch, taken), *spare],
    }


def _take_parts(before: list[Probe], after: list[Probe], fields: dict[str, Any]) -> int:
    """Moves out of the lists the probes that a part can stand for. The parts share a source and a mask."""

    def fits(probes: list[Probe], *kinds: Kind, **own: int) -> bool:
        if tuple(each.kind for each in probes) != kinds or any(each.other for each in probes):
            return False
        wanted = dict(fields)
        for each in probes:
            masked = {} if each.kind is Kind.WRITE else {"mask": each.mask}
            for key, value in {"source": _source(each.source), **masked, **own}.items():
                if wanted.setdefault(key, value) != value:
                    return False
        fields.update(wanted)
        return True

    parts = 0
    if before and fits(before[-2:], Kind.OVERWRITE, Kind.FLIPS, latch=_latch(before[-1])):
        parts, before[-2:] = _lib.PART_STORE, []
    if (
        after
        and _latch(after[0]) == after[0].source
        and after[0].mask == WORD
        and fits(after[:1], Kind.WRITE)
    ):
        parts, after[:1] = parts | _lib.PART_WRITE, []
    if after and after[0].kind is Kind.FLAGS and after[0].latch == FLAGS:
        parts, after[:1] = parts | _lib.PART_FLAGS, []
    if after and fits(after[:1], Kind.FLIPS, latch=_latch(after[0])):
        parts, after[:1] = parts | _lib.PART_FLIPS, []
    if after and fits(after[:2], Kind.WORD, Kind.NEXT_WORD, word_latch=_latch(after[0])):
        parts, after[:2] = parts | _lib.PART_WORDS, []
    return int(parts)
