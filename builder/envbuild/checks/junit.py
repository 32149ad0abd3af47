"""Formats verification reports as JUnit XML, which CI services can display."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

from envbuild.model.report import Report
from envbuild.util.files import FileKind

JUNIT_FILE = FileKind("a JUnit report", "<testsuite", ("*.xml",))

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LOG_TAIL = 20_000


def junit_xml(report: Report, name: str) -> bytes:
    """Return one report as a JUnit XML document."""
    return junit_of_all([(name, report)])


def junit_of_all(reports: Iterable[tuple[str, Report]]) -> bytes:
    """Return a JUnit XML document with one test suite for each pair of a name and a report."""
    root = ElementTree.Element("testsuites")
    for name, report in reports:
        _add_suite(root, name, report)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _add_suite(root: ElementTree.Element, name: str, report: Report) -> None:
    statuses = [check.status for check in report.checks]
    counts = {"tests": len(statuses), "failures": statuses.count("failed"), "skipped": statuses.count("skipped")}
    suite = ElementTree.SubElement(root, "testsuite", {key: str(n) for key, n in counts.items()}, errors="0")
    suite.set("name", _text(f"envbuild verify {name}"))
    ElementTree.SubElement(ElementTree.SubElement(suite, "properties"), "property", name="level", value=report.level)
    for check in report.checks:
        case = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=check.name)
        if check.status == "passed":
            ElementTree.SubElement(case, "system-out").text = _text(check.detail)
        else:
            tag = "failure" if check.status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=_text(check.detail)).text = _text(check.log[-_LOG_TAIL:])


def _text(text: str) -> str:
    """Remove control characters, such as a log's color codes, which XML cannot hold even when escaped."""
    return _NOT_XML.sub("", text)
