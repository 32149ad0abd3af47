import os
import platform

import fake_smi
import pytest
from fake_smi import H100

from envbuild.diagnose.scripts import usage
from envbuild.model.machine import Gpu, Machine
from envbuild.runtime.hardware import detect, nvidia_smi

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in for nvidia-smi is a POSIX script")

K80 = {"name": "Tesla K80", "uuid": "GPU-3c", "pci.device_id": "0x102D10DE", "driver_version": "470.82.01"}


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(nvidia_smi, "WSL_DRIVER_DIRECTORY", str(tmp_path / "wsl"))
    monkeypatch.setattr(platform, "release", lambda: "6.1.0-amd64")
    return tmp_path


def test_no_nvidia_smi_is_no_gpu_and_no_problem(directory):
    assert detect() == Machine()


@pytest.mark.parametrize("field", ["driver_version", "kmd_version"])
def test_a_new_driver_with_several_gpus(directory, field):
    fake_smi.install(directory, [H100 | {field: "610.43.02"}] * 2)
    assert detect() == Machine((Gpu("NVIDIA H100 80GB HBM3", "9.0", "GPU-1a2b", "2330"),) * 2, "610.43.02")


def test_an_old_driver_gives_no_capability(directory):
    fake_smi.install(directory, [K80])
    assert detect() == Machine((Gpu("Tesla K80", None, "GPU-3c", "102d"),), "470.82.01")


def test_fields_that_the_driver_cannot_fill_are_left_empty(directory):
    fake_smi.install(directory, [K80 | {"uuid": "[Not Supported]", "pci.device_id": "[N/A]", "compute_cap": "[N/A]"}])
    assert detect().gpus == (Gpu("Tesla K80", None),)


def test_wsl_keeps_nvidia_smi_off_the_path(directory, monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: "5.15.153.1-microsoft-standard-WSL2")
    (directory / "wsl").mkdir()
    fake_smi.install(directory / "wsl", [H100 | {"driver_version": "551.61"}])
    assert (detect().wsl, detect().driver) == (True, "551.61")


def test_one_fallen_gpu_does_not_hide_the_others(directory):
    said = "Unable to determine the device handle for GPU0000:82:00.0: Unknown Error"
    fake_smi.install(directory, [K80], f"print({said!r}); sys.exit(15)")
    assert [card.name for card in detect().gpus] == ["Tesla K80"]


@pytest.mark.parametrize(
    ("behaviour", "said"),
    [
        ("print('Failed to initialize NVML: Driver/library version mismatch'); sys.exit(18)", "version mismatch"),
        ("sys.exit('No devices were found')", "No devices were found"),
        ("sys.exit(9)", "exit status 9"),
    ],
)
def test_a_broken_driver_is_a_problem_in_its_own_words(directory, behaviour, said):
    fake_smi.install(directory, afterwards=behaviour)
    machine = detect()
    assert (machine.gpus, machine.driver) == ((), None)
    assert said in machine.problem


def test_a_hanging_driver_is_given_up_on(directory):
    fake_smi.install(directory, afterwards="import time; time.sleep(60)")
    assert "no answer" in detect(deadline=0.2).problem


def test_under_wsl2_detection_and_bench_find_nvidia_smi_outside_path(tmp_path, monkeypatch):
    assert usage.WSL_DRIVER_DIRECTORY == nvidia_smi.WSL_DRIVER_DIRECTORY
    monkeypatch.setenv("PATH", "")
    for module in (usage, nvidia_smi):
        monkeypatch.setattr(module, "WSL_DRIVER_DIRECTORY", str(tmp_path))
    figures = {"driver_version": "580.65", "utilization.gpu": "97", "memory.used": "2048"}
    fake_smi.install(tmp_path, [H100 | figures])
    assert [card.capability for card in detect().gpus] == ["9.0"]
    assert usage.gpus() == [{"use": 97, "memory": 2048}]
