"""Projects and locks as the first release wrote them. A lock is current until its project changes."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from envbuild import pipeline as project
from envbuild.matrix import loading
from envbuild.model import lockfile
from envbuild.model.options import Options
from envbuild.services import Services

HERE = Path(__file__).parent
PROJECTS = ["plain", "files", "dated"]
LOCK = Path("envbuild.lock")

TORCH_2_6 = "      - {version: 2.6.0, date: 2025-01-29"
VISION = "with: {torchvision: 0.20.2, torchaudio: 2.5.2}"
# What a later matrix may do: each is a replacement in the first release's.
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


def load(change="today's", /, **options):
    services = Services()
    services.matrix = matrix(change)
    return project.load(Options(**options), services)


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Goes into a copy of a project. With `recorded`, its lock also records what was asked, as a new one does."""

    def enter(name, *, recorded=False):
        monkeypatch.chdir(shutil.copytree(HERE / "projects" / name, tmp_path / name))
        if recorded:
            lockfile.write(replace(lockfile.read(LOCK), inputs=load().inputs), LOCK)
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
        assert load(change).lock == lock, change


@pytest.mark.parametrize("recorded", [False, True])
def test_comments_order_and_line_ends_are_no_change(enter, recorded):
    lock = enter("files", recorded=recorded)
    Path("requirements.txt").write_bytes(b"# ours\r\npandas\r\nopencv-python\r\n\r\ntorch>=2.4,<2.6\r\ntorchvision\r\n")
    assert load("another uv").lock == lock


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
    ],
)
def test_a_real_change_makes_it_stale(enter, recorded, name, file, old, new):
    lock = enter(name, recorded=recorded)
    edit(file, old, new)
    goal = load("another uv")
    assert (goal.lock, goal.previous) == (None, lock)


@pytest.mark.parametrize("recorded", [False, True])
def test_other_words_for_the_same_are_no_change(enter, recorded):
    lock = enter("plain", recorded=recorded)
    edit("envbuild.yaml", "gpu: false\n", "")
    assert load("another uv").lock == lock


def test_the_order_of_back_ends_counts(enter):
    enter("files")
    Path("requirements.txt").write_text("keras\njax\ntorch")
    first = load().inputs
    Path("requirements.txt").write_text("keras\ntorch\njax")
    assert load().inputs != first


def test_a_matrix_for_one_command_never_writes_the_lock(enter):
    enter("plain")
    assert load(matrix=HERE / "matrix.yaml").lock
    edit("envbuild.yaml", "- less", "- vim")
    assert load(matrix=HERE / "matrix.yaml").lock_path is None


def test_a_matrix_of_the_first_release_still_plans(envbuild):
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
