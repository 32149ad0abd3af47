"""`pytest --gpu`: runs tests/gpu alone, one test at a time, and writes their report. See docs/guides/gpu-test.md."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from gpu_report import Report, scrub

import envbuild
from envbuild.checks.inventory import take_inventory
from envbuild.checks.target import open_interpreter
from envbuild.errors import BadInput

DIRECTORY = Path(__file__).parents[1] / "gpu"
REPORT = pytest.StashKey[Report]()

_USUAL_REQUEST = "torch --gpu"
_DEADLINE = 3 * 60 * 60  # a download, and PTX that the driver compiles
# Not the installed script, which names the directory where it was installed: a checkout may be copied to the card.
_START = f"import sys; sys.path.insert(0, {str(Path(envbuild.__file__).parents[1])!r}); "
_START += "from envbuild.cli.entry import main; main()"
_CONCLUSIONS = {
    "passed": "PASSED on a GPU.",
    "failed": "FAILED. The report is of use all the same.",
    "no-gpu": "NO GPU was found, so nothing was tested. This is not a pass.",
    "nothing-trained": "NOTHING TRAINED on the GPU. This is not a pass. Name a Python with --gpu-python=PATH.",
}


def pytest_addoption(parser):
    group = parser.getgroup("gpu", "tests on a real card")
    group.addoption("--gpu", action="store_true", help="run only the tests that need a real card, and write a report")
    group.addoption("--gpu-python", action="append", default=[], metavar="PATH", help="a Python to test; repeatable")
    group.addoption("--gpu-request", action="append", default=[], metavar="WORDS", help="an image to make; repeatable")
    group.addoption("--gpu-report", type=Path, default=Path("gpu-report.json"), metavar="FILE", help="the report")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """Comes before xdist reads its options: tests that shared the card would spoil each other's timings."""
    if config.getoption("--gpu"):
        config.option.numprocesses = 0
        if config.args_source != pytest.Config.ArgsSource.ARGS:
            config.args = [str(DIRECTORY / "test_card.py")]
    elif config.getoption("--gpu-python") or config.getoption("--gpu-request"):
        raise pytest.UsageError("--gpu-python and --gpu-request go with --gpu.")


def pytest_configure(config):
    if config.getoption("--gpu"):
        config.stash[REPORT] = Report()
        path = config.getoption("--gpu-report")
        try:
            path.write_bytes(b"")  # now, so that a bad path costs no wait and an earlier report cannot pass for this
        except OSError as error:
            raise pytest.UsageError(f"Cannot write {path}: {error.strerror}. Give another --gpu-report.") from None


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if bool(item.get_closest_marker("gpu")) != config.getoption("--gpu")]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


def pytest_generate_tests(metafunc):
    """Subjects are numbered, since a path or a request would show in the report."""
    config = metafunc.config
    if "subject" not in metafunc.fixturenames or not config.getoption("--gpu"):
        return
    pythons, requests = config.getoption("--gpu-python"), config.getoption("--gpu-request")
    if not pythons and not requests:
        pythons, requests = find_pythons(), [_USUAL_REQUEST]
    subjects = {f"python{number}": ("python", path) for number, path in enumerate(pythons, 1)}
    subjects |= {f"image{number}": ("image", words) for number, words in enumerate(requests, 1)}
    # A Python has no container to test.
    wanted = [
        (name, *rest) for name, rest in subjects.items() if "image" not in metafunc.fixturenames or rest[0] == "image"
    ]
    metafunc.parametrize("subject", wanted, ids=[found[0] for found in wanted], indirect=True)


@cache
def find_pythons():
    """The Pythons that have a framework, of this one and those on PATH. One is kept for each set of packages."""
    candidates = [sys.executable]
    for directory in os.get_exec_path():
        candidates += filter(None, [shutil.which("python3", path=directory) or shutil.which("python", path=directory)])
    found = {}
    for path in dict.fromkeys(candidates):
        with suppress(BadInput):
            if (inventory := inventory_of(path)).frameworks:
                found.setdefault(repr((inventory.python, sorted(inventory.distributions.items()))), path)
    return list(found.values())


def inventory_of(python):
    return take_inventory(open_interpreter(python))


def interpreter_of(python):
    return open_interpreter(python).python


def run_envbuild(*words, cwd=None):
    """Run the command with the user's own store and settings. Its progress goes to standard error."""
    line = [sys.executable, "-P", "-c", _START, *map(str, words)]
    return subprocess.run(
        line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8", timeout=_DEADLINE, cwd=cwd
    )


def envbuild_json(command, *words, cwd=None):
    done = run_envbuild(command, "--json", *words, cwd=cwd)
    if not done.stdout.strip():
        pytest.fail(f"`envbuild {command}` ended with status {done.returncode}, and no result", pytrace=False)
    return json.loads(done.stdout)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    result = yield
    if REPORT in item.config.stash and (call.when == "call" or not result.passed):
        detail = scrub(str(call.excinfo.value))[:2000] if call.excinfo else ""
        item.config.stash[REPORT].tests.append({"name": item.name, "status": result.outcome, "detail": detail})
    return result


def pytest_sessionfinish(session):
    report = session.config.stash.get(REPORT, None)
    if report is None or session.config.option.collectonly:
        return
    if session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        report.tests.append({"name": "pytest", "status": "failed", "detail": "it stopped before the last test"})
    report.write(session.config.getoption("--gpu-report"))
    if report.outcome != "passed" and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    report = config.stash.get(REPORT, None)
    if report is None or config.option.collectonly:
        return
    terminalreporter.section("GPU")
    for found in report.environments:
        terminalreporter.line(f"{found.name}: {found.level}" + (f" on the {found.card}" if found.card else ""))
    if report.outcome != "no-gpu" and (skipped := sum(test["status"] == "skipped" for test in report.tests)):
        terminalreporter.line(f"{skipped} of {len(report.tests)} tests were skipped, and prove nothing.")
    terminalreporter.line(_CONCLUSIONS[report.outcome], bold=True)
    terminalreporter.line(f"The report is {config.getoption('--gpu-report')}. Read it before you send it in.")
