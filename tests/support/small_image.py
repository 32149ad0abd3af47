"""Fixtures for working in the smallest real image."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from docker.errors import APIError


@pytest.fixture(scope="session")
def small(envbuild, engine, tmp_path_factory):
    """The smallest real image, under its usual name. What the engine did not have before is removed at the end."""

    def names():
        tags = {
            tag for image in engine.images("envbuild*") for tag in image["RepoTags"] or () if ":tf1.10.1-cpu" in tag
        }
        return tags, {volume["Name"] for volume in engine.volumes({"name": "envbuild-home-tensorflow1.10."})["Volumes"]}

    tags, volumes = names()
    made = envbuild("make", "tf==1.10", "--json")
    assert made.returncode == 0, made.stdout + made.stderr
    yield SimpleNamespace(options="tf==1.10", image=made.json["image"])
    later_tags, later_volumes = names()
    for remove, new in ((engine.remove_image, later_tags - tags), (engine.remove_volume, later_volumes - volumes)):
        for name in new:
            with suppress(APIError):
                remove(name)


@pytest.fixture
def project(tmp_path):
    """A directory with an awkward name that any user id may write to."""
    (directory := tmp_path / "my project, é").mkdir()
    directory.chmod(0o777)
    return directory


@pytest.fixture(scope="session")
def ordinary_user():
    """An id that is not root's, and the settings that make it the user's. Root stands for one who used sudo."""
    uid = os.getuid() or 4321
    return SimpleNamespace(uid=uid, env={"SUDO_UID": str(uid), "SUDO_GID": str(uid)})


@pytest.fixture
def start(cache_home):
    """Like `envbuild`, but gives the running process."""
    processes = []

    def begin(*arguments, env=None, **options):
        variables = os.environ | {"ENVBUILD_CACHE": str(cache_home), **(env or {})}
        line = [Path(sys.executable).with_name("envbuild"), *arguments]
        processes.append(subprocess.Popen(line, env=variables, text=True, **options))
        return processes[-1]

    yield begin
    for process in processes:
        with process:
            process.terminate()


@pytest.fixture(scope="session")
def tool():
    def find(name):
        return shutil.which(name) or pytest.skip(f"`{name}` is not installed")

    return find
