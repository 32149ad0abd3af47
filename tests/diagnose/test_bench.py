"""No GPU takes part: samples are made up, and a stand-in nvidia-smi reports what the job tells it to."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from envbuild.cli.bench_output import draw_models
from envbuild.diagnose.bench.figures import Comparison, DeviceRun, GpuUse, JobRun, NoVerdict, Sample, Timing
from envbuild.diagnose.bench.verdict import judge_job, judge_models

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and a shell")
JIT_WARNING = "CUDA kernels will be jit-compiled from PTX, which could take 30 minutes or longer."


def phase(seconds, use, *, memory=2000, cpu=1.0, compiling=False):
    """One sample a second. `use` is a percentage, or several that repeat."""
    uses = use if isinstance(use, list) else [use]
    return [Sample(1.0, cpu, compiling, (GpuUse(uses[second % len(uses)], memory),)) for second in range(seconds)]


def job(*phases, before=(0, 300), output="", status=0):
    samples = tuple(sample for some in phases for sample in some)
    return JobRun(status, len(samples), 8, (GpuUse(*before),), samples, output)


IMPORTING = phase(5, 0, memory=300)
JOBS = {
    "never opens the card": ("gpu-unused", job(phase(60, 0, memory=300, cpu=7.5))),
    "another program keeps it busy": ("gpu-unused", job(phase(60, 97, memory=9000), before=(95, 9000))),
    "opens it and computes on the CPU": ("gpu-unused", job(IMPORTING, phase(60, 0, cpu=7.5))),
    "the driver compiles": ("compilation", job(IMPORTING, phase(90, 0, compiling=True), phase(30, 95))),
    "compiles throughout": ("compilation", job(IMPORTING, phase(300, 0), output=JIT_WARNING, status=None)),
    "a long silent start": ("compilation", job(IMPORTING, phase(120, 0), phase(40, 90))),
    "compiles each new shape": ("compilation", job(*[phase(2, 60) + phase(5, 0, compiling=True)] * 8)),
    "a short compilation": ("gpu-busy", job(IMPORTING, phase(8, 0, compiling=True), phase(200, 94))),
    "tiny model": ("too-small", job(IMPORTING, phase(60, [6, 9, 7], cpu=1.1))),
    "small batches": ("too-small", job(IMPORTING, phase(60, [31, 35], cpu=1.6))),
    "bursts": ("input-starved", job(IMPORTING, phase(60, [95, 0, 0, 80, 0]))),
    "workers use every core": ("input-starved", job(IMPORTING, phase(60, [30, 42], cpu=7.6))),
    "waits for the disk": ("input-starved", job(IMPORTING, phase(60, [12, 20], cpu=0.2))),
    "busy": ("gpu-busy", job(IMPORTING, phase(60, [96, 99, 91]), phase(10, 0))),
    "busy after a slow import": ("gpu-busy", job(phase(100, 0, memory=300), phase(30, 95))),
    "MIG": (None, job(phase(60, None, memory=None), before=(None, None))),
    "too short": (None, job(phase(2, 90))),
    "failed": (None, job(phase(60, 90), status=1)),
    "no GPU": (None, replace(job(phase(60, 0)), before=())),
}


@pytest.mark.parametrize("name", JOBS)
def test_verdict_on_a_job(name):
    expected, run = JOBS[name]
    assert getattr(judge_job(run), "id", None) == expected


def test_the_card_that_the_job_took_is_the_one_judged():
    theirs = GpuUse(99, 20000)
    ours = job(IMPORTING, phase(60, 8))
    samples = tuple(replace(sample, cards=(theirs, *sample.cards)) for sample in ours.samples)
    assert judge_job(replace(ours, before=(theirs, *ours.before), samples=samples)).id == "too-small"


def test_an_unused_gpu_gets_the_cause_from_the_jobs_output():
    said = "Could not load dynamic library 'libcudnn.so.8'"
    verdict = judge_job(job(phase(60, 0, memory=300), output=said))
    assert said in verdict.evidence
    assert "Install the cuDNN" in verdict.fix


def timed(card, dense, cnn, warm_up=0.5):
    return DeviceRun(card, 1.0, (Timing("dense", 100, dense, warm_up), Timing("cnn", 64, cnn, warm_up)))


CPU = timed(None, 0.0004, 0.2)


@pytest.mark.parametrize(
    ("gpu", "expected", "words"),
    [
        (timed("A10", 0.0008, 0.01), "gpu-busy", "CNN at 20.0 times the CPU's speed (batch 64), and the tiny dense"),
        (timed("GT 710", 0.001, 0.18), "too-small", "CNN at 1.1 times"),
        (timed("H100", 0.0008, 0.01, warm_up=200), "compilation", "401 s on the GPU"),
        (CPU, "gpu-unused", "used the CPU"),
    ],
)
def test_verdict_on_the_models(gpu, expected, words):
    verdict = judge_models(Comparison("torch 2.4.0", CPU, gpu))
    assert verdict.id == expected
    assert words in verdict.evidence


@pytest.mark.parametrize("gpu", [None, DeviceRun("A10", error="CUDA out of memory")])
def test_no_verdict_without_gpu_figures(gpu):
    assert isinstance(judge_models(Comparison("torch 2.4.0", CPU, gpu)), NoVerdict)


def test_the_drawing_sets_the_devices_side_by_side():
    cpu, gpu = draw_models(Comparison("torch 2.4.0", CPU, timed("A10", 0.0008, 0.05))).splitlines()[7:9]
    assert [line.count("█") + line.count("#") for line in (cpu, gpu)] == [9, 36]
    assert (cpu.split()[:3], gpu.split()[0], gpu.split()[-1]) == (["batch", "64", "CPU"], "GPU", "4.0x")


@pytest.fixture
def watch(envbuild, tmp_path):
    """Watches a Python program that sets the stand-in card's use and memory by calling `card`."""
    (tmp_path / "card").write_text("0, 300\n")
    (smi := tmp_path / "nvidia-smi").write_text(
        f'#!/bin/sh\ncase "$1" in *utilization*) cat {tmp_path}/card;; '
        "*) echo 'NVIDIA A10, GPU-0000, 0x223610DE, 550.54.14, 8.6';; esac\n"
    )
    smi.chmod(0o755)
    prelude = (
        "import os, time\ndef card(text):\n    open('new', 'w').write(text + '\\n')\n    os.replace('new', 'card')\n"
    )

    def run(program, *options):
        (tmp_path / "train.py").write_text(prelude + program)
        words = ["--interpreter", sys.executable, *options, "--", "python", "train.py", "--json"]
        return envbuild("bench", *words, cwd=tmp_path, env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"})

    return run


@linux
@pytest.mark.slow
def test_a_job_is_sampled_and_stopped_with_its_children(watch, tmp_path):
    program = (
        "import subprocess, sys\ncard('96, 9000')\n"
        "child = subprocess.Popen([sys.executable, '-c', 'while True: pass'])\n"
        "open('child', 'w').write(str(child.pid))\nchild.wait()\n"
    )
    result = watch(program, "--seconds", "4", "--json")
    assert (result.returncode, result.json["verdict"]["id"], result.json["job"]["status"]) == (0, "gpu-busy", None)
    assert any(sample["cpu"] for sample in result.json["job"]["samples"][2:]), "the child's CPU time counts"
    stat = Path("/proc", (tmp_path / "child").read_text(), "stat")
    assert not stat.exists() or ") Z " in stat.read_text()


@linux
@pytest.mark.slow
def test_a_job_that_leaves_the_card_alone(watch):
    result = watch("print('Torch not compiled with CUDA enabled')\ntime.sleep(60)\n", "--seconds", "4")
    for words in ("  GPU  ", "  CPU  ", "Verdict: GPU unused", "built without CUDA"):
        assert words in result.stdout


@linux
def test_a_failed_job_is_explained(watch):
    result = watch("raise SystemExit('CUDA out of memory.')\n", "--json")
    assert (result.returncode, result.json["verdict"]) == (5, None)
    assert "gpu-out-of-memory" in result.stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["python", "train.py"], "after `--`"),
        (["--"], "after `--`"),
        (["--seconds", "nan"], "--seconds"),
        (["--framework", "tensrflow"], "Did you mean tensorflow"),
        (["--interpreter", sys.executable], "has none of"),
        (["--interpreter", sys.executable, "--", "no-such-program"], "Cannot start no-such-program"),
    ],
)
def test_bad_input(envbuild, words, said):
    result = envbuild("bench", *words)
    assert result.returncode == 2
    assert said in result.stderr


