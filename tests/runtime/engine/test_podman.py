"""Podman as the engine, with a storage of its own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import fake_driver
import fake_smi
import pytest

from envbuild.errors import BadInput, NoEngine
from envbuild.runtime.engine import cdi, client
from envbuild.runtime.engine.container import GpuNotAttached, running
from envbuild.runtime.engine.launch import traits_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Podman needs a virtual machine here")

# Podman's default limits are above what a container may grant, and tests often run in one.
SETTINGS = '[containers]\ndefault_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]\n'


@pytest.fixture(scope="module")
def podman(tool):
    """The settings under which envbuild and `podman` use it."""
    tool("podman")
    with TemporaryDirectory(prefix="podman-") as directory:  # a short path, for its sockets
        runtime = '[engine]\nruntime = "runc"\n' if shutil.which("runc") else ""  # crun refuses hybrid cgroups
        Path(directory, "containers.conf").write_text(SETTINGS + runtime)
        storage = f'driver = "overlay"\nrunroot = "{directory}/run"\ngraphroot = "{directory}/graph"'
        Path(directory, "storage.conf").write_text(
            f'[storage]\n{storage}\nrootless_storage_path = "{directory}/graph"\n'
        )
        settings = {
            "ENVBUILD_ENGINE": "podman",
            "CONTAINERS_CONF": f"{directory}/containers.conf",
            "CONTAINERS_STORAGE_CONF": f"{directory}/storage.conf",
        }
        yield settings
        for kind in ("container", "volume", "image"):
            subprocess.run(["podman", kind, "rm", "--all", "--force"], env=os.environ | settings, capture_output=True)
        subprocess.run(["umount", f"{directory}/graph/overlay"], capture_output=True)


@pytest.fixture
def in_podman(podman, monkeypatch):
    for name, value in podman.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def made(envbuild, podman, small):
    """The added package is a layer that Podman itself must build."""
    request = (small.options, "--with", "tqdm==4.28.1")
    result = envbuild("make", *request, "--json", env=podman)
    assert result.returncode == 0, result.stdout + result.stderr
    return request, result.json


@pytest.fixture
def with_cdi(podman, cache_home, tool, tmp_path):
    """Runs envbuild with tmp_path as the directory of CDI files, in a mount namespace of its own, and first on PATH."""
    if os.getuid() or cdi.gpu_files():
        pytest.skip("it takes root, on a machine with no CDI file of NVIDIA's")
    script = 'mkdir -p /var/run/cdi && mount --bind "$0" /var/run/cdi && exec "$@"'
    line = [tool("unshare"), "--mount", "sh", "-c", script, tmp_path, Path(sys.executable).with_name("envbuild")]
    settings = podman | {"ENVBUILD_CACHE": str(cache_home), "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def run(*words, env=None):
        variables = os.environ | settings | {name: str(value) for name, value in (env or {}).items()}
        return subprocess.run([*line, *words], env=variables, cwd=tmp_path, capture_output=True, text=True)

    return run


def listed(*words):
    return json.loads(subprocess.run(["podman", *words, "--format", "json"], capture_output=True, check=True).stdout)


@pytest.mark.engine
@pytest.mark.network
def test_make_builds_verifies_and_leaves_only_the_image(in_podman, made):
    assert (made[1]["source"], made[1]["level"]) == ("built", "cpu")
    assert len(listed("images")) == 1
    assert not listed("ps", "--all") and not listed("volume", "ls")


@pytest.mark.engine
@pytest.mark.network
def test_run_writes_the_users_file(envbuild, podman, made, project, ordinary_user):
    script = "import os, tqdm; open('out', 'w').write(os.environ['container']); exit(7)"
    result = envbuild("run", *made[0], "--", "python", "-c", script, cwd=project, env=podman | ordinary_user.env)
    assert result.returncode == 7, result.stderr
    assert ((project / "out").read_text(), (project / "out").stat().st_uid) == ("podman", ordinary_user.uid)


@pytest.mark.engine
@pytest.mark.network
def test_a_request_for_the_gpu_is_not_dropped(in_podman, made):
    if cdi.gpu_files():
        pytest.skip("this machine may have a GPU to give")
    with pytest.raises(GpuNotAttached, match=r"nvidia\.com/gpu=all"), client.connect() as engine:
        running(engine, made[1]["image"], gpu=True).__enter__()
    assert not listed("ps", "--all")


@pytest.mark.engine
@pytest.mark.network
def test_a_cdi_file_that_podman_cannot_read_is_named_with_its_cure(with_cdi, made, tmp_path):
    fake_smi.install(tmp_path, [fake_smi.H100 | {"driver_version": "580.65"}])
    job = ("run", *made[0], "--gpus", "all", "--", "printenv", "GOT_all")
    fake_driver.describe(tmp_path)
    assert with_cdi(*job).stdout == "1\n"

    fake_driver.describe(tmp_path, additional_gids=True)
    ran = with_cdi(*job)
    report = json.loads(with_cdi("doctor", "--json").stdout)
    toolkit = next(check for check in report["checks"] if check["name"] == "container-toolkit")
    assert (toolkit["status"] == "failed") == (ran.returncode == 4) == (ran.stdout != "1\n"), ran.stderr
    if ran.returncode:  # Podman before 5.1
        cure = "--feature-flag no-additional-gids-for-device-nodes --output=/var/run/cdi/nvidia.json"
        assert cure in " ".join(ran.stderr.split()) and cure in toolkit["fix"]


@pytest.mark.engine
@pytest.mark.network
def test_run_asks_the_driver_in_the_container_before_the_job(with_cdi, tiny, tool, tmp_path):
    tool("gcc")
    fake_smi.install(tmp_path, [fake_smi.H100 | {"driver_version": "580.65"}])
    job = ("run", *tiny.options, "--no-verify", "--", "printenv", "CUDA_VISIBLE_DEVICES")
    cards = {"NVIDIA H100": "9.0", "Tesla T4": "7.5"}
    fake_driver.describe(tmp_path, fake_driver.install(tmp_path, cards))
    ran = with_cdi(*job, env=tiny.env)
    assert ran.stdout == "1\n" and "cannot use the NVIDIA H100" in " ".join(ran.stderr.split()), ran.stderr

    fake_driver.install(tmp_path, cards, status=803)
    ran = with_cdi(*job, env=tiny.env)
    assert (ran.returncode, ran.stdout) == (4, "") and "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH" in ran.stderr


@pytest.mark.engine
def test_podman_is_found_when_docker_does_not_answer(in_podman, monkeypatch, tmp_path):
    for name in ("ENVBUILD_ENGINE", "DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setattr(client.docker, "from_env", lambda **_: client.docker.DockerClient(f"unix://{tmp_path}/none"))
    with client.connect() as engine:
        assert client.program_of(engine) == "podman"


@pytest.mark.engine
def test_the_service_ends_after_its_owner_is_killed(podman):
    holder = "from envbuild.runtime.engine.client import connect\nengine = connect()\nprint(flush=True)\ninput()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder], env=os.environ | podman, **pipes) as owner:
        owner.stdout.readline()
        (service,) = Path(f"/proc/{owner.pid}/task/{owner.pid}/children").read_text().split()
        owner.send_signal(signal.SIGKILL)
    with suppress(FileNotFoundError, ProcessLookupError):
        patience = time.monotonic() + 120
        while Path(f"/proc/{service}/cmdline").read_bytes():
            assert time.monotonic() < patience
            time.sleep(0.2)


@pytest.mark.parametrize(
    ("env", "status", "said"),
    [
        ({"DOCKER_HOST": "unix://{here}/none"}, 4, "--prefix DIR"),
        ({"ENVBUILD_ENGINE": "podman", "PATH": "{here}"}, 4, "no `podman` command"),
        ({"ENVBUILD_ENGINE": "podman", "CONTAINER_HOST": "unix://{here}/none"}, 4, "Podman does not answer"),
        ({"ENVBUILD_ENGINE": "lxc"}, 2, "docker or podman"),
    ],
)
def test_an_engine_that_is_named_and_absent_is_not_replaced(envbuild, tmp_path, env, status, said):
    result = envbuild("make", "tf==1.10", env={name: value.format(here=tmp_path) for name, value in env.items()})
    assert result.returncode == status
    assert said in result.stderr


@pytest.mark.engine
def test_run_uses_the_podman_that_was_connected_to_and_not_docker_host(in_podman, monkeypatch, tmp_path):
    monkeypatch.delenv("ENVBUILD_ENGINE")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with client.connect("podman") as engine:
        assert traits_of(engine).client == ("podman",)


def test_an_engine_given_as_an_argument_overrides_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("ENVBUILD_ENGINE", "lxc")
    monkeypatch.setenv("CONTAINER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(NoEngine, match="Podman does not"):
        client.connect("podman")
    with pytest.raises(BadInput, match="'rkt' is not a supported"):
        client.connect("rkt")


@pytest.mark.engine
def test_doctor_calls_podman_by_its_name(envbuild, podman):
    checks = {check["name"]: check for check in envbuild("doctor", "--json", env=podman).json["checks"]}
    assert checks["engine"]["detail"].startswith("Podman ")
