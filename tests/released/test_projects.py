"""Projects that earlier versions of envbuild locked. A lock stays current until its project changes.

The locks of `OLDEST` record nothing about their inputs. Those of `HASHED` record a hash of their inputs.
"""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from envbuild.matrix import loading
from envbuild.model import lockfile
from envbuild.model.options import Options
from envbuild.pipeline.load import load
from envbuild.pipeline.resolution import Planned
from envbuild.pipeline.resolve import resolve
from envbuild.pipeline.staleness import LockCheck
from envbuild.project.readers.project_file import read_project

HERE = Path(__file__).parent
OLDEST = ["plain", "files", "dated"]
HASHED = ["options", "local", "conda"]
PROJECTS = OLDEST + HASHED
LOCK = Path("envbuild.lock")

TORCH_2_6 = "      - {version: 2.6.0, date: 2025-01-29"
VISION = "with: {torchvision: 0.20.2, torchaudio: 2.5.2}"
# What a later matrix may do: each is a text replacement in the frozen matrix.
LATER = {
    "the same": ("", ""),
    "another uv": ("uv: 0.13.15", "uv: 0.13.99"),
    "other build tools": ("setuptools<81", "setuptools<80"),
    "a newer patch": (
        TORCH_2_6,
        f"      - {{version: 2.5.2, date: 2024-12-01, python: 3.9-3.13, {VISION}}}\n{TORCH_2_6}",
    ),
}


@cache
def matrix(change):
    if change == "today's":
        return loading.load()
    old, new = LATER[change]
    text = (HERE / "matrix.yaml").read_text(encoding="utf-8")
    assert old in text
    return loading.loads(text.replace(old, new), change)


def resolved(change="today's", /, **options):
    """Resolve the project in the current directory with one of the matrices."""
    project = load(Path.cwd(), Options(**options))
    if not options.get("matrix"):
        project.services.matrix = matrix(change)
    return resolve(project)


def inputs():
    return LockCheck(read_project(Path("envbuild.yaml"), Path()).options, matrix("today's")).inputs


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Change into a copy of a project. With `recorded`, rewrite its lock in today's format, with the inputs."""

    def enter(name, *, recorded=False):
        monkeypatch.chdir(shutil.copytree(HERE / "projects" / name, tmp_path / name))
        if recorded:
            lockfile.write(replace(lockfile.read(LOCK), inputs=inputs(), original=None), LOCK)
        return lockfile.read(LOCK)

    return enter


@pytest.mark.parametrize("name", PROJECTS)
def test_a_lock_opens_whole(enter, name):
    assert lockfile.dumps(enter(name)) == LOCK.read_text(encoding="utf-8")


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("name", PROJECTS)
def test_a_lock_is_current_whatever_the_matrix_would_choose(enter, name, recorded):
    lock = enter(name, recorded=recorded)
    for change in ["today's", *LATER]:
        assert resolved(change).lock == lock, change


