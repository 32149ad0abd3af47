"""Which cards `run` gives a job, with a stand-in for what the driver says in its container."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import fake_driver
import pytest
from planning import matrix, plan

from envbuild.checks.gpus import visible_gpus_env
from envbuild.errors import BuildFailed
from envbuild.model.machine import Gpu, Machine
from envbuild.pipeline.run.driver import DriverView
from envbuild.pipeline.run.gpus import with_gpus
from envbuild.pipeline.run.scripts import driver
from envbuild.runtime import hardware
from envbuild.runtime.engine.gpu import GpuNotAttached
from envbuild.runtime.engine.launch import Launch

T4, A10, H100 = Gpu("Tesla T4", "7.5"), Gpu("NVIDIA A10", "8.6"), Gpu("NVIDIA H100", "9.0")
HERE = Machine((T4,), "580.65")
JOB = Launch("sha256:1", ("python",), Path("project"), ("home", "/home/user"))
REFUSED = GpuNotAttached("could not select device driver")


@pytest.fixture
def start(monkeypatch):
    """Gives the job's `--gpus`, its variables and the warnings."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)
    monkeypatch.setattr(hardware, "nvidia_devices", list)
    monkeypatch.setattr(hardware.bus, "nvidia_devices", list)

    def run(view, *, options="tf==1.15 --gpu", machine=HERE, remote=False, **changes):
        def look(job):
            assert job.gpus
            if isinstance(view, Exception):
                raise view
            return view

        warnings = []
        services = SimpleNamespace(machine=machine, matrix=matrix(), reporter=SimpleNamespace(warn=warnings.append))
        job = with_gpus(replace(JOB, **changes), plan(options).environment, services, query_driver=look, remote=remote)
        return job.gpus, job.variables, " ".join(warnings)

    return run


def test_cards_that_all_fit_are_passed_on_with_the_users_choice(start, monkeypatch):
    assert start(DriverView((T4, T4), "13.0")) == ("all", (), "")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert start(DriverView((T4,), "13.0", "1")) == ("all", ("CUDA_VISIBLE_DEVICES",), "")


@pytest.mark.parametrize(("visible", "kept"), [(None, "1,2"), ("3,0,GPU-1a", "0,GPU-1a")])
def test_a_card_that_the_plan_left_out_is_hidden(start, visible, kept):
    gpus, variables, warning = start(DriverView((A10, T4, T4), "13.0", visible))
    assert (gpus, variables[-1]) == ("all", f"CUDA_VISIBLE_DEVICES={kept}")
    assert "cannot use the NVIDIA A10" in warning


@pytest.mark.parametrize("how", [{"machine": Machine()}, {"gpus": "none"}])
def test_a_build_that_links_the_driver_is_said_to_fail_without_one(start, how):
    requests = ("tf==1.13 --gpu", "tf==1.14 --gpu", "tf==1.13")
    assert ["libcuda.so.1" in start(None, options=one, **how)[2] for one in requests] == [True, False, False]


def test_a_card_that_is_named_stays_with_a_warning(start):
    gpus, variables, warning = start(DriverView((A10,), "13.0"), gpus="1")
    assert (gpus, variables) == ("1", ()) and "cannot use the NVIDIA A10" in warning


@pytest.mark.parametrize(
    ("view", "options", "said"),
    [
        (DriverView(error="cuInit gave CUDA_ERROR_UNKNOWN (999)"), {}, "CUDA_ERROR_UNKNOWN"),
        (DriverView(error="cuInit gave CUDA_ERROR_NO_DEVICE (100)", visible="7"), {}, "CUDA_VISIBLE_DEVICES is '7'"),
        (DriverView((A10,), "13.0"), {}, "cannot use the NVIDIA A10"),
        (DriverView((T4,), "12.4"), {"options": "torch --gpu"}, "needs a driver for CUDA 13.0"),
        (DriverView((T4,), "12.4"), {"options": "torch --gpu", "gpus": "0"}, "needs a driver for CUDA 13.0"),
        (DriverView((T4,)), {"options": "torch --gpu", "machine": Machine((T4,), "550.54")}, "needs driver 580"),
        (DriverView((H100,), "12.0"), {"options": "tf==2.15 --gpu"}, "needs a driver for CUDA 12.2"),
        (REFUSED, {}, "could not select"),
        (REFUSED, {"machine": Machine(), "gpus": "all"}, "could not select"),
        (REFUSED, {"machine": Machine(problem="Driver/library version mismatch")}, "version mismatch"),
    ],
)
def test_a_job_that_would_not_get_a_working_card_is_stopped(start, view, options, said):
    with pytest.raises(BuildFailed) as caught:
        start(view, **options)
    assert said in caught.value.message and "--gpus none" in caught.value.message


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"machine": Machine()}, "no NVIDIA GPU"),
        ({"machine": Machine(problem="No devices were found")}, "No devices were found"),
        ({"remote": True}, "cannot provide one"),
        ({"variables": ("CUDA_VISIBLE_DEVICES=",)}, "hides every GPU"),
    ],
)
def test_with_no_card_at_all_the_job_runs_with_a_warning(start, options, said):
    gpus, _, warning = start(REFUSED, **options)
    assert gpus is None and said in warning


def test_a_remote_engines_cards_count_and_not_this_machines(start):
    assert start(DriverView((T4,), "13.0"), machine=Machine(), remote=True) == ("all", (), "")


@pytest.mark.parametrize("options", [{"gpus": "none"}, {"options": "tf==1.15"}])
def test_a_job_for_the_cpu_asks_nothing(start, options):
    assert start(REFUSED, **options) == (None, (), "")


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is a Linux library")
def test_the_script_reads_a_driver_library(tool, tmp_path):
    tool("gcc")
    fake_driver.install(tmp_path, {"NVIDIA A10": "8.6", "Tesla T4": "7.5"}, cuda=12040)

    def ask(visible):
        variables = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": visible}
        return json.loads(subprocess.check_output([sys.executable, "-I", "-S", driver.__file__], env=variables))

    assert ask("1") == {"visible": "1", "gpus": [{"name": "Tesla T4", "capability": "7.5"}], "cuda": "12.4"}
    assert ask("5")["error"] == "cuInit gave CUDA_ERROR_NO_DEVICE (100)"


@pytest.mark.parametrize("visible", [None, "1"])
@pytest.mark.parametrize("gpus", [None, "all"])
def test_the_job_numbers_gpus_as_verification_did(start, monkeypatch, gpus, visible):
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    _, variables, _ = start(DriverView((T4,), "13.0", visible), gpus=gpus)
    assert {name: os.environ[name] for name in variables} == visible_gpus_env(gpus)


def test_gpus_named_by_index_keep_the_order_and_an_explicit_order_wins(start, monkeypatch):
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    own = "CUDA_DEVICE_ORDER=FASTEST_FIRST"
    assert start(DriverView((T4, T4), "13.0"), gpus="0,2", variables=(own,))[1] == ("CUDA_DEVICE_ORDER", own)
