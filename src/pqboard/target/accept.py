"""The `accept` entries of a target file. docs/guides/ci.md describes them."""

from pqboard.elf.image import Elf
from pqboard.support.tables import Table
from pqboard.target.arguments import code_address
from pqboard.target.declassify import require_code
from pqboard.target.model import Acceptance


def read_acceptances(table: Table, elf: Elf) -> tuple[Acceptance, ...]:
    """Only the checks know their kinds of finding, so those are not validated here."""
    return tuple(_read(each, elf) for each in table.tables("accept", ("kind", "place", "reason")))


def _read(table: Table, elf: Elf) -> Acceptance:
    kind, reason = table.text("kind").strip().lower(), table.text("reason")
    if isinstance(table.get("place", str, int), int):
        address = code_address(table, "place", elf)
        return Acceptance(kind, f"0x{address:08x}", reason, address)
    place = table.text("place").strip()
    require_code(table, "place", place, elf)
    return Acceptance(kind, place, reason)
