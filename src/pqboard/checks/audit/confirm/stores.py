"""What a store to a secret address decides.

It also tells which bytes were not written, and those carry no taint. If the store is accepted, as on a part
with no cache, a branch on them would pass. So pairs of runs look for such branches.
"""

import contextlib

from pqboard.checks.audit.confirm.pairs import Pairs
from pqboard.checks.audit.secrets import TaintedHarness
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Target


def add_branches_that_stores_decide(target: Target, audited: TaintedHarness) -> None:
    leaks, code = audited.leaks, audited.machine.code
    stores = [each for each in leaks.met if each.how == "address" and code.instruction(each.pc).is_store]
    if not stores:
        return
    labels = 0
    for each in stores:
        labels |= each.labels
    pairs, known = Pairs(target, audited), {each.pc for each in leaks.met if each.how == "branch"}
    leaks.call = stores[0].call
    with contextlib.suppress(Inconclusive):  # the audit has said why this call cannot be staged
        pairs.start_from(leaks.call)
        names = pairs.to_vary(leaks.names(labels))
        for number in pairs.numbers() if names else ():
            comparison = pairs.compare(pairs.variation(number, names))
            differences = comparison.differences if comparison else {}
            new = [pc for pc, aspect in differences if aspect == "way" and pc not in known]
            if new and comparison and (comparison := pairs.borne_out(comparison)):
                for pc in (each for each in new if (each, "way") in comparison.differences):
                    known.add(pc)
                    leaks.add(pc, "branch", labels, ())
    audited.own_remarks.append(
        "a secret decides where a store goes, and the bytes that it misses carry no taint; "
        "a branch on them is found only if other secrets were seen to change it"
    )
