"""How the results of nvcc affect the verification level."""

from dataclasses import dataclass, replace

import pytest
from installed import bare_python
from target_double import Double, checks, image_lock, verify_double, verify_target

from envbuild.checks.cuda_compilers import check_convolution, check_nvcc
from envbuild.checks.target import ScriptResult
from envbuild.model.environment import Framework
from envbuild.model.expectations import Expectations
from envbuild.model.lock import LockedFile
from envbuild.model.machine import Machine


@dataclass
class WithNvcc(Double):
    message: dict | None = None

    def _nvcc(self, arguments):
        known = next(one for one in arguments["capabilities"] if float(one) <= 8.6)
        return self.message or {"capability": known, "code": [f"sm_{known.replace('.', '')}"]}


def devel(package="nvidia-cuda-toolkit"):
    lock = image_lock()
    return replace(
        lock, layers=lock.layers | {"devel": (LockedFile(package, "1", "pypi", "x", 1, "0" * 64, ("devel",)),)}
    )


def verify(double, lock, *capabilities):
    return verify_double(double, Machine(), lock, expected=Expectations(capabilities=capabilities))[0]


@pytest.mark.parametrize(
    ("planned", "built", "warned"), [(("7.0", "7.5"), "7.5", 0), ((), "8.6", 0), (("8.9",), "8.6", 1)]
)
def test_a_devel_image_builds_a_library_for_the_planned_gpu(planned, built, warned):
    check = checks(verify(WithNvcc(), devel(), *planned))["nvcc"]
    assert (check.status, bool(check.warning)) == ("passed", warned)
    assert f"kernel for compute capability {built}" in check.detail


@pytest.mark.parametrize(
    "message", [{"problem": "unsupported GNU version"}, {"capability": "8.6", "code": ["compute_86"]}]
)
def test_an_nvcc_problem_fails_an_image_and_is_a_warning_in_a_directory(message):
    assert [check.name for check in verify(WithNvcc(message=message), devel()).failures] == ["nvcc"]
    directory = verify_target(WithNvcc(message=message), lock=devel())
    assert (directory.level, checks(directory)["nvcc"].status) == ("gpu-ready", "skipped")


def test_a_lock_with_headers_alone_promises_no_nvcc():
    assert "nvcc" not in checks(verify(WithNvcc(), devel("nvidia-cuda-nvcc-cu11")))


def test_the_compilers_own_error_is_reported(tmp_path, monkeypatch):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(
        '#!/bin/sh\n[ $1 = --list-gpu-code ] && echo sm_86 && exit\necho In file; echo "error: gcc 12"; exit 1\n'
    )
    nvcc.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (check,) = check_nvcc(bare_python(tmp_path / "python"), devel(), ["8.6"], in_image=True)
    assert (check.status, check.detail) == ("failed", "nvcc does not work: error: gcc 12")


@pytest.mark.parametrize(
    ("version", "code", "error", "statuses"),
    [
        ("0.8.2", ["sm_61"], None, ["passed"]),
        ("0.8.2", ["compute_52", "sm_52"], None, ["failed"]),
        ("0.8.2", [], "nvcc return status 1", ["failed"]),
        ("1.0.5", [], None, []),
    ],
)
def test_a_framework_that_runs_nvcc_must_get_machine_code_for_the_gpu(version, code, error, statuses):
    target = Double()
    target.run_script = lambda *_: ScriptResult({"operation": "GpuCorrMM", "code": code}, error, "")
    assert [check.status for check in check_convolution(target, Framework("theano", version), "6.1")] == statuses
