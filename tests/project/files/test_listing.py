"""Detection, local packages and `copy` select from one list of files."""

import os
import tempfile
from contextlib import chdir
from pathlib import Path, PurePosixPath

import locks
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from repositories import commit, git, listing

from envbuild.detection.tree import walk
from envbuild.errors import BadInput
from envbuild.image.render.sbom import sbom
from envbuild.model import lockfile
from envbuild.project.files import package
from envbuild.project.files.copying import select
from envbuild.project.files.kinds import JOB_MARK
from envbuild.project.files.package import select_package
from envbuild.project.files.report import left_out_lines

KEY = "-----BEGIN PRIVATE KEY-----\n" + "Ab1" * 30
CERTIFICATE = "-----BEGIN CERTIFICATE-----\n" + "Ab1" * 30
PROJECT = {"pyproject.toml": "[project]\nreadme = 'README.md'", "README.md": "a", "pkg/__init__.py": ""}


@pytest.fixture
def project(write):
    def project(files):
        for name, content in (PROJECT | files).items():
            write(name, content)

    return project


def copied(*allowed):
    return set(map(str, select(listing(allowed=allowed), [Path()]).sizes))


def packaged(*allowed, shipped=True):
    return set(map(str, select_package(listing(allowed=allowed), ".", shipped=shipped).sizes))


def test_committed_package_data_is_kept_whatever_its_name_or_size(project, monkeypatch):
    monkeypatch.setattr(package, "MAX_BYTES", 100)
    data = {
        "pkg/bos_token.txt": "<s>",
        "pkg/cacert.pem": CERTIFICATE,
        "pkg/answers.key": "1 A\n2 C",
        "pkg/model.bin": "",
        "pkg/passwords.txt": "123456\nqwerty1",
        "pkg/token.json": '{"vocabulary": 3}',
        "pkg/secrets/words.txt": "a",
        "pkg/templates/.gitignore": "a",
        "pkg/.defaults": "a",
        "pkg/demo.ipynb": "{}",
        "pkg/lib.so": "\0",
        "src/namespace/data/a.npy": "\0",
        "share/table.csv": "1,2",
        "pkg/run01.out": "1",
    }
    project(data)
    commit("2020-01-01")
    os.truncate("pkg/model.bin", 51 * 10**6)
    assert packaged() == packaged(shipped=False) == copied() == {*PROJECT, *data}


def test_a_committed_dataset_stays_out_of_a_package_unless_a_build_file_names_it(project, monkeypatch):
    monkeypatch.setattr(package, "MAX_DATASET_BYTES", 10)
    project({"MANIFEST.in": "graft assets", "assets/a.png": "x" * 20, "images/a.png": "x" * 20})
    commit("2020-01-01")
    selection = select_package(listing(), ".", shipped=True)
    assert PurePosixPath("assets/a.png") in selection.sizes
    assert selection.left_out[PurePosixPath("images/a.png")] == "data"


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_secret_is_in_neither_the_copy_nor_the_package_until_it_is_allowed(project, is_committed):
    secrets = {
        "pkg/kubeconfig": "a",
        "pkg/lab-4711.json": repr(KEY),
        "pkg/server.key": KEY,
        "pkg/.env": "A=b",
        "pkg/hf_token.txt": "hunter2\n",
        "pkg/secrets.yaml": "password: abc",
        "pkg/secrets/db.txt": "hunter2",
        "netrc": "a",
        "credentials.json": "{}",
        "pkg/raw.key": b"\xff\0" * 16,
    }
    project(secrets)
    if is_committed:
        commit("2020-01-01")
    assert packaged() == packaged(shipped=False) == copied() == set(PROJECT)
    assert packaged("pkg/*.key") == copied("pkg/*.key") == {*PROJECT, "pkg/server.key", "pkg/raw.key"}


def test_dockerignore_applies_to_a_shipped_package_but_not_to_detection(project):
    project({".dockerignore": "pkg/private.py\ntests", "pkg/private.py": "", "tests/__init__.py": ""})
    assert packaged() == copied() == packaged(shipped=False) == set(PROJECT)
    assert Path("pkg/private.py") in walk(Path()).sources


@pytest.mark.parametrize("name", ["csrc/kernel.cu", "other/__init__.py", "bin/train", "single.py"])
def test_dockerignore_never_takes_from_run_what_its_build_may_need(project, name):
    project({".dockerignore": name, name: "", "setup.py": "setup(scripts=['bin/train'], py_modules=['single'])"})
    assert name in packaged(shipped=False) - packaged()


@pytest.mark.parametrize("patterns", ["*.md\nsetup.py", "*\n!pkg"])
def test_a_package_keeps_the_files_that_describe_it_in_spite_of_dockerignore(project, patterns):
    project({".dockerignore": patterns, "setup.py": "", "NOTES.md": "a"})
    assert packaged() == {*PROJECT, "setup.py"}
    assert copied().isdisjoint({"README.md", "setup.py"})


