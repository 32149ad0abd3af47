"""What reaches the archives that an image is built from, and what stops them from being shipped."""

import tarfile
from pathlib import Path

import locks
import pytest
from planning import matrix, typed
from repositories import commit, git

from builder import credentials
from builder.errors import BadInput
from builder.events import Reporter
from builder.model import lockfile
from builder.model.machine import Machine
from builder.project import load
from builder.project.code import with_code
from builder.project.packing import with_payload
from builder.services import Services
from builder.store.files import Store

TOKEN = "hf_" + "hunter" * 6


class Project(Reporter):
    """A project that is also a package."""

    def __init__(self, write, store):
        self.write, self.store, self.notes = write, store, []
        write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'")
        write("app/__init__.py", "")

    def note(self, text):
        self.notes.append(text)

    def pack(self, keys="", options="", *, live=False):
        self.write("envbuild.yaml", f"frameworks: [torch==2.4.1]\nwith: [.]\n{keys}")
        services = Services(offline=True)
        services.matrix, services.machine = matrix(), Machine()
        goal = load(typed(options), services, ships=not live)
        if goal.payload and not live:
            return with_payload(goal, self.store, self)
        return with_code(goal, self.store, self, live=live)

    def modes(self, archive):
        with tarfile.open(self.store.path(archive.sha256)) as tar:
            return {member.name.partition("/")[2]: member.mode for member in tar if member.isfile()}


@pytest.fixture
def project(write, tmp_path_factory):
    return Project(write, Store(tmp_path_factory.mktemp("store")))


@pytest.mark.parametrize("keys", ["", "copy: [.]", "copy: [app/hub.py]"])
def test_a_credential_stops_shipping_but_not_run_and_can_be_allowed(project, keys):
    project.write("app/hub.py", f"import os\nlogin('{TOKEN}')")
    with pytest.raises(BadInput, match=r"(?s)\n  app/hub\.py:2: a Hugging Face token\n.*allow-secret") as error:
        project.pack(keys)
    assert "hunter" not in error.value.message
    assert "app/hub.py" in project.modes(project.pack(keys, live=True).code["app"])
    for allowed in (project.pack(f"{keys}\nallow-secret: [app/hub.py]"), project.pack(keys, "--allow-secret app")):
        assert "app/hub.py" in project.modes(allowed.code["app"])
        assert bool(allowed.payload) == bool(keys)


def test_a_file_that_a_package_takes_through_a_link_is_scanned(project):
    project.write("ops/setup.py", "")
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
    assert "swordfish" in repr(project.pack(keys, live=True).payload)
    assert "swordfish" in repr(project.pack(keys, f"--allow-secret {name}").packed)


def test_ordinary_variables_pass(project):
    goal = project.pack("env: {MAX_TOKEN_LEN: 512, PAD_TOKEN: pad, SORT_KEY: loss}\nbuild-env: [MAX_TOKEN_LEN=512]")
    assert goal.packed.variables == {"MAX_TOKEN_LEN": "512", "PAD_TOKEN": "pad", "SORT_KEY": "loss"}


def test_allowing_a_secret_leaves_the_lock_current(project):
    assert project.pack("allow-secret: [a]").fingerprint == project.pack().fingerprint


def test_a_secret_can_be_allowed_beside_a_lock_that_is_given_alone(project):
    lockfile.write(locks.CPU, Path("other.lock"))
    project.write("app/hub.py", TOKEN)
    goal = load(typed("--copy app --allow-secret app/hub.py"), Services(offline=True), lock_file=Path("other.lock"))
    assert "app/hub.py" in with_payload(goal, project.store, project).packed.files


def test_a_clean_file_is_scanned_again_only_once_it_changes(project, monkeypatch):
    project.write("app/words.txt", "a\n" * 10**6)
    project.pack()
    scanned, scan_file = [], credentials.scan_file
    monkeypatch.setattr(credentials, "scan_file", lambda file, name: scanned.append(name) or scan_file(file, name))
    project.write("app/__init__.py", "edited = True")
    project.pack()
    assert scanned == ["app/__init__.py"]
    project.write("app/words.txt", "a\n" * 10**6 + TOKEN)
    with pytest.raises(BadInput, match=r"words\.txt:1000001"):
        project.pack()


def test_what_is_left_out_is_in_no_archive_and_is_shown_once(project):
    for name, text in {"app/kubeconfig": "a", "app/private.txt": "a", ".dockerignore": "**/private.txt"}.items():
        project.write(name, text)
    goal = project.pack("copy: [.]")
    assert project.modes(goal.code["app"]) == project.modes(goal.packed.layer)
    assert project.modes(goal.code["app"]).keys() == {"app/__init__.py", "pyproject.toml"}
    project.pack()
    assert [note for note in project.notes if "app/kubeconfig" in note or "private.txt" in note] == [
        "Not copied, since they look like secrets: app/kubeconfig",
        "Not copied, since .dockerignore names them: app/private.txt",
        "Not in the package app, since they look like secrets: app/kubeconfig",
        "Not in the package app, since .dockerignore names them: app/private.txt",
    ]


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
    goal = project.pack("copy: [.]")
    assert project.modes(goal.packed.layer) == project.modes(goal.code["app"]) == expected
