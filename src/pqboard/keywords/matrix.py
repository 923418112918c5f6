"""A keyword that turns each test of a suite into one test for each firmware."""

from collections.abc import Collection
from typing import Any

from robot.api import SkipExecution
from robot.running import Keyword
from robot.utils import escape

from pqboard.keywords.session import Group
from pqboard.schemes.rblwe.client import Info
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.params import SETS
from pqboard.schemes.registry import scheme_of
from pqboard.schemes.standards import sets as standards
from pqboard.schemes.standards.client import StandardInfo
from pqboard.support.errors import InputError, suggestion

_NEEDS = "needs:"
_FEATURES = ("rblwe", "standard", "ml-kem", "ml-dsa", "cpa", "cca", "pool", "masked", "q128")
_ALL = ["all"]
# The configurations of each set that runs on the board.
_CONFIGS_OF = {name: scheme_of(name).configs for name in (*SETS, *standards.SETS)}


def _names(text: str, kind: str, every: Collection[str]) -> list[str]:
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    if not names:
        raise InputError(f"expected 'all', or some of {', '.join(every)}")
    for name in () if names == _ALL else names:
        if name not in every:
            raise InputError(f"unknown {kind} '{name}'; the {kind}s are {', '.join(every)}")
    return names


def _pairs(configs: str, sets: str) -> list[tuple[str, str]]:
    """Each configuration with each set that has it."""
    every = list(dict.fromkeys(name for each in _CONFIGS_OF.values() for name in each))
    chosen, names = _names(configs, "configuration", every), _names(sets, "set", _CONFIGS_OF)
    if names == _ALL:
        names = list(SETS if chosen == _ALL else _CONFIGS_OF)
    elif chosen != _ALL and (lonely := [each for each in names if not {*chosen} & {*_CONFIGS_OF[each]}]):
        raise InputError(f"{lonely[0]} has none of the configurations {', '.join(chosen)}")
    chosen = every if chosen == _ALL else chosen
    return [(config, name) for config in chosen for name in names if config in _CONFIGS_OF[name]]


def _features(config: str, set_name: str, info: Info | StandardInfo | None = None) -> set[str]:
    """`info` is that of a kit, whose configuration may be the user's own."""
    if params := standards.standard_set(set_name):
        return {"standard", params.scheme, "pool"}
    scheme, is_masked = (
        (info.scheme, info.masked) if info else (CONFIGS[config].scheme, CONFIGS[config].is_masked)
    )
    has_pool = config in CONFIGS and CONFIGS[config].slots["rng"] != "direct"
    optional = {"pool": has_pool, "masked": is_masked, "q128": SETS[set_name].q == 128}
    return {"rblwe", scheme, *(name for name, has in optional.items() if has)}


def _needs(test: Any) -> set[str]:
    needs = {tag.lower().removeprefix(_NEEDS) for tag in test.tags if tag.lower().startswith(_NEEDS)}
    for unknown in needs.difference(_FEATURES):
        raise InputError(f"{test.name}: unknown tag '{_NEEDS}{unknown}'{suggestion(unknown, _FEATURES)}")
    return needs


class MatrixKeywords(Group):
    def repeat_tests_for_each_firmware(
        self, configs: str, sets: str = "all", seed: int | None = None, source: str = "", port: str = ""
    ) -> None:
        """As a suite setup: runs each test once on every configuration and set, each on a reset board.

        ``configs`` and ``sets`` are names with commas between, or ``all``. A configuration runs on the sets
        that have it, and ``all`` for both means RBLWE's. With ``port``, the tests run on whatever firmware
        is there. A test tagged ``needs:`` and one of ``rblwe``, ``ml-kem``, ``ml-dsa``, ``cpa``, ``cca``,
        ``pool``, ``masked`` and ``q128`` runs only where that holds. ``needs:standard`` is either standard.
        """
        firmwares: list[tuple[str, set[str], list[str]]] = []
        if port:
            self._session.use_port(port)
            info = self._session.client.info
            features = _features(info.config, info.params.name, info)
            firmwares.append((f"{info.config} {info.params.name}", features, ["Connect To Port", port]))
        for config, name in () if port else _pairs(configs, sets):
            start = ["Start Firmware", config, name, str(seed), source]
            firmwares.append((f"{config} {name}", _features(config, name), start))

        suite, repeated = self._session.suite, []
        for label, features, (start_keyword, *arguments) in firmwares:
            for test in suite.tests:
                if _needs(test) <= features:
                    copy = test.copy(name=f"{test.name} [{label}]")
                    copy.body = [
                        Keyword(start_keyword, args=[escape(each) for each in arguments]),
                        *test.body,
                    ]
                    repeated.append(copy)
        if not repeated:
            raise SkipExecution("no test of this suite applies to the chosen firmware")
        suite.tests = repeated
