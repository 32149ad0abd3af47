"""A report as text, JSON and JUnit."""

from xml.etree import ElementTree

from envbuild.checks.junit import junit_xml
from envbuild.cli.report import print_report, report_json
from envbuild.model.report import Check, GpuCode, Report, Support

CARDS = (
    Support("Kepler", "3.0", "none", ("torch", "cuDNN")),
    Support("Ampere", "8.0", "native"),
    Support("Ampere", "8.6", "native"),
    Support("Hopper", "9.0", "ptx", ("torch",)),
)
REPORT = Report(
    "failed",
    (
        Check("versions", "passed", "as locked"),
        Check("torch.import", "failed", 'a <b> & "c"', log="\x1b[31mred\x00"),
        Check("gpu", "skipped", "no GPU"),
    ),
    warnings=("mind this",),
    gpu_code=(GpuCode("torch", {"torch": ("sm_80",), "cuDNN": ("sm_80",)}, CARDS),),
)
TEXT = """\
passed   versions      as locked
failed   torch.import  a <b> & "c"
skipped  gpu           no GPU

Generation  Capability  Runs torch  Limited by
Kepler      3.0         not at all  all of it
Ampere      8.0, 8.6    native
Hopper      9.0         by PTX      torch

failed: torch.import
"""


def test_text(capsys):
    print_report(REPORT)
    assert tuple(capsys.readouterr()) == (TEXT, "warning: mind this\n")


def test_json_has_the_contracts_keys():
    document = report_json(REPORT)
    assert document["level"] == "failed"
    assert document["checks"][2] == {"name": "gpu", "status": "skipped", "detail": "no GPU"}


def test_json_gives_the_cause_of_a_failed_check():
    log = "ImportError: libGL.so.1: cannot open shared object file: No such file or directory"
    [cause] = report_json(Report("failed", (Check("torch.import", "failed", "it failed", log=log),)))["causes"]
    assert "libGL" in str(cause)
    assert report_json(Report("cpu", (Check("versions", "passed", "as locked"),)))["causes"] == []


def test_junit_keeps_a_skip_apart_from_a_pass_and_survives_any_log():
    suite = ElementTree.fromstring(junit_xml(REPORT, "image")).find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite.iter("testcase")] == ["system-out", "failure", "skipped"]
    assert suite.find(".//failure").get("message") == 'a <b> & "c"'