@pytest.mark.parametrize("recorded", [False, True])
def test_comments_order_and_line_ends_are_no_change(enter, recorded):
    lock = enter("files", recorded=recorded)
    Path("requirements.txt").write_bytes(b"# ours\r\npandas\r\nopencv-python\r\n\r\ntorch>=2.4,<2.6\r\ntorchvision\r\n")
    assert resolved("another uv").lock == lock


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    ("name", "file", "old", "new"),
    [
        ("plain", "envbuild.yaml", "tf==1.10", "tf==1.11"),
        ("plain", "envbuild.yaml", "tqdm", "tqdm==4.0"),
        ("plain", "envbuild.yaml", "with:\n  - tqdm\n", ""),
        ("plain", "envbuild.yaml", "- less", "- vim"),
        ("plain", "envbuild.yaml", "gpu: false", "gpu: true"),
        ("plain", "envbuild.yaml", "gpu: false", "gpu: false\nbase: ubuntu:22.04"),
        ("files", "requirements.txt", "pandas", "pandas\nscipy"),
        ("files", "requirements.txt", "torchvision\n", ""),
        ("files", "requirements.txt", "torch>=2.4,<2.6", "torch>=2.6"),
        ("files", "envbuild.yaml", "gpu: true", "gpu: true\ndevel: true"),
        ("files", "envbuild.yaml", "gpu: true", "gpu: true\ncuda: 11.8"),
        ("dated", "envbuild.yaml", "2024-06-01", "2024-07-01"),
        ("dated", "envbuild.yaml", '"3.11"', '"3.10"'),
        ("dated", "envbuild.yaml", "- jax", "- torch"),
        ("options", "envbuild.yaml", "rich>=12", "rich>=13"),
        ("options", "envbuild.yaml", "gpu: false", "gpu: true"),
        ("local", "pyproject.toml", '"einops"', '"einops", "tqdm"'),
        ("local", "pyproject.toml", "[project]", '[build-system]\nrequires = ["cython"]\n[project]'),
        ("local", "envbuild.yaml", "MAX_JOBS=2", "MAX_JOBS=3"),
        ("conda", "environment.yml", "einops>=0.7", "einops>=0.8"),
        ("conda", "envbuild.yaml", "card: a100", "gpu: false"),
    ],
)
def test_a_real_change_makes_it_stale(enter, recorded, name, file, old, new):
    lock = enter(name, recorded=recorded)
    edit(file, old, new)
    resolution = resolved("another uv")
    assert (type(resolution), resolution.previous) == (Planned, lock)


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("name", ["plain", "options"])
def test_other_words_for_the_same_are_no_change(enter, name, recorded):
    lock = enter(name, recorded=recorded)
    edit("envbuild.yaml", "gpu: false\n", "")
    assert resolved("another uv").lock == lock


@pytest.mark.parametrize("name", HASHED)
def test_the_hash_of_the_inputs_is_computed_as_it_was(enter, name):
    lock = enter(name)
    check = LockCheck(read_project(Path("envbuild.yaml"), Path()).options, matrix("today's"))
    # With no frameworks the lock satisfies nothing, so only the hash can make it current.
    assert check.is_current(replace(lock, environment=replace(lock.environment, frameworks=())), None)


@pytest.mark.parametrize("name", PROJECTS)
def test_locking_a_current_project_changes_nothing(enter, envbuild, name):
    enter(name)
    stored = LOCK.read_bytes()
    assert envbuild("lock", "--json").json["sha256"] == lockfile.sha256(stored)  # published images are tagged with it
    assert LOCK.read_bytes() == stored


def test_the_order_of_back_ends_counts(enter):
    enter("files")
    Path("requirements.txt").write_text("keras\njax\ntorch")
    first = inputs()
    Path("requirements.txt").write_text("keras\ntorch\njax")
    assert inputs() != first


def test_a_matrix_for_one_command_never_writes_the_lock(enter):
    enter("plain")
    assert resolved(matrix=HERE / "matrix.yaml").lock
    edit("envbuild.yaml", "- less", "- vim")
    assert resolved(matrix=HERE / "matrix.yaml").project.lock_path is None


def test_an_old_matrix_still_plans(envbuild):
    plan = envbuild("resolve", "tf==2.9", "--gpu", "--card", "any", "--matrix", HERE / "matrix.yaml", "--json")
    assert plan.json["name"] == "tf2.9.3-cuda11.2-py3.10"


@pytest.mark.network
@pytest.mark.parametrize("name", ["plain", "dated"])
def test_adding_jupyter_keeps_every_locked_file(enter, envbuild, name):
    old = enter(name)
    result = envbuild("lock", "--with", "jupyterlab>=3", "-o", "more.lock")
    assert result.returncode == 0, result.stderr
    new = lockfile.read(Path("more.lock"))
    assert set(old.files) < set(new.files)
    assert lockfile.read(LOCK) == old


@pytest.mark.network
def test_one_more_line_keeps_every_locked_file(enter, envbuild):
    old = enter("files")
    edit("requirements.txt", "pandas", "einops\npandas")
    result = envbuild("lock")
    assert result.returncode == 0, result.stderr
    new = lockfile.read(LOCK)
    assert set(old.files) < set(new.files)
    assert [file.name for file in new.layers["packages"] if file not in old.files] == ["einops"]
    assert envbuild("lock", "--locked").returncode == 0