@pytest.mark.engine
@pytest.mark.network
def test_both_models_train_in_a_real_image(envbuild, tf29_gpu):
    result = envbuild("bench", tf29_gpu.image, "--framework", "keras", "--seconds", "0.05", "--json")
    assert result.returncode == 0, result.stderr
    assert result.json["framework"].startswith("tensorflow 2.9")
    timings = result.json["cpu"]["timings"]
    assert [(t["model"], t["batch"]) for t in timings] == [
        *(("dense", batch) for batch in (10, 100, 1000)),
        *(("cnn", batch) for batch in (4, 16, 64)),
    ]
    assert all(timing["rows_per_second"] > 0 for timing in timings)
    assert (result.json["verdict"] is None) == (result.json["gpu"] is None)


@linux
@pytest.mark.engine
@pytest.mark.network
def test_a_job_in_an_image_leaves_files_that_are_the_users(envbuild, tf29_gpu, tmp_path):
    user = os.getuid() or 4321  # root passes for someone who used sudo
    tmp_path.chmod(0o777)
    job = ["sh", "-c", 'touch "$HOME/cache" weights']
    result = envbuild("bench", tf29_gpu.image, "--", *job, cwd=tmp_path, env={"SUDO_UID": str(user)})
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "weights").stat().st_uid == user
