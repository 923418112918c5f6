"""An attack's success against noise. The picture carries its own colours, so it can also stand alone."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pqboard.report.page.markup import tag

_WIDTH, _HEIGHT = 1000, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 980, 40, 250
_MARGIN = 20  # between the ends of the axis and the outermost points
_TICK_ROOM = 36
_KNEE = 0.25  # the axis is logarithmic above this noise and linear below, so that 0 has a place
_STROKES = (("#0072b2", "none"), ("#d55e00", "7 5"), ("#009e73", "2 4"))
_APART = 4  # so that one curve's intervals do not hide another's


class Rate(NamedTuple):
    """`low` and `high` bound the true share of successes."""

    noise: float
    recovered: int
    trials: int
    low: float
    high: float


def success_curves(curves: Mapping[str, Sequence[Rate]]) -> Element:
    """A named curve for each attack, with at least one point among them."""
    levels = sorted({rate.noise for curve in curves.values() for rate in curve})
    x = _scale(levels[0], levels[-1])
    parts = [_text((_LEFT + _RIGHT) / 2, _HEIGHT - 8, "standard deviation of the noise, in bits", "middle")]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(tag("path", d=f"M{_LEFT} {_y(share)}H{_RIGHT}", stroke="#dde2e8"))
        parts.append(_text(_LEFT - 8, _y(share) + 4, f"{share:.0%}", "end"))
    last_tick = -math.inf
    for noise in levels:
        if x(noise) - last_tick >= _TICK_ROOM:
            parts.append(_text(last_tick := x(noise), _BOTTOM + 20, f"{noise:g}", "middle"))
    for index, ((name, curve), (colour, dashes)) in enumerate(zip(curves.items(), cycle(_STROKES))):
        left, shift = _LEFT + (_RIGHT - _LEFT) / len(curves) * index, _APART * (index - (len(curves) - 1) / 2)
        placed = [(round(x(rate.noise) + shift, 1), rate) for rate in sorted(curve)]
        line = "L".join(f"{at} {_y(rate.recovered / rate.trials)}" for at, rate in placed)
        style = {"fill": "none", "stroke": colour, "stroke_width": "2", "stroke_dasharray": dashes}
        parts += [tag("path", d=f"M{left:.0f} 14h28M{line}", **style), _text(left + 36, 18, name)]
        parts += [part for at, rate in placed for part in _point(at, rate, colour)]
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label="Success from one trace, against noise")


def standalone(picture: Element) -> str:
    """The text of an .svg file."""
    whole = tag("svg", tag("rect", width="100%", height="100%", fill="white"), *picture, **picture.attrib)
    whole.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "15"}
    ElementTree.indent(whole)
    return ElementTree.tostring(whole, "unicode") + "\n"


def _scale(lowest: float, highest: float) -> Callable[[float], float]:
    first, span = math.asinh(lowest / _KNEE), math.asinh(highest / _KNEE) - math.asinh(lowest / _KNEE)
    width = _RIGHT - _LEFT - 2 * _MARGIN
    return lambda noise: (
        _LEFT + _MARGIN + width * ((math.asinh(noise / _KNEE) - first) / span if span else 0.5)
    )


def _y(share: float) -> float:
    return round(_BOTTOM - min(share, 1) * (_BOTTOM - _TOP), 1)


def _text(x: float, y: float, text: str, anchor: str = "start") -> Element:
    return tag("text", text, x=x, y=y, text_anchor=anchor)


def _point(x: float, rate: Rate, colour: str) -> Iterator[Element]:
    bar = f"M{x} {_y(rate.low)}m-3 0h6m-3 0V{_y(rate.high)}m-3 0h6"
    yield tag("path", d=bar, stroke=colour, fill="none", opacity="0.6")
    title = tag("title", f"{rate.recovered:,} of {rate.trials:,} at noise {rate.noise:g}")
    yield tag("circle", title, cx=x, cy=_y(rate.recovered / rate.trials), r=4, fill=colour)
