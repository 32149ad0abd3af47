"""How a torch.compile problem affects the verification level."""

import pytest
from target_double import A10, T4, Double, checks, image_lock, verify_double, verify_target

from envbuild.model.expectations import Expectations
from envbuild.model.machine import Machine

STRICT = image_lock()


def verify(compiler, lock=STRICT, cards=(), **expected):
    machine = Machine(cards, "535.54")
    return verify_double(Double(compiler=compiler), machine, lock, expected=Expectations(**expected))[0]


def no_compiler(gpu, capability):
    return {"missing_program": "g++"}


def test_with_no_gpu_a_kernel_is_compiled_for_the_planned_gpu():
    rows = checks(verify(None, capabilities=("8.9",)))
    assert (rows["torch.compile"].status, "torch.compile-gpu" in rows) == ("passed", False)
    assert rows["torch.compile"].detail.endswith("a kernel for compute capability 8.9")


def test_a_missing_compiler_fails_only_an_image_whose_lock_promises_one():
    assert [check.name for check in verify(no_compiler).failures] == ["torch.compile"]
    old = verify(no_compiler, image_lock(compiler=False), (A10,))
    assert (old.level, "torch.compile-gpu" in checks(old)) == ("gpu", False)
    assert "lock --upgrade" in old.warnings[0]
    for lock in (None, STRICT):
        outside = verify_target(Double(compiler=no_compiler), lock=lock)
        assert (outside.level, checks(outside)["torch.compile"].status) == ("gpu-ready", "skipped")
        assert "Install g++ with the system's package manager" in outside.warnings[0]


@pytest.mark.parametrize(
    ("compiler", "card", "warning"),
    [
        (lambda gpu, capability: {"unsupported": "Python 3.12+ is not supported"}, "8.6", "--python"),
        (lambda gpu, capability: "ptxas fatal" if capability == "8.9" else None, "8.9", "capability 8.9"),
        (None, "6.1", "capability 6.1"),
    ],
)
def test_a_python_or_a_gpu_that_it_does_not_support_is_a_warning(compiler, card, warning):
    report = verify(compiler, capabilities=(card,))
    assert (report.level, checks(report)["torch.compile"].status) == ("gpu-ready", "skipped")
    assert warning in report.warnings[0]


@pytest.mark.parametrize(("card", "level"), [(A10, "failed"), (T4, "gpu")])
def test_wrong_numbers_from_a_compiled_step_fail_on_a_gpu_that_triton_supports(card, level):
    assert checks(verify(None, cards=(card,)))["torch.compile-gpu"].status == "passed"
    report = verify(lambda gpu, capability: gpu and {"losses": [1, 2], "expected": [1, 1]}, cards=(card,))
    assert report.level == level
    assert "wrong numbers" in report.failure_log + "".join(report.warnings)


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("RuntimeError: Triton Error [CUDA]: device kernel image is invalid", "lock --upgrade"),
        ("ptxas fatal : Value 'sm_90a' is not defined for option 'gpu-name'", "Update the NVIDIA driver"),
    ],
)
def test_a_driver_that_no_ptxas_of_the_image_suits_does_not_fail_an_image_that_trains(error, advice):
    report = verify(lambda gpu, capability: gpu and error, cards=(A10,))
    assert (report.level, checks(report)["torch.compile-gpu"].status) == ("gpu", "skipped")
    assert advice in report.warnings[0]


def test_a_triton_that_overlooks_the_library_path_is_reported():
    report = verify(lambda gpu, capability: {"losses": [1], "expected": [1], "misses_driver": True})
    assert "under Apptainer and on GKE" in report.warnings[0]
