"""Each failure gets its exit status, its code, the cause and a next step."""

import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import locks
import pytest

from envbuild.model import lockfile

NO_ENGINE = {"DOCKER_HOST": "unix:///no/such/docker.sock"}


def failure(result):
    error = result.json["error"]
    return result.returncode, error["code"], error["message"]


def write_lock(directory, **changes):
    """A lock whose every file is changed so."""
    layers = {name: tuple(replace(file, **changes) for file in files) for name, files in locks.CPU.layers.items()}
    (directory / "a.lock").write_text(lockfile.dumps(replace(locks.CPU, layers=layers)))
    return directory / "a.lock"


@pytest.mark.parametrize(
    ("arguments", "status", "code", "said"),
    [
        (["tf==2.9", "--tag", "My Image"], 2, "bad-input", "cannot name an image"),
        (["tf==2.9", "--require-gpu"], 2, "bad-input", "Add --gpu"),
        (["tf==2.9", "--gpu", "--require-gpu", "--no-verify"], 2, "bad-input", "Leave one of them out"),
        (["--lock", "no-such.lock"], 2, "bad-input", "no-such.lock"),
        (["tf==2.9", "--no-such-flag"], 2, "bad-input", "--no-such-flag"),
        (["tf==2.9", "--python", "3.12"], 3, "no-wheel-for-python", "3.10"),
        (["theano==0.8.2", "--card", "GTX 765M"], 4, "build-failed", "nvcc"),
        (["tf==2.9"], 4, "no-engine", "`lock` and `render` work without an engine"),
    ],
)
def test_it_is_said_before_any_source_is_asked(envbuild, nowhere, arguments, status, code, said):
    found = failure(envbuild("make", *arguments, "--json", env=nowhere | NO_ENGINE))
    assert found[:2] == (status, code)
    assert said in found[2]


@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv, to hold root to a socket's permissions")
def test_no_permission_on_the_socket(tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path := tmp_path / "s"))
        path.chmod(0)
        humbly = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
        command = [*humbly, Path(sys.executable).with_name("envbuild"), "make", "tf==2.9"]
        done = subprocess.run(
            command, env=os.environ | {"DOCKER_HOST": f"unix://{path}"}, capture_output=True, text=True
        )
    assert done.returncode == 4
    assert "usermod -aG docker" in done.stderr


@pytest.mark.slow
def test_no_network_leaves_the_old_lock(envbuild, nowhere, tmp_path):
    (lock := tmp_path / "envbuild.lock").write_text("old")
    status, code, message = failure(envbuild("lock", "tf==2.9", "-o", lock, "--json", env=nowhere))
    assert (status, code, lock.read_text()) == (4, "network", "old")
    settings = {  # they are asked side by side, so any may fail first
        "pypi": "ENVBUILD_PYPI",
        "conda-forge": "ENVBUILD_CONDA_FORGE",
        "debian": "ENVBUILD_DEBIAN",
        "debian-security": "ENVBUILD_DEBIAN_SECURITY",
    }
    source = re.search(r" from ([\w-]+): ", message)[1]
    assert f"set {settings[source]} to a mirror" in message


@pytest.mark.network
def test_pytorchs_index_out_of_reach_offers_a_request_without_it(envbuild, nowhere, tmp_path):
    env = {"ENVBUILD_PYTORCH": nowhere["ENVBUILD_PYTORCH"]}
    result = envbuild("lock", "torch==1.12.1+cu113", "-o", tmp_path / "a.lock", "--json", env=env)
    assert failure(result)[:2] == (4, "network")
    assert envbuild("resolve", *result.json["error"]["alternatives"][0].split()[2:], "--json").json["cuda"] == "10.2"


def test_a_wrong_hash_renders_nothing(envbuild, serve, tmp_path):
    env = {"ENVBUILD_CONDA_FORGE": serve(lambda path: b"x" * 1000).url}
    lock = write_lock(tmp_path, source="conda-forge")
    assert failure(envbuild("render", "--lock", lock, "-o", tmp_path / "out", "--json", env=env))[:2] == (
        4,
        "hash-mismatch",
    )
    assert not (tmp_path / "out").exists()


def test_too_little_disk_is_said_before_downloading(envbuild, nowhere, tmp_path):
    lock = write_lock(tmp_path, size=10**15)
    status, code, message = failure(envbuild("render", "--lock", lock, "-o", tmp_path / "out", "--json", env=nowhere))
    assert (status, code) == (4, "disk-full")
    assert "ENVBUILD_CACHE" in message


def test_render_leaves_a_directory_of_the_users_alone(envbuild, nowhere, tmp_path):
    (tmp_path / "Dockerfile").write_text("mine")
    assert failure(envbuild("render", "tf==2.9", "-o", tmp_path, "--json", env=nowhere))[:2] == (2, "bad-input")
    assert (tmp_path / "Dockerfile").read_text() == "mine"


def test_a_lock_for_another_request_is_stale(envbuild, nowhere, tmp_path):
    status, code, message = failure(envbuild("make", "tf==2.10", "--lock", write_lock(tmp_path), "--json", env=nowhere))
    assert (status, code) == (2, "bad-input")
    assert "tf2.9.3-cpu-py3.10" in message
