"""A plugin under which `pytest --gpu` meets a made-up machine. Results go through the commands' own JSON writers.

GPU_DOUBLE holds its faults: `no-engine`, `no-network`, `broken` (training fails) and `job-on-cpu`.
"""

import importlib
import json
import os
import socket
from dataclasses import asdict
from pathlib import Path
from subprocess import CompletedProcess

import pytest

from envbuild.checks.inventory import Inventory
from envbuild.cli.bench_output import job_document, models_document, verdict_document
from envbuild.cli.report import report_json
from envbuild.diagnose.bench.figures import Comparison, DeviceRun, GpuUse, JobRun, Sample, Timing
from envbuild.diagnose.bench.verdict import judge_job, judge_models
from envbuild.diagnose.doctor.checks import run_checks
from envbuild.diagnose.doctor.state import ContainerTrial, Engine, MachineState
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Check, Report

CARD = Gpu("NVIDIA H100", "9.0", "GPU-1a2b3c4d", "2330")
FAULTS = os.environ.get("GPU_DOUBLE", "").split()


def _doctor(words):
    engine = None if "no-engine" in FAULTS else Engine("28.5")
    trial = ContainerTrial("debian", output=f"GPU 0: {CARD.name} (UUID: {CARD.uuid})")
    state = MachineState(smi=Machine((CARD,), "580.65"), engine=engine, engine_cause="none answers", trial=trial)
    machine = asdict(state)
    machine["smi"]["cards"] = machine["smi"].pop("gpus")
    return {
        "checks": [{"name": name, **finding._asdict()} for name, finding in run_checks(state).items()],
        "machine": machine,
    }


def _verify(words):
    if "broken" in FAULTS:
        said = f"{Path.home()}/lab/x.so on {socket.gethostname()}, from https://me:hunter2@pypi.corp.example/simple"
        return report_json(Report("failed", (Check("torch.train-gpu", "failed", said),)))
    return report_json(Report("gpu", (Check("torch.train-gpu", "passed", "it agrees with the CPU"),), CARD.name))


def _make(words):
    if "no-network" in FAULTS:
        return {"error": {"code": "network", "message": "PyPI is out of reach"}}
    return {"image": "envbuild:torch", "name": "torch2.4.1-cuda12.1-py3.12", **_verify(words)}


def _bench(words):
    if "--" in words:
        idle = GpuUse(0, 0)
        sample = Sample(0.5, 1, False, (idle if "job-on-cpu" in FAULTS else GpuUse(98, 900),))
        job = JobRun(0, 15, 8, (idle,), (sample,) * 30)
        return job_document(job) | verdict_document(judge_job(job))
    cpu, gpu = (tuple(Timing(model, 32, step, 0) for model in ("dense", "cnn")) for step in (0.1, 0.01))
    timed = Comparison("torch 2.4.1", DeviceRun(timings=cpu), DeviceRun(CARD.name, timings=gpu))
    return models_document(timed) | verdict_document(judge_models(timed))


def _run_envbuild(command, *words, cwd=None):
    if command == "run":
        return CompletedProcess(words, 0, f"ran on the {'cpu' if 'none' in words or 'job-on-cpu' in FAULTS else 'gpu'}")
    answers = {"doctor": _doctor, "verify": _verify, "make": _make, "bench": _bench}
    return CompletedProcess(words, 0, json.dumps(answers[command](words) if command in answers else {"fit": "native"}))


pytest.register_assert_rewrite("gpu_plugin")  # or else pytest warns when conftest.py loads the same plugin
gpu_plugin = importlib.import_module("gpu_plugin")
gpu_plugin.run_envbuild = _run_envbuild
gpu_plugin.inventory_of = lambda python: Inventory("3.12.1", "Linux", {"torch": ["2.4.1"]}, ["torch"])
