"""What reaches the archives that an image is built from, and what stops them from being shipped."""

import gzip
import json
import subprocess
import tarfile
import zipfile
from contextlib import nullcontext
from pathlib import Path

import locks
import pytest
from planning import matrix, typed
from repositories import commit, git
from stages import resolved

from envbuild.cache.content import Cache
from envbuild.cli.failure import print_error
from envbuild.errors import BadInput
from envbuild.model import lockfile
from envbuild.model.machine import Machine
from envbuild.pipeline.packing import credentials as scanning
from envbuild.pipeline.packing import pack
from envbuild.pipeline.packing.editable import earlier_archives
from envbuild.pipeline.packing.local_packages import local_sources
from envbuild.services import Services
from envbuild.util.reporter import Reporter

TOKEN = "hf_" + "hunter" * 6


class Project(Reporter):
    """A project that is also a package."""

    def __init__(self, write, cache):
        self.write, self.cache, self.notes = write, cache, []
        write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'")
        write("app/__init__.py", "")

    def note(self, text):
        self.notes.append(text)

    def pack(self, keys="", options="", *, editable=False):
        self.write("envbuild.yaml", f"frameworks: [torch==2.4.1]\nwith: [.]\n{keys}")
        services = Services(offline=True, cache=self.cache.root.parent)
        services.matrix, services.machine = matrix(), Machine()
        self.resolution = resolved(typed(options), services, ships=not editable)
        return pack(self.resolution.without_application() if editable else self.resolution, self, editable=editable)

    def modes(self, archive):
        with tarfile.open(self.cache.path(archive.sha256)) as tar:
            return {member.name.partition("/")[2]: member.mode for member in tar if member.isfile()}


@pytest.fixture
def project(write, tmp_path_factory):
    return Project(write, Cache(tmp_path_factory.mktemp("store")))


@pytest.mark.parametrize("keys", ["", "copy: [.]", "copy: [app/hub.py]"])
def test_a_credential_stops_shipping_but_not_run_and_can_be_allowed(project, keys):
    project.write("app/hub.py", f"import os\nlogin('{TOKEN}')")
    with pytest.raises(BadInput, match=r"(?s)\n  app/hub\.py:2: a Hugging Face token\n.*allow-secret") as error:
        project.pack(keys)
    assert "hunter" not in error.value.message
    assert "app/hub.py" in project.modes(project.pack(keys, editable=True).packages["app"])
    for allowed in (project.pack(f"{keys}\nallow-secret: [app/hub.py]"), project.pack(keys, "--allow-secret app")):
        assert "app/hub.py" in project.modes(allowed.packages["app"])
        assert bool(allowed.application) == bool(keys)


SETTINGS = """
[project]
name = 'app'
version = '1'
description = 'Our experiments'
scripts = {train = 'app:main'}
[tool.setuptools.packages.find]
include = ['app*']
exclude = ['experiments']
[tool.ruff]
src = ['scripts', '*.py']
[tool.pytest.ini_options]
testpaths = ['tests']
"""
LEAK = 'PASSWORD = "hunter22"'


@pytest.mark.parametrize("name", ["tests/test_db.py", "env.sh", "experiments/a.py", "scripts/a.sh", "train.py"])
def test_a_credential_that_cannot_reach_the_wheel_is_left_out_unless_it_is_copied(project, name):
    for file, text in {"pyproject.toml": SETTINGS, "tests/__init__.py": "", name: LEAK}.items():
        project.write(file, text)
    for keys in ("", "copy: [app]"):
        project.notes.clear()
        archives = project.pack(keys)
        assert project.modes(archives.packages["app"]).keys() == {
            "app/__init__.py",
            "pyproject.toml",
            "tests/__init__.py",
        }
        assert f"Not in the package app, since they look like secrets: {name}" in project.notes
    assert project.pack(editable=True).packages == archives.packages
    assert name in project.modes(project.pack(f"allow-secret: [{name}]").packages["app"])
    with pytest.raises(BadInput, match=f"{name}:1"):
        project.pack("copy: [.]")


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("app/conf/db.yaml", {}),
        ("src/single.py", {}),
        ("kernel.cu", {}),
        ("LICENSE", {}),
        ("single.py", {"setup.py": "setup(py_modules=['single'])"}),
        ("single.py", {"setup.py": "setup(py_modules=[name[:-3] for name in glob('*.py')])"}),
        ("bin/train", {"setup.py": "setup(scripts=['bin/train'])"}),
        ("tools/version.py", {"setup.py": "from tools.version import number"}),
        ("lab/models/a.py", {"setup.cfg": "[options]\npackages =\n  lab.models"}),
        ("lab/models/a.py", {"setup.py": "setup(packages=find_namespace_packages())"}),
        ("docs/intro.md", {"setup.cfg": "[metadata]\nlong_description = file: docs/intro.md"}),
        ("single.py", {"app/__init__.py": None}),
        ("shared/db.py", {"app/db.py": Path("../shared/db.py")}),
    ],
)
def test_a_credential_that_can_reach_the_wheel_stops_the_build(project, name, files):
    project.write(name, LEAK)
    for file, content in files.items():
        if isinstance(content, str):
            project.write(file, content)
        else:
            Path(file).symlink_to(content) if content else Path(file).unlink()
    with pytest.raises(BadInput, match=f"{name}:1"):
        project.pack()