@pytest.mark.parametrize("patterns", ["*", "*\n!train.py", "pkg", "**/*.py"])
def test_a_dockerignore_that_would_empty_the_package_is_an_error(project, patterns):
    project({".dockerignore": patterns, "train.py": ""})
    with pytest.raises(BadInput, match=r"\.dockerignore excludes the code of the package"):
        packaged()


def test_a_package_of_metadata_alone_is_no_error(write):
    for name, text in {"pyproject.toml": "", ".dockerignore": "NOTES.md", "NOTES.md": "a"}.items():
        write(name, text)
    assert packaged() == {"pyproject.toml"}


def test_what_envbuild_or_a_scheduler_wrote_changes_neither_the_copy_nor_the_package(project):
    project({})
    commit("2020-01-01")
    logs = ["slurm-123.out", "slurm-123_4.err", "pkg/train-4711.out", "job.sbatch.o4711", "nohup.out", "env.sif"]
    outputs = {"job.sbatch": f"#!/bin/bash\n# {JOB_MARK}\n", "pkg/my.job.txt": f"# {JOB_MARK}\n"}
    outputs |= {"bom.json": sbom(locks.CPU), "context/installers.tar": "", "context/scripts/a.py": ""}
    project(dict.fromkeys(logs, "a") | outputs)
    lockfile.write(locks.CPU, Path("other.lock"))
    assert packaged() == copied() == set(PROJECT)


def test_a_tree_may_be_deeper_than_pythons_recursion_limit(project):
    project({".gitignore": "*.log", ".dockerignore": "**/*.tmp"})
    directories = ["/".join("d" * depth) for depth in range(1, 1101)]
    for directory in directories:
        os.mkdir(directory)  # noqa: PTH102
    deep = Path(directories[-1], "deep.py")
    deep.touch()
    try:
        assert packaged() == copied() == {*PROJECT, str(deep)}
        assert deep in walk(Path()).sources
    finally:  # pytest's own cleanup is recursive
        deep.unlink()
        os.removedirs(deep.parent)


def test_a_repository_inside_the_project_keeps_what_it_committed(project):
    project({".gitignore": "*.c", "ops/setup.py": "", "ops/kernel.c": ""})
    with chdir("ops"):
        commit("2020-01-01")
    assert "ops/kernel.c" in copied() & packaged()


def test_what_is_left_out_is_shown_briefly_by_reason(project):
    project({".gitignore": "*.log", "prod.env": "a", **{f"logs/{number}.log": "" for number in range(30)}})
    project({f"{name}/__pycache__/a.pyc": "" for name in "abc"})
    assert list(left_out_lines("Not copied", select(listing(), [Path()]).left_out)) == [
        "Not copied, since they look like secrets: prod.env",
        "Not copied, since git ignores them: 30 in logs/",
        "Not copied, since they belong to tools: .git, .gitignore, __pycache__ (3)",
    ]


NAMES = ["a.py", "b.py", "a.txt", "kubeconfig", "token.txt", "a.key", ".hidden", "slurm-1.out", "a.csv"]
DIRECTORIES = ["", "pkg/", "pkg/data/", "pkg/secrets/", "scratch/", ".config/", "data/"]
PATHS = st.sets(st.sampled_from([directory + name for directory in DIRECTORIES for name in NAMES]), max_size=12)
PATTERNS = st.lists(st.sampled_from(["scratch", "b.py", "*.txt", "**/a.py", "pkg/data", "!pkg/data/a.txt"]), max_size=3)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(committed=PATHS, uncommitted=PATHS, gitignore=PATTERNS, dockerignore=PATTERNS)
def test_the_three_selections_agree_and_account_for_every_file(committed, uncommitted, gitignore, dockerignore):
    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)

    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        write(PROJECT | dict.fromkeys(committed, "a"))
        git("init")
        git("add", "--all")
        write(dict.fromkeys(uncommitted, "a"))
        write({".gitignore": "\n".join(gitignore), ".dockerignore": "\n".join(dockerignore)})
        copy, build, tree = select(listing(), [Path()]), select_package(listing(), ".", shipped=True), walk(Path())

    assert build.sizes.keys() <= copy.sizes.keys()
    for name in map(PurePosixPath, committed | uncommitted):
        in_copy, in_build = (
            [one.left_out[step] for step in (name, *name.parents) if step in one.left_out] for one in (copy, build)
        )
        assert (name in copy.sizes, name in build.sizes) == (not in_copy, not in_build)
        assert in_build in (in_copy, ["data"])
        if name.suffix == ".py" and in_copy in ([], ["ignored"]):
            assert (Path(name) in tree.sources) == (not in_copy)
