"""The package's design: imports point down, and the public names are documented."""

import ast
import re
from pathlib import Path

import pqboard

PACKAGE = Path(pqboard.__file__).parent
BASE = {"support", "elf", "target", "results"}
GENERIC = BASE | {"toolchain", "report", "engine", "board", "checks"}
MAY_IMPORT = {
    "support": set(),
    "elf": {"support"},
    "results": {"support"},
    "target": {"support", "elf"},
    "toolchain": {"support"},
    "report": {"support", "results"},
    "engine": {"support", "elf", "target"},
    "board": {"support", "elf", "toolchain"},  # to find Renode
    "checks": BASE | {"engine", "report"},
    "schemes": GENERIC - {"engine"},
    "drafting": BASE | {"engine", "checks"},
    "api": GENERIC | {"schemes", "drafting"},
    "keywords": GENERIC | {"schemes", "api"},
    "cli": GENERIC | {"schemes", "api"},
}


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}".split(".")[:2] for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name.split(".")[:2] for each in node.names)


def test_imports_point_down():
    wrong = [
        (str(path.relative_to(PACKAGE)), parts[1])
        for layer, allowed in MAY_IMPORT.items()
        for path in (PACKAGE / layer).rglob("*.py")
        for parts in imported_layers(path)
        if parts[0] == "pqboard" and len(parts) > 1 and parts[1] not in allowed | {layer}
    ]
    assert wrong == []
    assert {each.parent.name for each in PACKAGE.glob("*/__init__.py")} == set(MAY_IMPORT)


def test_no_generic_layer_names_a_scheme():
    names = re.compile(
        r"rblwe|ml.?kem|ml.?dsa|kyber|dilithium|n(256|512)q\d|tuned-|\bc[cp]a\b", re.IGNORECASE
    )
    sources = [
        path
        for layer in GENERIC
        for path in (PACKAGE / layer).rglob("*.*")
        if path.suffix in (".py", ".c", ".h", ".inc", ".css")
    ]
    assert len(sources) > len(GENERIC)
    assert [path for path in sources if names.search(path.read_text(encoding="utf-8"))] == []


def test_every_public_name_is_typed_and_documented():
    manual = (Path(__file__).parents[1] / "docs" / "reference" / "python.md").read_text(encoding="utf-8")
    exports = (PACKAGE / "__init__.py").read_text(encoding="utf-8")
    for name in pqboard.__all__:
        assert getattr(pqboard, name).__doc__, name
        assert f"`{name}`" in manual
        assert f"import {name} as {name}\n" in exports
