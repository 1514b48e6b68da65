"""JUnit XML, which CI systems show as one test per check."""

from os import PathLike
from xml.etree import ElementTree

from fitgate.core.results import Report
from fitgate.files import atomic_file
from fitgate.report.console import harmless


def write_junit(report: Report, path: str | PathLike[str]) -> None:
    """Write a test case per check. A finding that does not fail the gate is its output."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=harmless(f"fitgate {report.source}"))
    measured = {item.check for item in report.measurements if item.observed is not None}
    checks = [item.check for item in report.measurements] + [f.check for f in report.findings]
    for check in dict.fromkeys(checks):
        case = ElementTree.SubElement(suite, "testcase", classname="fitgate", name=check)
        findings = [finding for finding in report.findings if finding.check == check]
        skipped = [item for item in report.not_assessed if item.check == check]
        failures = [finding for finding in findings if report.fails(finding.severity)]
        text = "\n".join(harmless(f"{found.severity}: {found.message}") for found in findings)
        if failures:
            tag = "error" if any(item.cause == "error" for item in skipped) else "failure"
            ElementTree.SubElement(case, tag, message=harmless(failures[0].message)).text = text
        elif skipped and check not in measured:
            ElementTree.SubElement(case, "skipped", message=harmless(skipped[0].reason))
        elif findings:
            ElementTree.SubElement(case, "system-out").text = text
    for count, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(count, str(len(suite.findall(f"testcase/{tag}"))))
    suite.set("tests", str(len(suite)))
    ElementTree.indent(root)
    with atomic_file(path) as file:
        ElementTree.ElementTree(root).write(file, "utf-8", xml_declaration=True)
