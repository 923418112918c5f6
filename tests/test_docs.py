"""The manual's links lead somewhere, and its commands are ones that pqboard takes."""

import re
import shlex
from pathlib import Path

import pytest

from pqboard.cli.main import _parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        linked = page.parent / name if name else page
        if not linked.exists() or (anchor and anchor not in anchors(linked)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_commands(page):
    assert list(broken_links(page)) == []
    for language, block in FENCED.findall(page.read_text(encoding="utf-8")):
        for command in re.findall(r"^pqboard (.*)", block, re.MULTILINE) if language == "sh" else ():
            words = shlex.split(command.partition(" > ")[0], comments=True)
            _parser(words).parse_args(words)


def test_a_broken_link_is_found(tmp_path):
    (tmp_path / "page.md").write_text("# It's here\n[a](#its-here) [b](#gone) [c](gone.md)")
    assert list(broken_links(tmp_path / "page.md")) == ["#gone", "gone.md"]


def test_the_manuals_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    pages = [page.relative_to(index.parent) for page in index.parent.rglob("*.md") if page != index]
    assert len(pages) > 30
    assert [page for page in pages if f"({page})" not in prose(index)] == []
