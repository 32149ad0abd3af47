"""When a cached report makes it unnecessary to run the checks again."""

from packages import sha256

from envbuild.cache import reports
from envbuild.cache.reports import Passes
from envbuild.model.expectations import AS_LOCKED, CodeImport, Expectations
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Report

PASSED = Report("cpu")


def test_a_pass_is_for_one_image_machine_and_version_of_the_checks(cache):
    reports.record(cache, "sha256:1", Machine(), PASSED)  # as an earlier envbuild did
    passes = Passes(cache, "sha256:1", Machine(), "now")
    assert passes.covering(AS_LOCKED) is None
    passes.record(PASSED, AS_LOCKED)
    assert passes.covering(AS_LOCKED) == PASSED
    others = [
        ("sha256:2", Machine(), "now"),
        ("sha256:1", Machine(driver="580"), "now"),
        ("sha256:1", Machine(), "new"),
    ]
    assert [Passes(cache, *key).covering(AS_LOCKED) for key in others] == [None] * 3
    passes.record(Report("failed"), AS_LOCKED)
    assert passes.covering(AS_LOCKED) is None


def test_a_pass_covers_only_what_the_checks_were_given(cache):
    passes = Passes(cache, "sha256:1", Machine(), "now")
    passes.record(Report("cpu", tolerated=("broken",)), Expectations(required=(), capabilities=("8.0",)))
    assert passes.covering(Expectations(required=(), capabilities=("8.0",)))
    assert not passes.covering(Expectations(required=(), capabilities=("9.0",)))
    assert not passes.covering(AS_LOCKED)


def test_an_import_is_tried_again_when_it_becomes_essential(cache):
    passes = Passes(cache, "sha256:1", Machine(), "now")
    optional, essential = CodeImport("a", "", "x.py:1", False), CodeImport("b", "", "x.py:2", True)
    passes.record(PASSED, Expectations(imports=(optional, essential)))
    assert (
        passes.untried([optional, essential._replace(location="y.py:9"), essential._replace(is_essential=False)]) == ()
    )
    new = (optional._replace(is_essential=True), essential._replace(name="name"))
    assert passes.untried(new) == new


def test_a_report_keeps_the_name_that_earlier_versions_gave_it(cache):
    key = b'[1,"sha256:1",["Tesla T4"],"535.54"]'
    cache.put([b'{"level": "failed"}'], f"verdict-{sha256(key)}")
    assert reports.recall(cache, "sha256:1", Machine((Gpu("Tesla T4", "7.5"),), "535.54")).level == "failed"
