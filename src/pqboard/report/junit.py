"""A report as JUnit XML: a finding is a failure, and an inconclusive result an error, never a skip."""

from xml.etree import ElementTree

from pqboard.report.findings import grouped
from pqboard.report.text import group_lines, title
from pqboard.report.view import Views, view_of
from pqboard.results.common import remarks_of
from pqboard.results.model import Finding, Report
from pqboard.support.text import printable


def to_junit(report: Report, views: Views) -> str:
    verdicts = [result.verdict for result in report.results]
    counts = {
        "name": "pqboard",
        "tests": str(len(verdicts)),
        "failures": str(verdicts.count("finding")),
        "errors": str(verdicts.count("inconclusive")),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts)
    for result in report.results:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"pqboard.{printable(result.check)}", name=printable(title(result))
        )
        if result.open_findings:
            lines = [printable(line) for line in _lines(result.open_findings)]
            lines += [] if result.unseen is None else [printable(result.unseen)]
            kind = printable(result.open_findings[0].kind)
            ElementTree.SubElement(case, "failure", type=kind, message=lines[0]).text = "\n".join(lines)
        elif result.unseen is not None:
            ElementTree.SubElement(case, "error", type="inconclusive", message=printable(result.unseen))
        view = view_of(views, result.check)
        notes = [view.summary(result), *remarks_of(result), *view.notes(result)]
        notes += _lines([each for each in result.findings if each.accepted])
        ElementTree.SubElement(case, "system-out").text = "\n".join(map(printable, notes))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _lines(findings: list[Finding]) -> list[str]:
    return [line for group in grouped(findings) for line in group_lines(group)]
