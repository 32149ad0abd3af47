"""Importing added packages and checking their requirements, in a real interpreter."""

import sys

import pytest
from installed import Site

from envbuild.checks.packages import imports
from envbuild.checks.scripts.modules import top_level_modules
from envbuild.model.expectations import Expectations
from envbuild.model.report import Report

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="packages are imported on Linux only")

# A package's source, then the expected fault's kind, `missing`, `raised_in` and `about`, and part of the advice.
FAULTY = {
    "gl": ("import ctypes; ctypes.CDLL('libnone.so.1')", "missing-library", "libnone.so.1", "gl", None, "--apt"),
    "above-gl": ("import torch, gl", "missing-library", "libnone.so.1", "gl", None, "--apt"),
    "finder": (
        "import ctypes.util\nif not ctypes.util.find_library('zbar0'): raise OSError('Unable to find zbar0')",
        *("missing-library", "libzbar0.so", "finder", None, "--apt"),
    ),
    "undeclared": ("import absent", "missing-module", "absent", "undeclared", None, "--with"),
    "unprintable": (
        "import traceback; traceback.TracebackException = None; import absent",
        *("missing-module", "absent", "unprintable", None, "--with"),
    ),
    "moved": ("import torch.gone", "missing-module", "torch.gone", "moved", "torch", "is incompatible with torch 1.0"),
    "dropped": ("from sound import gone", "import-error", "gone", "dropped", "sound", "is incompatible with sound 1.0"),
    "abi": ("raise ValueError('numpy.dtype size changed')", "binary-incompatible", None, "abi", "numpy", "numpy=="),
    "runner": ("import subprocess; subprocess.run('no-tool')", "missing-program", "no-tool", "runner", None, "--apt"),
    "crasher": ("import os; os.abort()", "crash", None, None, None, "SIGABRT"),
    "leaver": ("import os; os._exit(0)", "crash", None, None, None, "another release"),
    "quitter": ("raise SystemExit(0)", "import-error", None, "quitter", None, "another release"),
}
NEEDS_RESOURCE = {
    "driver": ("import ctypes; ctypes.CDLL('libnvidia-none.so.1')", "a GPU"),
    "window": ("raise KeyError('DISPLAY')", "a display"),
    "online": ("import socket; raise socket.gaierror(-3, 'Temporary failure')", "a network"),
    "member": ("raise OSError('You must authenticate first')", "an account"),
}
WORKING = {
    "sound": "import sys; assert 'torch' not in sys.modules and 'rival' not in sys.modules",
    "rival": "import sys; assert 'sound' not in sys.modules; print('@envbuild-facts {}')",
    "prober": "import importlib.util, sys; importlib.util.find_spec('torch'); assert 'torch' not in sys.modules",
    "reader": "import sys; sys.stdin.read()",
    "early": "import sys; assert 'torch' not in sys.modules; import torch",
}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="module")
def all_required(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    for name, (source, *_) in (FAULTY | NEEDS_RESOURCE).items():
        site.add(name, source)
    for name, source in WORKING.items():
        site.add(name, source)
    site.add("lazy", files={"lazy/lazy.py": "import absent"})
    site.add("adapters", files={"adapter_for_x.py": "import x", "tests/__init__.py": "raise SystemExit"})
    site.add("meta", None)
    return site.check(site.lock(tuple(site.names[1:])))


def rows(report):
    return {check.name: check for check in report.checks}


@pytest.mark.parametrize("name", FAULTY)
def test_a_required_package_that_cannot_be_imported_fails_with_cause_and_advice(all_required, name):
    *expected, advice = FAULTY[name][1:]
    (fault,) = [fault for fault in all_required.faults if fault.package == name]
    assert [fault.kind, fault.missing, fault.raised_in, fault.about, fault.fatal] == [*expected, True]
    row = rows(all_required)[f"{name}.import"]
    assert row.status == "failed"
    assert advice in row.detail


@pytest.mark.parametrize("name", NEEDS_RESOURCE)
def test_what_verification_does_not_give_is_skipped(all_required, name):
    row = rows(all_required)[f"{name}.import"]
    assert (row.status, row.detail) == ("skipped", f"importing {name} needs {NEEDS_RESOURCE[name][1]}")


@pytest.mark.parametrize("name", WORKING)
def test_a_working_package_passes_and_finds_nothing_else_loaded(all_required, name):
    assert rows(all_required)[f"{name}.import"].status == "passed"


def test_only_the_module_that_people_use_decides(all_required):
    assert rows(all_required)["lazy.import"].status == "failed"
    assert rows(all_required)["meta.import"].status == "skipped"
    assert [fault.fatal for fault in all_required.faults if fault.package == "adapters"] == [False]


def test_a_framework_is_imported_once_for_all_its_users(site):
    for number in range(6):
        site.add(f"user{number}", "import torch")
    assert "6 of 6" in rows(site.check(site.lock(())))["packages.import"].detail
    assert (site.directory / "torch-imports").read_text() == "."


def test_an_import_that_hangs_is_stopped(site, monkeypatch):
    monkeypatch.setattr(imports, "DEADLINE", 0.3)
    site.add("sleeper", "import time; time.sleep(600)")
    assert [(fault.kind, fault.fatal) for fault in site.check(site.lock(("sleeper",))).faults] == [("timeout", True)]


def test_a_required_package_that_was_not_reached_does_not_pass(site, monkeypatch):
    monkeypatch.setattr(imports, "BUDGET", 0)
    site.add("late")
    site.add("later")
    report = site.check(site.lock(("late",)))
    assert (rows(report)["late.import"].status, report.tolerated) == ("failed", ("later",))


@pytest.mark.parametrize(
    ("in_lock", "now", "fatal", "tolerated"),
    [
        ((), None, False, ("broken",)),
        ((), ("Broken>=1",), True, ()),
        (("broken",), (), False, ("broken",)),
    ],
)
def test_the_request_decides_what_must_work(site, in_lock, now, fatal, tolerated):
    site.add("broken", "import absent")
    report = site.check(site.lock(in_lock), required=now)
    assert ([fault.fatal for fault in report.faults], report.tolerated) == ([fatal], tolerated)
    assert len(report.warnings) == (not fatal)


def test_without_a_lock_a_fault_is_a_warning_and_the_advice_is_pips(site):
    site.add("broken", "import absent")
    report = site.check(None)
    assert "failed" not in [check.status for check in report.checks]
    assert "pip install" in report.warnings[0]


@pytest.mark.parametrize(
    ("named", "meets"), [(None, True), (("other",), True), (("Broken[x]==1",), False), (("https://x/y.whl",), False)]
)
def test_a_report_does_not_stand_once_a_package_that_it_tolerated_is_named(named, meets):
    assert Report("cpu", tolerated=("broken",)).meets(Expectations(required=named)) == meets


def test_requirements_must_agree(site):
    site.add("old")
    site.add("content", requires=["OLD>=1", "x; python_version < '3'", "y; extra == 'all'", "no requirement"])
    site.add("demanding", requires=["old>=2", "absent", "odd (>=2011k)"])
    report = site.check(site.lock(("content", "demanding")))
    assert [(fault.package, fault.missing, fault.fatal) for fault in report.faults] == [
        ("demanding", "old>=2", True),
        ("demanding", "absent", True),
        ("demanding", "odd>=2011", True),
    ]


@pytest.mark.parametrize(
    ("name", "files", "modules"),
    [
        ("protobuf", "google/protobuf/__init__.py google/_upb/_message.abi3.so", ["google.protobuf"]),
        ("pyyaml", "_yaml/__init__.py yaml/__init__.py", ["yaml"]),
        ("opencv-python", "cv2/__init__.py opencv_python.libs/libz.so", ["cv2"]),
        ("matplotlib", "pylab.py matplotlib/__init__.py", ["matplotlib", "pylab"]),
        ("ujson", "ujson.cpython-312-x86_64-linux-gnu.so tests/__init__.py setup.py", ["ujson"]),
        ("flax", "flax/__init__.py flaxlib_src/src/flaxlib/__init__.py", ["flax"]),
        ("types-x", "x-stubs/__init__.pyi", []),
    ],
)
def test_modules_are_inferred_from_the_files(name, files, modules):
    assert top_level_modules(name, files.split()) == modules
