"""The page, in a real browser."""

import contextlib
import json
import os
import random
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.needs import needs
from support.targets import make_target

import pqboard
from pqboard import Finding, Report, Result
from pqboard.cli.main import main

NASTY = '</title></svg><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
SOURCE = """#include <stdint.h>
int verify(uint8_t *out, const uint8_t *tag, const uint8_t *key) {
    for (int i = 0; i < 4; i++) if (tag[i] != key[i]) return -1;
    return *out = 0;
}
int mix(const uint32_t *key) { return key[0] ^ key[1]; }
"""
TARGET = """[[function]]
name = "verify"
checks = ["bench", "timing", "audit", "faults"]
ok = 0
args = [{ role = "output", bytes = 1 }, { bytes = 4 }, { role = "secret", bytes = 4 }]

[[function]]
name = "mix"
checks = ["leakage"]
args = [{ role = "secret", bytes = 8 }]
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Real results of every kind, and one of a check that this version has never heard of."""
    folder = tmp_path_factory.mktemp("page")
    reports = [
        pqboard.check(make_target(folder, SOURCE, TARGET), seed=1, measurements=4000, traces=2000, jobs=1),
        pqboard.bench(pqboard.builtin_target(config="pool"), also=[None], seed=1, jobs=1),
        pqboard.dfr("n256q128", messages=200, seed=1, jobs=1),
        Report(
            [Result(NASTY, NASTY, findings=[Finding("a", NASTY, NASTY, 1, NASTY, NASTY, 1)])], {"seed": NASTY}
        ),
    ]
    paths = [folder / f"{index}.json" for index in range(len(reports))]
    for report, path in zip(reports, paths, strict=True):
        report.save(path)
    return paths


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("PQBOARD_TEST_BROWSER") or shutil.which("chromium")
    needs(program, "chromium on PATH, or PQBOARD_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def visit(browser, paths, folder):
    assert main(["report", *map(str, paths), "--out", str(folder / "page.html")]) == 0
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "page.html").as_uri())
    assert requests == [(folder / "page.html").as_uri()]
    return page


def test_verdicts_come_first_and_every_picture_is_drawn(browser, saved, tmp_path):
    page = visit(browser, saved[:3], tmp_path)
    assert page.locator("h2").all_inner_texts() == [
        "Verdicts",
        "Cost",
        "Timing",
        "Constant-time audit",
        "Power leakage",
        "Faults",
        "Decryption failures",
        "Provenance",
    ]
    assert page.locator("h1 .badge").inner_text() == "finding"
    for shape in ("rect.silicon", "rect.tuned", "rect.class1", "polyline.value", "rect.bypass"):
        assert page.locator(shape).first.bounding_box()["width"] > 1, shape
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_click_on_a_t_trace_shows_its_source_line(browser, saved, tmp_path):
    page = visit(browser, saved[:1], tmp_path)
    page.locator("rect.spot").first.click()
    assert page.locator("tr:target").is_visible()
    assert "program.c:6" in page.locator("tr:target").inner_text()


def test_names_stay_text(browser, saved, tmp_path):
    text = saved[0].read_text()
    for name in ("verify", "mix", "program.c"):
        text = text.replace(name, json.dumps(NASTY)[1:-1])
    (tmp_path / "renamed.json").write_text(text)
    page = visit(browser, [tmp_path / "renamed.json", saved[3]], tmp_path)
    assert page.locator("script, img").count() == 0
    assert page.evaluate("window.ran") is None
    assert NASTY in page.locator("#verdicts").inner_text()


def test_a_bad_file_leaves_the_old_page(saved, tmp_path, capsys):
    out, future = tmp_path / "page.html", tmp_path / "future.json"
    out.write_text("old")
    future.write_text('{"format": 7, "results": []}')
    assert main(["report", str(saved[0]), str(future), "--out", str(out)]) == 2
    assert "future.json: unknown format 7" in capsys.readouterr().err
    assert main(["report", str(saved[0]), "--out", str(saved[0])]) == 2
    assert out.read_text() == "old"


def test_damaged_fields_are_refused_or_still_make_a_page(saved, tmp_path):
    rng, pages = random.Random(1), 0
    junk = [None, True, -1, 0, 10**400, 1e300, "", "x", [], [[]], [[1, 2]], {}, [{}]]
    for _ in range(400):
        content = json.loads(rng.choice(saved).read_text())
        parent, key = content["results"], rng.randrange(len(content["results"]))
        while isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.8:
            parent = parent[key]
            key = rng.choice(list(parent)) if isinstance(parent, dict) else rng.randrange(len(parent))
        parent[key] = rng.choice(junk)
        (tmp_path / "r.json").write_text(json.dumps(content))
        with contextlib.suppress(pqboard.InputError):
            pqboard.write_report(tmp_path / "r.json", tmp_path / "page.html")
            pages += 1
    assert pages > 200