@pytest.mark.parametrize(
    ("name", "keys", "can_be_ignored"),
    [
        ("pyproject.toml", "", False),
        ("pyproject.toml", "copy: [.]", False),
        ("requirements.txt", "", False),
        ("notes.txt", "copy: [notes.txt]", False),
        ("notes.txt", "copy: [.]", True),
        ("app/notes.txt", "", True),
    ],
)
def test_dockerignore_is_advised_only_where_it_works(project, name, keys, can_be_ignored):
    project.write("MANIFEST.in", "include requirements.txt")
    with Path(name).open("a") as file:
        file.write("\n# https://me:hunter2@pypi.example/simple")
    with pytest.raises(BadInput, match=r"~/\.netrc") as error:
        project.pack(keys)
    assert (".dockerignore" in error.value.message) == can_be_ignored
    project.write(".dockerignore", name)
    with nullcontext() if can_be_ignored else pytest.raises(BadInput, match=f"{name}:"):
        project.pack(keys)


def test_a_file_that_a_package_takes_through_a_link_is_scanned(project):
    project.write("ops/setup.py", "setup(long_description=open('README').read())")
    project.write("data/notes.txt", TOKEN)
    Path("ops/README").symlink_to("../data/notes.txt")
    with pytest.raises(BadInput, match="ops/README:1"):
        project.pack(options="--with ./ops")


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ("env: {DB_PASS: swordfish}", "DB_PASS"),
        ("env: {MYSQL_PWD: swordfish}", "MYSQL_PWD"),
        ("command: python -c pass --token swordfish", "token"),
        ("command: wget https://me:swordfish@data.example/a", "command"),
    ],
)
def test_a_secret_setting_stops_shipping_but_not_run_and_can_be_allowed(project, keys, name):
    with pytest.raises(BadInput, match=f"--allow-secret {name}") as error:
        project.pack(keys)
    assert "swordfish" not in error.value.message
    project.pack(keys, editable=True)
    assert "swordfish" in repr(project.resolution.project.application)
    assert "swordfish" in repr(project.pack(keys, f"--allow-secret {name}").application)


def test_ordinary_variables_pass(project):
    archives = project.pack("env: {MAX_TOKEN_LEN: 512, PAD_TOKEN: pad, SORT_KEY: loss}\nbuild-env: [MAX_TOKEN_LEN=512]")
    assert archives.application.variables == {"MAX_TOKEN_LEN": "512", "PAD_TOKEN": "pad", "SORT_KEY": "loss"}


def test_allowing_a_secret_leaves_the_lock_current(project):
    project.pack("allow-secret: [a]")
    inputs = project.resolution.inputs
    project.pack()
    assert project.resolution.inputs == inputs


def test_a_secret_can_be_allowed_beside_a_lock_that_is_given_alone(project):
    lockfile.write(locks.CPU, Path("other.lock"))
    project.write("app/hub.py", TOKEN)
    resolution = resolved(
        typed("--copy app --allow-secret app/hub.py"), Services(offline=True), lock_file=Path("other.lock")
    )
    assert "app/hub.py" in pack(resolution, project).application.files


def test_the_refusal_names_every_file_and_its_json_has_every_finding(project, capsys):
    for number in range(15):
        project.write(f"app/m{number}.py", f"login('{TOKEN}')\n" * 5)
    with pytest.raises(BadInput) as error:
        project.pack()
    assert all(f"app/m{number}.py:1: " in error.value.message for number in range(15))
    assert "app/m9.py: 2 more" in error.value.message
    print_error(error.value, "make", as_json=True)
    findings = json.loads(capsys.readouterr().out)["error"]["findings"]
    assert len(findings) == 75
    assert findings[4] == {"file": "app/m0.py", "member": None, "line": 5, "kind": "a Hugging Face token"}


