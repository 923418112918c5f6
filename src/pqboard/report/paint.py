"""Text for a terminal: made safe, and coloured by its role."""

from collections.abc import Callable

from termcolor import colored

from pqboard.support.text import printable

Paint = Callable[[str, str], str]  # a text and its role

_COLOURS = {"finding": "red", "inconclusive": "yellow", "pass": "green", "help": "cyan", "source": "blue"}


def plain(text: str, role: str = "") -> str:
    return printable(text)


def in_colour(text: str, role: str) -> str:
    """If standard output is a terminal. NO_COLOR and FORCE_COLOR overrule that."""
    return colored(printable(text), _COLOURS.get(role), attrs=None if role == "source" else ["bold"])
