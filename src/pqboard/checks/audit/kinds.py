"""The kinds of finding that `audit` reports."""

from pqboard.report.view import Kind

KINDS = {
    "branch": Kind(
        "A secret decides where a branch goes",
        "Compute both sides and select with a mask. If the outcome is public by design, declassify it.",
    ),
    "address": Kind(
        "A secret decides an address",
        "Read every entry and select with a mask, or bitslice. With no cache in the way, you may accept it.",
    ),
    "division": Kind(
        "A secret is an operand of a division, whose time depends on its operands",
        "Multiply by a reciprocal and shift instead, as in Barrett's reduction.",
    ),
    "multiply": Kind(
        "A secret is a factor of a multiply that ends early on this core",
        "Build the long product from multiplies of 16-bit halves.",
    ),
    "conditional": Kind(
        "A secret decides whether a costly instruction of an IT block runs, or which lanes touch memory",
        "Select with a mask or VPSEL, and hide the mask from the optimiser behind a barrier.",
    ),
}
