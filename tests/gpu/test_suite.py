"""That `pytest --gpu` and its report tell the truth, tried with doubles."""

import getpass
import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import fake_driver
import pytest
from gpu_report import scrub

ROOT = Path(__file__).parents[2]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the stand-in driver is a Linux library"),
]


@pytest.fixture
def suite(tmp_path):
    """Runs `pytest --gpu`. With `faults` it meets the made-up machine, and otherwise this one with no programs."""

    def run(faults=None):
        line = [
            sys.executable,
            "-m",
            "pytest",
            "--gpu",
            f"--gpu-report={tmp_path}/report.json",
            "-p",
            "no:cacheprovider",
        ]
        settings = {"PATH": "", "DOCKER_HOST": f"unix://{tmp_path}/none", "ENVBUILD_CACHE": str(tmp_path / "store")}
        if faults is not None:
            fake_driver.install(tmp_path, {"NVIDIA H100": "9.0"})
            line += ["-p", "gpu_double"]
            settings = {"GPU_DOUBLE": faults, "LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0"}
        done = subprocess.run(line, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True)
        return done, json.loads((tmp_path / "report.json").read_text())

    return run


@pytest.fixture
def add_row(tmp_path):
    """Gives a report to benchmarks/support.py, with a copy of the docs, and returns the page."""
    for name in ("support.md", "support.json", "support-gpu.json"):
        shutil.copy(ROOT / "docs/reference" / name, tmp_path)
    support = runpy.run_path(str(ROOT / "benchmarks/support.py"))

    def add():
        support["record"]({}, support["gpu_rows"](tmp_path / "report.json"), docs=tmp_path)
        return (tmp_path / "support.md").read_text()

    return add


def with_status(report, status):
    return [test["name"] for test in report["tests"] if test["status"] == status]


@pytest.mark.skipif(Path("/usr/lib/wsl/lib/nvidia-smi").exists(), reason="WSL's card is found with no PATH")
def test_with_no_gpu_it_fails_says_so_and_gives_no_row(suite, add_row):
    done, report = suite()
    assert (done.returncode, report["outcome"], with_status(report, "passed")) == (1, "no-gpu", [])
    assert "NO GPU was found" in done.stdout
    with pytest.raises(SystemExit, match="nothing ran on a GPU"):
        add_row()


def test_a_python_passes_with_no_engine_and_gives_the_table_one_row(suite, add_row, tool):
    tool("gcc")
    done, report = suite("no-engine")
    assert (done.returncode, report["outcome"]) == (0, "passed"), done.stdout
    assert "test_bench_sees_a_job_use_the_card[python1]" in with_status(report, "passed")
    assert "test_it_trains_on_the_card[image1]" in with_status(report, "skipped")
    add_row()
    assert add_row().count("| NVIDIA H100 | 580.65 | torch 2.4.1, Python 3.12.1 | none | gpu |") == 1


def test_a_job_that_takes_the_cpu_fails_bench_and_run(suite, add_row, tool):
    tool("gcc")
    done, report = suite("job-on-cpu")
    assert (done.returncode, report["outcome"]) == (1, "failed")
    assert sorted(with_status(report, "failed")) == [
        "test_bench_sees_a_job_use_the_card[image1]",
        "test_bench_sees_a_job_use_the_card[python1]",
        "test_run_puts_a_job_on_the_device_asked_for[image1-usual]",
    ]
    assert "| docker 28.5 | gpu | 4 passed, 2 failed |" in add_row()


def test_a_failure_is_reported_without_what_is_private(suite, tool):
    tool("gcc")
    done, report = suite("broken no-network")
    assert (done.returncode, with_status(report, "failed")) == (1, ["test_it_trains_on_the_card[python1]"])
    assert report["environments"][0]["checks"][0]["detail"] == "<directory>/x.so on <name>, from <address>"
    assert not [word for word in ("hunter2", "corp.example", "GPU-1a2b", "lab/") if word in json.dumps(report)]


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("/srv/ada/env/lib/site-packages/nvidia/bin/ptxas failed", "<packages>/nvidia/bin/ptxas failed"),
        (r"no C:\Users\ada\x.dll", "no <directory>/x.dll"),
        ("ada on lab7.uni.example (10.0.3.7) sent s3cr3t-value", "<name> on <name> (<address>) sent <secret>"),
        ("Driver/library mismatch in cuBLAS 12.5.3.2", "Driver/library mismatch in cuBLAS 12.5.3.2"),
    ],
)
def test_free_text_is_scrubbed(monkeypatch, text, scrubbed):
    monkeypatch.setattr(socket, "gethostname", lambda: "lab7")
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setenv("HF_TOKEN", "s3cr3t-value")
    assert scrub(text) == scrubbed
