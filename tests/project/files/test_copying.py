"""The files that `copy` selects, and the source and revision that the image records."""

import os
import subprocess
from pathlib import Path

import locks
import pytest
from repositories import commit, git, listing

from envbuild.errors import BadInput
from envbuild.export.files import Kind, usual_path, write_export
from envbuild.project.files import copying
from envbuild.project.files.copying import select
from envbuild.project.files.origin import revision_of, source_of

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "A" * 70


def taken(*paths):
    return [str(name) for name in select(listing(), [*map(Path, paths or ".")]).sizes]


def test_secrets_are_taken_only_when_they_are_named(write):
    secrets = {".env": "A=b", "conf/id_rsa": "", "deploy": KEY, "lab-4711.json": repr(KEY), "secrets/db.txt": ""}
    harmless = {".project-root": "", "data/labels.csv": "", "secrets.py": "HEAD = '-----BEGIN PRIVATE KEY-----'"}
    made = dict.fromkeys([".git/config", "env/pyvenv.cfg", "a/__pycache__/b", "envbuild.lock", "env.sif"], "x")
    for name, text in (secrets | harmless | made | {".netrc": "x", ".editorconfig": "x", "nohup.out": ""}).items():
        write(name, text)
    assert taken() == sorted(harmless)
    assert {str(name): why for name, why in select(listing(), [Path()]).left_out.items()} == {
        **dict.fromkeys([".env", "conf/id_rsa", "deploy", "lab-4711.json", "secrets"], "secret"),
        **dict.fromkeys([".git", "env", "a/__pycache__", "envbuild.lock", "env.sif", "nohup.out"], "generated"),
        ".netrc": "secret",
        ".editorconfig": "hidden",
    }
    asked = select(listing(), [Path(), Path(".env")])
    assert [str(name) for name in asked.named_secrets] == [".env"]
    assert set(asked.named_secrets) <= asked.sizes.keys() - asked.left_out.keys()


def test_logins_and_second_copies_of_secrets_are_left_out(write):
    logins = ["kubeconfig", "_netrc", "rclone.conf", "me_accessKeys.csv", "env.local"]
    for name in (*logins, "credentials (1).json", "prod.env.bak", "secrets.yaml~", "env.py", "notes (1).txt"):
        write(name, "x")
    Path("deploy").write_text(KEY, encoding="utf-16")
    assert taken() == ["env.py", "notes (1).txt"]


@pytest.mark.parametrize("kind", [Kind.COMPOSE, Kind.APPTAINER, Kind.DEVCONTAINER])
def test_what_export_wrote_is_left_out(write, kind):
    write("docker/compose.yaml", "services: {}")
    environment = locks.CPU.environment
    path = usual_path(kind, environment)
    assert write_export(kind, environment, path, directory=Path(), image="a", made_by="b", env={}, force=False)
    assert taken() == ["docker/compose.yaml"]


def test_both_ignore_files_count_unless_a_path_is_named(write):
    write(".gitignore", "weights/\n*.pth")
    write(".dockerignore", "docs\n!docs/api.md")
    for name in ("train.py", "weights/a.pth", "weights/api.key", "src/b.pth", "docs/api.md", "docs/b.md"):
        write(name, "")
    assert taken() == ["docs/api.md", "train.py"]
    assert taken("docs") == ["docs/api.md"]
    assert taken("weights", "src/b.pth") == ["src/b.pth", "weights/a.pth"]
    with pytest.raises(BadInput, match="finds nothing in"):
        taken("src")


@pytest.mark.parametrize(
    ("gitignore", "dockerignore", "expected"),
    [
        ("data/", "data/patients.csv", ["data/labels.csv"]),
        ("patients.csv", "data", ["data/labels.csv"]),
        ("data/", "data\n!data/labels.csv", ["data/labels.csv"]),
        ("data/", "data", ["data/labels.csv", "data/patients.csv"]),
    ],
)
def test_naming_a_directory_lifts_only_the_ignore_file_that_excludes_it(write, gitignore, dockerignore, expected):
    files = {".gitignore": gitignore, ".dockerignore": dockerignore, "data/labels.csv": "", "data/patients.csv": ""}
    for name, text in files.items():
        write(name, text)
    assert taken("data") == expected
    commit("2020-01-01")
    assert taken("data") == expected


def test_nothing_is_read_from_outside_the_project(write, tmp_path, monkeypatch):
    write("private/notes.txt", "")
    write("project/a.py", "")
    monkeypatch.chdir("project")
    Path("inside").symlink_to("a.py")
    Path("outside").symlink_to("../private")
    os.mkfifo("pipe")
    assert taken() == ["a.py", "inside"]
    assert taken("outside") == ["outside"]  # the link itself, for a directory that is mounted there
    for path in ("..", "outside/notes.txt", tmp_path / "private"):
        with pytest.raises(BadInput, match="which is outside"):
            taken(path)
    with pytest.raises(BadInput, match="no such file"):
        taken("*.py")


def test_a_surprising_size_is_rejected_with_the_largest_files(write, monkeypatch):
    monkeypatch.setattr(copying, "MAX_BYTES", 100)
    write("a.py", "x")
    write("runs/last.ckpt", "x" * 200)
    with pytest.raises(BadInput, match=r"are:\n.* runs/last\.ckpt\n.* a\.py\n"):
        taken()
    assert taken(".", "runs/last.ckpt") == ["a.py", "runs/last.ckpt"]
    monkeypatch.setattr(copying, "MAX_FILES", 1)
    with pytest.raises(BadInput, match="over 1 files"):
        taken()


def test_the_revision_says_whether_the_files_are_those_of_the_commit(write):
    def revision():
        return revision_of(Path(), select(listing(), [Path("src")]).sizes)

    for name in ("src/a.py", "src/b.py", "README.md"):
        write(name, "a\n")
    assert revision() is None
    commit("2020-01-01")
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    write("README.md", "not copied")
    write("src/a.py", b"a\r\n")
    assert revision() == head
    write("src/a.py", "edited")
    assert revision() == f"{head}-dirty"
    git("add", "src")
    assert revision() == f"{head}-dirty"
    git("reset", "--hard")
    Path("src/b.py").unlink()
    assert revision() == f"{head}-dirty"


@pytest.mark.parametrize(
    ("remote", "source"),
    [
        ("https://me:hunter2@git.example:8443/lab/app.git", "https://git.example:8443/lab/app"),
        ("https://hunter2@git.example/lab/app?token=hunter2", "https://git.example/lab/app"),
        ("git@git.example:lab/app.git", "https://git.example/lab/app"),
        ("ssh://git@git.example:2222/lab/app.git", "https://git.example/lab/app"),
        ("/home/me/app", None),
        ("file:///home/me/app", None),
        ("C:/Users/me/app", None),
    ],
)
def test_the_source_has_no_login_and_no_local_path(write, remote, source):
    git("init")
    git("remote", "add", "origin", remote)
    assert source_of(Path()) == source
