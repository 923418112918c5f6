"""Success against noise, as a small SVG."""

import math

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 640, 320, 60, 620, 60, 270
_STROKES = (("#0072b2", "none"), ("#d55e00", "7 5"), ("#009e73", "none"))


def plot(curves: dict[str, dict[float, float]]) -> str:
    """Each curve maps a noise level to the share of messages recovered."""
    levels = [noise for curve in curves.values() for noise in curve]
    low, high = math.floor(math.log2(min(levels))), math.floor(math.log2(max(levels))) + 1

    def x(noise: float) -> float:
        return round(_LEFT + (math.log2(noise) - low) / (high - low) * (_RIGHT - _LEFT), 1)

    def y(share: float) -> float:
        return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)

    def text(left: float, top: float, anchor: str, words: str) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" '
        'font-family="sans-serif" font-size="13" role="img">',
        "<title>Messages recovered from one simulated trace, against noise</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        text(_LEFT, 18, "start", "Messages recovered from one simulated trace"),
        text((_LEFT + _RIGHT) / 2, _HEIGHT - 10, "middle", "standard deviation of the noise, in bits"),
    ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<path d="M{_LEFT} {y(share)}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(text(_LEFT - 8, y(share) + 4, "end", f"{share:.0%}"))
    parts += [text(x(2**power), _BOTTOM + 20, "middle", f"{2**power:g}") for power in range(low, high + 1)]
    for index, ((label, curve), (colour, dashes)) in enumerate(zip(curves.items(), _STROKES, strict=False)):
        left = _LEFT + 180 * index
        line = "L".join(f"{x(noise)} {y(share)}" for noise, share in curve.items())
        style = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts += [f'<path d="M{left} 38h24M{line}" {style}/>', text(left + 30, 42, "start", label)]
        parts += [
            f'<circle cx="{x(at)}" cy="{y(share)}" r="3" fill="{colour}"/>' for at, share in curve.items()
        ]
    return "\n".join([*parts, "</svg>\n"])
