"""When a local package that is only listed fails verification, in a real interpreter."""

import shutil
import sys
from dataclasses import replace

import msgspec
import pytest
from installed import Site

from envbuild.diagnose.explain import explain
from envbuild.model.lock import SourceBuild
from envbuild.model.report import Report

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="packages are imported on Linux only")

BROKEN = {
    "syntax": "def f(:",
    "typo": "pritn()",
    "symbol": "raise ImportError('_fast.so: undefined symbol: fast_sum')",
    "torn": "import torn.gone",
    "crasher": "import os; os.abort()",
}
EXCUSED = {
    "driver": "import ctypes; ctypes.CDLL('libnvidia-none.so.1')",
    "asserts": "assert False, 'needs a CUDA device'",
    "kernels": "import kernels._C",
    "variable": "import os; os.environ['DATA_ROOT']",
    "reader": "open('config.yaml')",
    "beside": "import settings_of_the_job",
    "optional": "def f(:",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    (site.path / "optional").mkdir()
    shutil.copy(msgspec._core.__file__, site.path / "optional" / "_ops.so")
    for name, source in (BROKEN | EXCUSED).items():
        site.add(name, source)
    builds = tuple(SourceBuild(name, (), directory="ops" if name == "optional" else ".") for name in BROKEN | EXCUSED)
    return site.check(replace(site.lock(()), builds=builds))


def test_only_a_package_that_is_broken_in_itself_fails(report):
    assert {check.name for check in report.checks if check.status == "failed"} == {f"{name}.import" for name in BROKEN}


def test_the_advice_is_for_the_users_own_code(report):
    assert any("at syntax/__init__.py:1" in check.detail for check in report.checks)
    assert "python-unsupported" not in [cause.id for cause in explain(Report("failed", report.checks).failure_log)]
    texts = [*(check.detail for check in report.checks if check.status == "failed"), *report.warnings]
    assert all(" is built from " in text and "another release" not in text for text in texts)
