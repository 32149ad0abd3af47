"""Each project has a home volume of its own."""

import os
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

from envbuild.project.readers.identity import identify_project
from envbuild.runtime.engine.launch import HOME_LABEL, home_volumes


@pytest.fixture
def key_in(monkeypatch):
    def key(directory):
        directory.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(directory)
        return identify_project(Path()).key

    return key


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments], check=True)


def test_a_project_keeps_its_key_across_edits_commits_and_subdirectories(key_in, tmp_path):
    git("init", "-q", tmp_path)
    key = key_in(tmp_path)
    (tmp_path / "envbuild.yaml").write_text("frameworks: [jax]")
    git("add", ".")
    git("commit", "-qm", "first")
    git("remote", "add", "origin", "elsewhere")
    git("gc", "-q")
    assert key_in(tmp_path) == key_in(tmp_path / "src/models") == key


def test_no_other_project_gets_that_key(key_in, tmp_path):
    git("init", "-q", first := tmp_path / "app")
    (first / "envbuild.yaml").write_text("frameworks: [jax]")
    git("init", "-q", first / "third_party/clone")
    (linked := tmp_path / "linked").mkdir()
    (linked / "envbuild.yaml").symlink_to(first / "envbuild.yaml")
    keys = [*map(key_in, (first, first / "third_party/clone", linked, tmp_path / "other/app"))]
    first.rename(tmp_path / "moved")
    git("init", "-q", first)
    assert len({*keys, key_in(first)}) == 5


@pytest.mark.engine
@pytest.mark.network
def test_a_home_is_private_and_the_shared_one_of_an_earlier_release_can_be_copied(
    envbuild, engine, small, tmp_path, request
):
    uid = os.getuid() or 40000 + uuid4().int % 20000
    user = {"SUDO_UID": uid, "SUDO_GID": uid}

    def run(name, *words):
        (tmp_path / name).mkdir(exist_ok=True)
        return envbuild("run", small.options, *words, cwd=tmp_path / name, env=user)

    assert run("one", "--", "sh", "-c", "echo secret > ~/token").returncode == 0
    (home,) = (name for name, project in home_volumes(engine).items() if project == str(tmp_path / "one"))
    engine.create_volume(shared := home.rpartition("-")[0], labels={HOME_LABEL: "1"})
    request.addfinalizer(lambda: engine.remove_volume(shared))
    script = "mkdir -p ~/.cache; echo weights > ~/.cache/model; chmod 600 ~/.cache/model"
    image = ["--user", str(uid), "-v", f"{shared}:/home/user", small.image]
    subprocess.run(["docker", "run", "--rm", *image, "sh", "-c", script], check=True)

    second = run("two", "--", "ls", "-A", "/home/user")
    assert (second.returncode, second.stdout) == (0, "")
    step = f"-v {shared}:/old:ro -- cp -RPn /old/. /home/user"
    assert step in " ".join(second.stderr.split())
    assert run("two", *step.split()).returncode == 0
    assert run("two", "--", "sh", "-c", "ls -A ~; cat ~/.cache/model").stdout == ".cache\nweights\n"
    assert run("one", "--", "cat", "/home/user/token").stdout == "secret\n"
    assert "no home volume" in run("two", "-v", "envbuild-home-absent:/old", "--", "true").stderr
