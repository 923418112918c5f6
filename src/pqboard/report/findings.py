"""A result's findings as every report shows them: by source line, and with each function given its share."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from pqboard.results.common import callers_of
from pqboard.results.model import Finding
from pqboard.results.records import Place, read
from pqboard.results.standing import Confirmation, acceptance_of, located, other_places

_FEWEST_OF_A_FUNCTION = 3
_PLACES_SHOWN = 6

Group = list[Finding]  # of one kind, on one source line


def grouped(findings: Sequence[Finding]) -> list[Group]:
    """Those that count come before those that are accepted, and a confirmed one leads its group."""
    groups: dict[Hashable, Group] = {}
    for number, each in enumerate(findings):
        groups.setdefault((located(each).group or number, each.accepted), []).append(each)
    ordered = sorted(groups.values(), key=lambda group: group[0].accepted)
    return [sorted(group, key=lambda each: not each.confirmed) for group in ordered]


def shown(groups: list[Group], limit: int) -> tuple[list[Group], list[str]]:
    """About `limit` of them, some from every function, and a sentence for each function that has more."""
    sizes = Counter(map(_owner, groups))
    shares = range(limit, _FEWEST_OF_A_FUNCTION, -1)
    fitting = (share for share in shares if sum(min(size, share) for size in sizes.values()) <= limit)
    share, kept = next(fitting, _FEWEST_OF_A_FUNCTION), []
    taken, left = Counter[Hashable](), Counter[tuple[str | None, bool]]()
    for group in groups:
        taken[_owner(group), group[0].kind] += 1
        taken[_owner(group)] += 1
        if taken[_owner(group)] <= share or taken[_owner(group), group[0].kind] == 1:
            kept.append(group)
        else:
            left[_owner(group)] += len(group)
    return kept, [
        f"and {count:,} more{', accepted,' * is_accepted} in {symbol or '?'}; --json lists them all"
        for (symbol, is_accepted), count in left.items()
    ]


def status(finding: Finding) -> str:
    """Such as "accepted, confirmed"; empty if there is nothing to say."""
    proof = {True: "confirmed", False: "unconfirmed", None: ""}[finding.confirmed]
    return ", ".join(filter(None, ("accepted" * finding.accepted, proof)))


def standing(finding: Finding) -> Iterator[str]:
    """Sentences on its other places, its confirmation and its acceptance."""
    yield from _some("also at", other_places(finding))
    yield from _some("also called from", (callers_of(finding) or [])[1:])
    if tried := read(Confirmation, finding.details):
        yield f"{'confirmed' if tried.confirmed else 'unconfirmed'}: {tried.confirmation}"
    if accepted := acceptance_of(finding):
        yield f"accepted: {accepted.accepted_because}"


def _some(lead: str, places: Sequence[Place]) -> Iterator[str]:
    lines = list(dict.fromkeys(f"{each.symbol or '?'} ({each.source})" for each in places))
    more = f" and {len(lines) - _PLACES_SHOWN:,} more" if len(lines) > _PLACES_SHOWN else ""
    if lines:
        yield f"{lead} {', '.join(lines[:_PLACES_SHOWN])}{more}"


def _owner(group: Group) -> tuple[str | None, bool]:
    return group[0].symbol, group[0].accepted
