"""The checks and report for frameworks that cannot train, or that only run on a GPU."""

import pytest
from installed import bare_python

from envbuild.checks import verify_target
from envbuild.checks.training import TrainingRun, check_cpu, check_results
from envbuild.cli.report import print_report
from envbuild.frameworks import profile
from envbuild.matrix import load
from envbuild.model.environment import Framework
from envbuild.model.report import Check, Report

RIGHT = (1.0, -0.5, 0.001)
LOSSES = tuple(0.9**step for step in range(20))


@pytest.mark.parametrize(
    ("device", "results", "message"),
    [
        ("CUDAExecutionProvider", (1.001, -0.5, 0.0), None),
        ("CPUExecutionProvider", RIGHT, "fell back to the CPU"),
        ("CPUExecutionProvider CUDAExecutionProvider", RIGHT, "fell back to the CPU"),
        ("", RIGHT, "fell back to the CPU"),
        ("CUDAExecutionProvider", (1.0, 0.5, 0.0), "wrong numbers"),
        ("CUDAExecutionProvider", (1.0, float("nan"), 0.0), "wrong numbers"),
        ("CUDAExecutionProvider", (1.0,), "gave 1 results"),
        ("CUDAExecutionProvider", (), "gave 0 results"),
    ],
)
def test_inference_passes_on_a_gpu_only_with_every_operator_there_and_right_results(device, results, message):
    run = TrainingRun("1.20.0", device=device, results=results, expected=RIGHT)
    check = check_results(run, "A10")
    assert (check.name, check.status) == ("run-gpu", "failed" if message else "passed")
    assert (message or "agree") in check.detail


def test_numpys_reference_is_no_pass_for_cupy_and_a_broken_one_is_a_failure():
    assert check_cpu(TrainingRun("13.3.0", device="cpu", losses=LOSSES), profile("cupy")).status == "skipped"
    assert check_cpu(TrainingRun("13.3.0", error="ValueError"), profile("cupy")).status == "failed"


@pytest.mark.parametrize(
    ("level", "checks", "meaning"),
    [
        ("cpu", {"onnxruntime.run-cpu": "passed"}, "onnxruntime gave the right results on the CPU\n"),
        (
            "gpu-ready",
            {"cupy.train-cpu": "skipped"},
            "the checks of its CUDA libraries passed, but nothing ran on a GPU, and",
        ),
        (
            "gpu-ready",
            {"cuda.run-cpu": "skipped"},
            "the checks of its CUDA libraries passed, but nothing ran on a GPU, and",
        ),
        ("gpu-ready", {"torch.train-cpu": "passed", "cupy.train-cpu": "skipped"}, "torch trained on the CPU; the"),
        ("gpu", {"cupy.train-cpu": "skipped", "cupy.train-gpu": "passed"}, "it trained on the A10"),
        (
            "gpu",
            {"torch.train-gpu": "passed", "onnxruntime.run-gpu": "passed"},
            "torch trained and onnxruntime gave the right results on the A10",
        ),
    ],
)
def test_the_level_says_what_ran(capsys, level, checks, meaning):
    frameworks = tuple(Framework(name, "1") for name in dict.fromkeys(name.partition(".")[0] for name in checks))
    print_report(Report(level, tuple(Check(*pair, "") for pair in checks.items()), "A10", frameworks=frameworks))
    assert f"{level}: {meaning}" in capsys.readouterr().out


@pytest.mark.parametrize("beside_torch", [False, True])
def test_with_no_lock_a_broken_one_is_only_a_warning_beside_a_primary_framework(tmp_path, monkeypatch, beside_torch):
    (site := tmp_path / "site").mkdir()
    for name in ["mxnet", "torch"] if beside_torch else ["mxnet"]:
        (site / f"{name}.py").write_text("raise ImportError('broken')")
    monkeypatch.setenv("PYTHONPATH", str(site))
    report = verify_target(bare_python(tmp_path / "python"), matrix=load())
    assert [check.name for check in report.failures] == ["torch.import" if beside_torch else "mxnet.import"]
    assert any("mxnet.import fails" in warning for warning in report.warnings) == beside_torch
