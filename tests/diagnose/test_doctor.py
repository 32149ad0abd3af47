import os
import sys
from pathlib import Path

import msgspec
import pytest
import yaml

from envbuild.diagnose.doctor import linux
from envbuild.diagnose.doctor.checks import run_checks
from envbuild.diagnose.doctor.environment import replacement_of
from envbuild.diagnose.doctor.state import Kernel, MachineState, PciGpu
from envbuild.model.environment import Framework
from envbuild.model.report import Report

MACHINES = yaml.safe_load(Path(__file__).with_name("machines.yaml").read_text("utf-8"))
ORDER = "card nouveau driver driver-versions engine container-toolkit container-gpu wsl2-docker-desktop avx disk"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and a shell")


def state_of(name):
    return msgspec.convert(MACHINES[name]["state"], MachineState)


@pytest.mark.parametrize("name", MACHINES)
def test_machine(name):
    findings = run_checks(state_of(name))
    assert list(findings) == ORDER.split()
    problems = {check: finding for check, finding in findings.items() if finding.status in ("failed", "warning")}
    assert list(problems) == list(MACHINES[name]["expect"])
    for check, (status, words) in MACHINES[name]["expect"].items():
        assert problems[check].status == status
        assert words in problems[check].fix


def test_what_was_not_tried_does_not_pass():
    statuses = {name: finding.status for name, finding in run_checks(state_of("no card")).items()}
    assert {statuses[name] for name in ("driver", "driver-versions", "container-gpu")} == {"skipped"}


def lay_out(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (root / name).symlink_to(root / content)
        else:
            (root / name).write_text(content)


@posix
@pytest.mark.parametrize(
    "banner",
    [
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22 01:44:30 UTC 2024",
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release Build",
    ],
)
def test_reading_the_kernel(tmp_path, banner):
    pci, lib = "sys/bus/pci/devices/0000:01:00", "usr/lib/x86_64-linux-gnu"
    lay_out(
        tmp_path,
        {
            f"{pci}.0/vendor": "0x10de\n",
            f"{pci}.0/device": "0x2204\n",
            f"{pci}.0/class": "0x030200\n",
            "sys/bus/pci/drivers/nvidia/bind": "",
            f"{pci}.0/driver": Path("sys/bus/pci/drivers/nvidia"),
            f"{pci}.1/vendor": "0x10de\n",
            f"{pci}.1/class": "0x040300\n",  # the card's sound device
            "proc/driver/nvidia/version": f"{banner}\nGCC version:  gcc version 12.3.0\n",
            f"{lib}/libcuda.so.470.82.01": "",
            f"{lib}/libcuda.so.550.90.07": "",
            f"{lib}/libcuda.so.1": Path(lib, "libcuda.so.550.90.07"),
            "sys/firmware/efi/efivars/SecureBoot-8be4df61": "\x06\0\0\0\x01",
            "proc/cpuinfo": "flags\t\t: fpu sse4_2 avx512f\n",
        },
    )
    card = PciGpu("0000:01:00.0", "2204", "nvidia")
    assert linux.read_kernel(tmp_path, "x86_64") == Kernel(
        (card,), False, "550.54.14", ("550.90.07",), secure_boot=True
    )
    assert linux.has_avx(tmp_path) is False


def test_what_cannot_be_read_is_unknown(tmp_path):
    assert (linux.read_kernel(tmp_path, "x86_64"), linux.has_avx(tmp_path)) == (Kernel(), None)


@pytest.mark.parametrize(
    ("release", "version"), [("4.4.0-19041-Microsoft", 1), ("5.15.153.1-microsoft-standard-WSL2", 2), ("6.8.0", None)]
)
def test_wsl(tmp_path, release, version):
    lay_out(tmp_path, {"proc/sys/kernel/osrelease": f"{release}\n"})
    assert linux.wsl_version(tmp_path) == version


@pytest.mark.parametrize(
    ("machine", "python", "frameworks", "command"),
    [
        (
            "healthy",
            "3.9.18",
            [Framework("tensorflow", "2.9.1"), Framework("keras", "2.9.0", "tensorflow")],
            "tf==2.9.1 --gpu --python 3.9 --card 8.6 --driver 550.54.14",
        ),
        ("healthy", "3.7.16", [Framework("tensorflow", "1.15.0")], "tf==2.4"),
        ("new kernel", "3.11.7", [Framework("torch", "2.4.0")], "torch==2.4.0 --gpu --python 3.11"),
        ("no card", "3.6.15", [Framework("tensorflow", "1.12.0")], "tf==1.12.0 --cpu --python 3.6"),
    ],
)
def test_the_line_that_replaces_an_environment(machine, python, frameworks, command):
    report = Report("failed", python=python, frameworks=tuple(frameworks))
    assert replacement_of(report, state_of(machine)).startswith(f"envbuild make {command}")


def test_this_machine_without_an_engine(envbuild, tmp_path):
    result = envbuild("doctor", "--json", env={"DOCKER_HOST": f"unix://{tmp_path}/none.sock"})
    assert result.returncode == 5
    assert {check["name"]: check["status"] for check in result.json["checks"]}["engine"] == "failed"
    machine = result.json["machine"]
    machine["smi"]["gpus"] = machine["smi"].pop("cards")
    recorded = msgspec.convert(machine, MachineState)
    assert [finding.detail for finding in run_checks(recorded).values()] == [
        check["detail"] for check in result.json["checks"]
    ]


@posix
@pytest.mark.engine
@pytest.mark.network
def test_a_container_is_really_asked_for_the_card(envbuild, tmp_path, tf29_gpu):
    smi = tmp_path / "nvidia-smi"
    smi.write_text("#!/bin/sh\necho 'NVIDIA GeForce RTX 3090, GPU-0000, 0x220410DE, 550.54.14, 8.6'\n")
    smi.chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    result = envbuild("doctor", "--image", tf29_gpu.image, "--json", env={"PATH": path})
    checks = {check["name"]: check for check in result.json["checks"]}
    if checks["container-gpu"]["status"] == "passed":
        pytest.skip("this engine has a GPU to give")
    assert checks["driver"]["detail"] == "version 550.54.14"
    assert checks["container-gpu"]["status"] == "failed"
    assert f"{tf29_gpu.image} does not start with a GPU" in checks["container-gpu"]["detail"]


def test_an_interpreter_that_is_none(envbuild, tmp_path):
    result = envbuild("doctor", "--interpreter", tmp_path, "--json")
    assert (result.returncode, result.json["error"]["code"]) == (2, "bad-input")
