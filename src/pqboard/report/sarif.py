"""A report as SARIF 2.1.0, for code scanning."""

import json
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from pqboard.core.results import Finding, Report, Result
from pqboard.report.text import title


def to_sarif(report: Report) -> str:
    results = [_result(result, finding) for result in report.results for finding in result.findings]
    unseen = [
        {
            "level": "error",
            "message": _message(f"{result.check} {title(result)} is inconclusive: {result.unseen}"),
        }
        for result in report.results
        if result.unseen is not None
    ]
    driver = {
        "name": "pqboard",
        "version": report.provenance.get("tools", {}).get("pqboard", "unknown"),
        "rules": [{"id": rule} for rule in sorted({each["ruleId"] for each in results})],
    }
    succeeded = bool(report.results) and not unseen
    invocation = {"executionSuccessful": succeeded, "toolExecutionNotifications": unseen}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _message(text: str) -> dict[str, str]:
    # Square brackets would make links in a SARIF message.
    return {"text": text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")}


def _result(result: Result, finding: Finding) -> dict[str, Any]:
    physical: dict[str, Any] = {}
    if finding.address is not None:
        physical["address"] = {"absoluteAddress": finding.address}
    if finding.file:
        scheme = "file://" if PurePosixPath(finding.file).is_absolute() else ""
        physical["artifactLocation"] = {"uri": scheme + quote(finding.file)}
        if finding.line:
            physical["region"] = {"startLine": finding.line}
    location: dict[str, Any] = {"logicalLocations": [{"name": finding.symbol or result.function}]}
    if physical:
        location["physicalLocation"] = physical
    return {
        "ruleId": f"{result.check}/{finding.kind}",
        "level": "error",
        "message": _message(f"{title(result)}: {finding.message}"),
        "locations": [location],
        "partialFingerprints": {"pqboardId/v1": finding.id},
    }
