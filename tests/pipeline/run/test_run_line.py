"""The engine's command line, for the engines and cards that a test machine does not have."""

import csv
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import locks
import pytest
from locks import CPU, GPU

from envbuild.cache import reports
from envbuild.cli.make_output import print_image
from envbuild.errors import BadInput
from envbuild.image.render import workspace
from envbuild.model.environment import Framework
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Report
from envbuild.pipeline.image import Image
from envbuild.pipeline.run.job import RunJob, checked
from envbuild.runtime.engine import launch
from envbuild.runtime.engine.creation import Owner
from envbuild.runtime.engine.launch import EngineTraits, Launch, command_line, traits_of

DOCKER = EngineTraits("docker", ("docker",), Owner(1000, 100, (44,)), 16 * 2**30)
PODMAN = EngineTraits("podman", ("podman",), None, 16 * 2**30)
LAUNCH = Launch("sha256:1", ("python", "--gpus", "a b"), Path("project"), ("home", "/home/user"))


def values(line, option):
    own = line[: line.index(LAUNCH.image)]
    return [own[n + 1] for n, word in enumerate(own) if word == option]


@pytest.mark.parametrize(
    ("runner", "gpus", "option", "expected"),
    [
        (DOCKER, "all", "--gpus", ["all"]),
        (DOCKER, "1", "--gpus", ["device=1"]),
        (DOCKER, "0,2", "--gpus", ['"device=0,2"']),
        (DOCKER, None, "--env", ["NVIDIA_VISIBLE_DEVICES=void"]),
        (PODMAN, "all", "--device", ["nvidia.com/gpu=all"]),
        (PODMAN, "0,2", "--device", ["nvidia.com/gpu=0", "nvidia.com/gpu=2"]),
    ],
)
def test_each_engine_is_asked_for_cards_in_its_own_way(runner, gpus, option, expected):
    assert values(command_line(runner, replace(LAUNCH, gpus=gpus)), option) == expected


def test_the_user_keeps_their_groups_and_their_words():
    line = command_line(DOCKER, LAUNCH)
    assert (values(line, "--user"), values(line, "--group-add")) == (["1000:100"], ["44"])
    assert values(line, "--shm-size") == ["8192m"]
    assert line[-3:] == ["python", "--gpus", "a b"]


def test_a_directory_cannot_add_to_its_own_mount():
    directory = Path('a,readonly "b"')
    (mount,) = values(command_line(DOCKER, replace(LAUNCH, directory=directory)), "--mount")
    assert next(csv.reader([mount])) == ["type=bind", f"source={directory}", "target=/work"]


@pytest.mark.parametrize(
    ("about", "kernel", "as_root", "option"),
    [
        ({}, "6.8.0", False, None),
        ({"SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless"]}, "6.8.0", True, None),
        ({"Rootless": True}, "6.8.0", True, None),
        ({"SecurityOptions": ["name=userns"]}, "6.8.0", False, "--userns"),
        ({"SecurityOptions": ["name=selinux"]}, "6.8.0", False, "--security-opt"),
        ({"OperatingSystem": "Docker Desktop"}, "6.8.0", True, None),
        ({"OperatingSystem": "Docker Desktop"}, "5.15.153.1-microsoft-standard-WSL2", False, None),
    ],
)
def test_files_stay_the_users_on_each_kind_of_engine(monkeypatch, capsys, about, kernel, as_root, option):
    monkeypatch.setattr(launch.platform, "release", lambda: kernel)
    monkeypatch.setattr(launch.shutil, "which", lambda name: name)
    monkeypatch.setattr(launch, "_owner", lambda: DOCKER.owner)
    engine = SimpleNamespace(
        version=dict, info=lambda: {"MemTotal": 2**34, **about}, base_url="http+docker://localhost"
    )
    line = command_line(traits_of(engine), LAUNCH)
    assert ("--user" not in line) == as_root
    assert [word for word in line if word in ("--userns", "--security-opt")] == ([option] if option else [])

    image = Image(
        name="envbuild:x",
        id="x",
        source="built",
        environment=locks.CPU.environment,
        labels={},
        directory=Path(),
        report=Report("cpu"),
        services=SimpleNamespace(engine=engine),
    )
    vars(image)["size"] = 1
    monkeypatch.setattr("envbuild.cli.make_output.program_of", lambda _: "docker")
    with monkeypatch.context() as linux:
        linux.setattr(launch.sys, "platform", "linux")
        print_image(image, as_json=False)
    printed, options = capsys.readouterr().out.split(), {"--user", "--userns", "--security-opt"}
    assert options.intersection(printed) == options.intersection(line)


def job(**changes):
    return replace(RunJob(command=("true",), directory=Path.cwd()), **changes)


def test_ports_are_on_loopback_unless_an_address_is_given():
    ports = checked(job(ports=("6006", "80:6006", "0.0.0.0:80:6006"))).ports
    assert ports == ("127.0.0.1:6006:6006", "127.0.0.1:80:6006", "0.0.0.0:80:6006")


def test_a_volume_may_be_relative_or_have_a_drive(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    volumes = checked(job(volumes=("data:/data:ro", f"{tmp_path / 'data'}:/more"))).volumes
    assert volumes == (f"{tmp_path.resolve() / 'data'}:/data:ro", f"{tmp_path.resolve() / 'data'}:/more")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--gpus", "first"], "0,2"),
        (["--publish", "70000"], "HOST_PORT:PORT"),
        (["--volume", "data"], "DIR:/PATH"),
        (["--volume", "absent:/data.py"], "no absent"),
        (["--env", "=hunter2"], "NAME=VALUE"),
        (["train.py", "--epochs", "3"], "envbuild run tf -- python train.py --epochs 3"),
        (["--port", "9000"], "--jupyter"),
        (["--jupyter", "--", "python"], "itself the command"),
        (["python", "train.py", "--epochs", "3"], "envbuild run tf -- python train.py --epochs 3"),
    ],
)
def test_bad_input_is_refused_before_the_engine_is_asked(envbuild, tmp_path, arguments, said):
    result = envbuild("run", "tf", *arguments, cwd=tmp_path, env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert result.returncode == 2
    assert said in result.stderr
    assert "hunter2" not in result.stderr


def test_a_whole_disk_is_not_mounted():
    with pytest.raises(BadInput, match="project's directory"):
        checked(job(directory=Path(Path.cwd().anchor)))


def test_a_verdict_holds_for_one_image_and_one_driver(cache):
    machine = Machine((Gpu("T4", "7.5"),), "535.104")
    reports.record(cache, "sha256:1", machine, Report("gpu"))
    assert reports.recall(cache, "sha256:1", machine).passed
    assert not reports.recall(cache, "sha256:2", machine).passed
    assert not reports.recall(cache, "sha256:1", replace(machine, driver="580.65")).passed


def test_a_home_outlasts_added_packages_but_not_another_stack():
    with_more = replace(CPU.environment, name=f"{CPU.environment.name}-1a2b3c4d")
    assert (
        workspace.home_name(with_more) == workspace.home_name(CPU.environment) != workspace.home_name(GPU.environment)
    )


def test_caches_that_default_to_nowhere_or_tmp_go_into_the_home():
    both = replace(GPU.environment, frameworks=(Framework("torch", "2.4.1"), Framework("jax", "0.4.30")))
    assert workspace.cache_variables(both) == {
        "CUDA_CACHE_MAXSIZE": "4294967296",
        "TORCHINDUCTOR_CACHE_DIR": "/home/user/.cache/torchinductor",
        "JAX_COMPILATION_CACHE_DIR": "/home/user/.cache/jax",
    }