def test_a_credential_in_an_archive_stops_shipping(project):
    Path("hub.py.gz").write_bytes(gzip.compress(f"login('{TOKEN}')".encode() * 9))
    with zipfile.ZipFile("old.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/hub.py", f"\nlogin('{TOKEN}')")
    with pytest.raises(BadInput, match=r"hub\.py\.gz:1: a Hugging Face token\n  old\.zip/a/hub\.py:2: a Hugging"):
        project.pack("copy: [.]")
    assert "old.zip" in project.pack("copy: [.]\nallow-secret: [old.zip, '*.gz']").application.files


@pytest.mark.parametrize("others", [[], ["assets/a.bin", "assets/v1/b.bin"]])
@pytest.mark.parametrize("named", ["assets/v1/m/m.onnx", "assets/v1/m"])
def test_a_directory_is_not_reported_as_left_out_if_part_of_it_is_copied(project, named, others):
    project.write(".gitignore", "assets/")
    commit("2020-01-01")
    for name in ("assets/v1/m/m.onnx", *others):
        project.write(name, "a")
    packed = project.pack("copy: [.]", f"--copy {named}").application
    assert "assets/v1/m/m.onnx" in packed.files
    assert [name for name, reason in packed.left_out.items() if reason == "ignored"] == others
    assert project.notes[0].startswith("Project files for /work (3 files, ")


def test_a_clean_file_is_scanned_again_only_once_it_changes(project, monkeypatch):
    project.write("app/words.txt", "a\n" * 10**6)
    project.pack()
    scanned, scan_file = [], scanning.scan_file
    monkeypatch.setattr(scanning, "scan_file", lambda file, name: scanned.append(name) or scan_file(file, name))
    project.write("app/__init__.py", "edited = True")
    project.pack()
    assert scanned == ["app/__init__.py"]
    project.write("app/words.txt", "a\n" * 10**6 + TOKEN)
    with pytest.raises(BadInput, match=r"words\.txt:1000001"):
        project.pack()


def test_what_is_left_out_is_in_no_archive_and_is_shown_once(project):
    for name, text in {"app/kubeconfig": "a", "app/private.txt": "a", ".dockerignore": "**/private.txt"}.items():
        project.write(name, text)
    archives = project.pack("copy: [.]")
    assert project.modes(archives.packages["app"]) == project.modes(archives.application.layer)
    assert project.modes(archives.packages["app"]).keys() == {"app/__init__.py", "pyproject.toml"}
    project.pack()
    assert [note for note in project.notes if "app/kubeconfig" in note or "private.txt" in note] == [
        "Not copied, since they look like secrets: app/kubeconfig",
        "Not copied, since .dockerignore names them: app/private.txt",
        "Not in the package app, since they look like secrets: app/kubeconfig",
        "Not in the package app, since .dockerignore names them: app/private.txt",
    ]


@pytest.mark.parametrize("keys", ["", "copy: [.]", "copy: [app]"])
def test_version_control_caches_and_envbuilds_files_are_counted_in_one_line(project, keys):
    for name in (".gitignore", "app/__pycache__/a.pyc", "ops/setup.py", "ops/.ruff_cache/a"):
        project.write(name, "")
    commit("2020-01-01")
    project.write("ops/kernel.so", "")
    archives = project.pack(keys, "--with ./ops")
    assert [note for note in project.notes if not note.startswith("Project files")] == [
        "Not in the package ops, since they belong to tools: kernel.so",
        "Left out 5 files and directories that tools such as git generate. `make --json` names them.",
    ]
    assert archives.left_out["ops"] == {".ruff_cache": "generated", "kernel.so": "generated"}


def test_run_reads_the_checkout_once_for_all_packages(project, monkeypatch):
    for name in (".dockerignore", "ops/setup.py"):
        project.write(name, "")
    commit("2020-01-01")
    archives = project.pack(options="--with ./ops", editable=True)
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **options: commands.append(argv) or run(argv, **options))
    sources = local_sources(project.resolution, editable=True)
    assert list(earlier_archives(project.resolution, sources)) == []
    assert pack(project.resolution, project, editable=True, sources=sources).packages == archives.packages
    assert sum("ls-files" in argv for argv in commands) == 2  # the tracked files, and the ignored ones


@pytest.mark.parametrize("mode_on_disk", [0o644, 0o777])
def test_git_gives_the_modes_where_the_file_system_has_none(project, mode_on_disk):
    project.write("bin/train", "")
    commit("2020-01-01")
    git("config", "core.fileMode", "false")
    git("update-index", "--chmod=+x", "bin/train")
    project.write("bin/new", "#!/bin/sh")
    expected = {"bin/train": 0o755, "bin/new": 0o755, "app/__init__.py": 0o644, "pyproject.toml": 0o644}
    for name in expected:
        Path(name).chmod(mode_on_disk)
    archives = project.pack("copy: [.]")
    assert project.modes(archives.application.layer) == project.modes(archives.packages["app"]) == expected
