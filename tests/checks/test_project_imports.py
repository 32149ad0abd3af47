"""What a project's code imports, tried in a real interpreter."""

from dataclasses import replace

import pytest
from installed import Site

from envbuild.checks.inventory import take_inventory
from envbuild.checks.packages.project_imports import check_project_imports
from envbuild.checks.target import open_interpreter
from envbuild.model.expectations import CodeImport
from envbuild.util.reporter import SILENT


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    site.add("sci-kit", "here = 1", files={"sci_kit/below.py": ""})
    site.add("crasher", "import os; os.abort()")
    site.add("window", "raise RuntimeError('cannot connect to display')")
    target = open_interpreter(str(site.directory))
    inventory = take_inventory(target)

    def run(*statements, essential=True, named=()):
        imports = [CodeImport(*[*text.split(), ""][:2], "train.py:1", essential) for text in statements]
        return check_project_imports(
            target, replace(inventory, lock=site.lock(named)), imports, stub=None, reporter=SILENT
        )

    return run


def statuses(report):
    return {check.name: check.status for check in report.checks}


def test_names_and_submodules_that_are_there_pass(check):
    report = check("sci_kit here", "sci_kit below", "sci_kit.below")
    assert (statuses(report), report.warnings) == ({"code.imports": "passed"}, ())


def test_what_is_lacking_fails_with_a_fault_that_a_repair_can_use(check):
    report = check("sci_kit gone", "absent.below", "absent")
    assert statuses(report) == {"sci-kit.code": "failed", "absent.code": "failed"}
    assert [(one.package, one.kind, one.missing, one.about, one.fatal) for one in report.faults] == [
        ("sci-kit", "import-error", "gone", "sci-kit", True),
        ("absent", "missing-module", "absent", None, True),
    ]
    assert "train.py:1: `from sci_kit import gone`" in report.checks[0].detail


@pytest.mark.parametrize("options", [{"essential": False}], ids=["another script"])
def test_an_optional_import_only_warns(check, options):
    report = check("absent", **options)
    assert (report.checks, report.faults) == ((), ())
    assert "`import absent` (train.py:1)" in report.warnings[0]


def test_a_crash_is_traced_to_its_package_and_a_display_is_no_fault(check):
    assert statuses(check("crasher", "window", "sci_kit")) == {
        "crasher.code": "failed",
        "window.code": "skipped",
        "code.imports": "passed",
    }
