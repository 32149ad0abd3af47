"""Choosing a GPU on a machine that other people also use."""

from dataclasses import replace
from pathlib import Path

import fake_driver
import locks
import pytest
from installed import bare_python
from libraries import needs_gcc
from target_double import A10, T4, Double, checks, image_lock, verify_double, verify_target

from envbuild.checks import gpus
from envbuild.checks.image import PTX_VOLUME
from envbuild.checks.inventory import take_inventory
from envbuild.image.render import workspace
from envbuild.model.expectations import AS_LOCKED, Expectations
from envbuild.model.machine import Machine
from envbuild.project.readers.identity import identify_project

SERVER = Machine((A10, A10), "535.54")


@pytest.fixture(autouse=True)
def _no_choice(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)


@pytest.mark.parametrize(
    ("free", "device"), [({"0": [3], "1": [9], "2": [5]}, "1"), ({"0": [None], "1": [23], "2": []}, "1")]
)
def test_the_gpu_with_most_free_memory_is_used_and_none_is_opened_after_an_idle_one(free, device):
    double = Double((A10, T4, A10), free=free)
    assert (verify_target(double).card, double.devices) == (T4.name, ["-1", device])


@pytest.mark.parametrize(("free", "message"), [(0.5, "512 MiB free"), (None, "in use by other processes")])
def test_a_busy_gpu_is_skipped_and_tried_again_later(free, message):
    report = verify_target(Double((A10,), free={"0": [free]}))
    assert (report.level, checks(report)["gpu"].status) == ("gpu-ready", "skipped")
    assert message in report.warnings[0]
    assert (report.meets(AS_LOCKED), report.meets(Expectations(gpus="none"))) == (False, True)
    assert verify_target(Double((A10,), free={"0": [free]}), require_gpu=True).level == "failed"


@pytest.mark.parametrize(
    ("error", "then", "level"),
    [("CUDA out of memory", 0.1, "gpu-ready"), ("CUDA out of memory", 20, "failed"), ("no kernel", 0.1, "failed")],
)
def test_a_failure_is_excused_only_if_others_took_the_memory(error, then, level):
    assert verify_target(Double((A10,), gpu_error=error, free={"0": [20, then]})).level == level


@pytest.mark.parametrize(("gpus", "device", "order"), [(None, "3", None), ("all", "3", None), ("1", "1", "PCI_BUS_ID")])
def test_an_image_gets_only_the_users_gpus(monkeypatch, gpus, device, order):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,4")
    double = Double()
    verify_double(double, SERVER, image_lock(), expected=Expectations(gpus=gpus))
    assert [(given["CUDA_VISIBLE_DEVICES"], given.get("CUDA_DEVICE_ORDER")) for given in double.given] == [
        (device, order)
    ]


def test_with_no_gpu_asked_for_none_is_opened():
    report, opened = verify_double(Double(), SERVER, image_lock(), expected=Expectations(gpus="none"))
    assert (report.level, report.awaits_gpu, len(opened)) == ("gpu-ready", True, 1)


def test_gpus_that_the_user_hid_are_no_fault_of_the_driver():
    driver = {"path": "/usr/lib/libcuda.so.1", "status": 100, "error": "cuInit gave 100"}
    report = verify_target(Double(inventory={"driver": driver, "visible_devices": ""}))
    assert (report.level, report.warnings) == ("gpu-ready", ())
    assert "CUDA_VISIBLE_DEVICES is ''" in checks(report)["gpu"].detail


def test_compiled_ptx_is_kept_in_a_volume_of_the_project():
    double = Double()
    _, opened = verify_double(double, SERVER, image_lock())
    assert opened[1]["kept"] == {f"{PTX_VOLUME}-{identify_project(Path()).key}": double.given[0]["CUDA_CACHE_PATH"]}


def test_memory_grows_in_verification_only_where_it_does_in_the_job():
    ours, foreign = Double(), Double((A10,))
    verify_double(ours, SERVER, image_lock())
    verify_target(foreign)
    growth = "TF_FORCE_GPU_ALLOW_GROWTH"
    assert ours.given[0][growth] == workspace.variables(locks.GPU.environment)[growth] == "true"
    assert growth not in foreign.given[0]


@needs_gcc
def test_free_memory_is_asked_of_the_driver(tmp_path, monkeypatch):
    fake_driver.install(tmp_path, {"first": "7.5", "second": "8.6", "third": "8.6"})
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    target = replace(bare_python(tmp_path / "python"), env={"CUDA_VISIBLE_DEVICES": "1,0"})
    inventory = take_inventory(target)
    chosen = gpus.least_busy(target, inventory, [0, 1])
    assert (chosen.gpu.name, chosen.device, chosen.free, chosen.is_busy) == ("second", "1", 2 * 2**30, False)
    assert gpus.least_busy(target, inventory, [1]).is_busy
