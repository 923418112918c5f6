"""Every check, in the order that they run and are reported."""

from pqboard.checks.attack import Attack
from pqboard.checks.audit import Audit
from pqboard.checks.bench import Bench
from pqboard.checks.description import Check
from pqboard.checks.faults import Faults
from pqboard.checks.leakage import Leakage
from pqboard.checks.residue import Residue
from pqboard.checks.timing import Timing

CHECKS: dict[str, Check] = {
    each.name: each for each in (Bench(), Timing(), Audit(), Residue(), Leakage(), Attack(), Faults())
}
