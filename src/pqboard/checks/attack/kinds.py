"""The kinds of finding that `attack` reports."""

from pqboard.report.view import Kind

PROVES_NOTHING = "a failed attack proves nothing, so this check never passes"

KINDS = {
    "recovered": Kind(
        "One simulated trace gives the whole secret away",
        "Mask or shuffle the lines that gave most away. A stronger attack may bear more noise.",
        hides=PROVES_NOTHING,
    ),
}
