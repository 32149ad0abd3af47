"""No command loses a user's file."""

import errno
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from locks import CPU, GPU

from envbuild.ci import locking
from envbuild.errors import BadInput
from envbuild.model import lockfile
from envbuild.services import Services
from envbuild.util.files import replace_file, write_files
from envbuild.util.reporter import SILENT

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@given(before=st.dictionaries(st.sampled_from("abc"), st.binary()), failing=st.integers(0, 2))
def test_files_are_written_all_or_none_whichever_write_fails(tmp_path_factory, before, failing):
    directory, calls = tmp_path_factory.mktemp("files"), iter(range(3))
    for name, data in before.items():
        (directory / name).write_bytes(data)

    def fsync(_):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="No space") as caught:
        patch.setattr(os, "fsync", fsync)
        write_files({directory / name: "the new text" for name in "abc"}, force=True)
    assert contents(directory) == before
    assert caught.value.filename == str(directory / "abc"[failing])


@posix
@pytest.mark.parametrize("existed", [True, False])
def test_an_sbom_that_does_not_fit_on_the_disk_changes_nothing(envbuild, tmp_path, existed):
    import resource

    lockfile.write(CPU, tmp_path / "a.lock")
    if existed:
        (tmp_path / "sbom.json").write_text("the earlier one")
    before = contents(tmp_path)
    result = envbuild(
        *("sbom", "--lock", "a.lock", "-o", "sbom.json"),
        cwd=tmp_path,
        env={"PYTHONDONTWRITEBYTECODE": 1, "COVERAGE_PROCESS_CONFIG": ""},  # neither could write its files
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
    )
    assert result.returncode and "sbom.json" in result.stderr
    assert contents(tmp_path) == before


@posix
def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o750)
    (link := tmp_path / "link").symlink_to("real")
    replace_file(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o750)


@posix
def test_redirected_standard_output_is_written_in_place(tmp_path):
    (log := tmp_path / "log").write_text("first ")
    script = "import pathlib, envbuild.util.files as f; f.replace_file(pathlib.Path('/dev/stdout'), b'second')"
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert log.read_text() == "first second"


@posix
@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize(
    ("link", "written"),
    [
        (".devcontainer", ".devcontainer/Dockerfile"),
        (".github", ".github/actions/envbuild/action.yml"),
        ("images/torch", "images/torch/envbuild.lock"),
        ("envbuild.lock", "envbuild.lock"),
    ],
)
def test_no_link_in_a_download_makes_a_default_path_lead_out_of_it(tmp_path, is_repository, link, written):
    (project := tmp_path / "project").joinpath(link).parent.mkdir(parents=True)
    if is_repository:
        (project / ".git").mkdir()
    (outside := tmp_path / "outside").mkdir()
    (project / link).symlink_to(outside / "new" if link == written else outside)
    with pytest.raises(BadInput, match="outside the repository"):
        replace_file(project / written, b"planted")
    assert list(outside.iterdir()) == []
    (project / "scratch").symlink_to(outside)
    replace_file(project / "scratch/a.lock", b"asked for")
    assert contents(outside) == {"a.lock": b"asked for"}


@posix
@pytest.mark.parametrize("target", ["../profile", "../absent", ".git/config"])
def test_a_link_in_a_repository_cannot_redirect_a_write(tmp_path, target):
    (tmp_path / "clone/.git").mkdir(parents=True)
    (tmp_path / "profile").write_text("mine")
    (link := tmp_path / "clone/envbuild.lock").symlink_to(target)
    with pytest.raises(BadInput, match="outside the repository"):
        lockfile.write(CPU, link)
    assert (contents(tmp_path), contents(tmp_path / "clone/.git")) == ({"profile": b"mine"}, {})


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("lock jax", "belongs to envbuild.yaml"),
        ("lock -f other.txt", "belongs to envbuild.yaml"),
        ("lock jax -o uv.lock", "not an envbuild lock"),
        ("lock jax -o envbuild.yaml", "not an envbuild lock"),
        ("sbom --lock envbuild.lock -o envbuild.lock", "not a CycloneDX"),
        ("verify image --junit other.txt", "not a JUnit report"),
    ],
)
def test_a_result_does_not_replace_a_projects_file(envbuild, tmp_path, nowhere, words, said):
    (tmp_path / "envbuild.yaml").write_text("frameworks: [tf==1.10]")
    (tmp_path / "other.txt").write_text("jax")
    (tmp_path / "uv.lock").write_text("version = 1")
    lockfile.write(CPU, tmp_path / "envbuild.lock")
    before = contents(tmp_path)
    result = envbuild(*words.split(), "--json", cwd=tmp_path, env=nowhere)
    assert (result.returncode, contents(tmp_path)) == (2, before)
    assert said in result.json["error"]["message"]


def test_ci_lock_backs_up_an_edited_dockerfile_and_refuses_a_foreign_one(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path / "cache"))
    dockerfile = tmp_path / "image/Dockerfile"
    with Services(SILENT) as services:
        locking._write(CPU, dockerfile.parent, services)
        dockerfile.write_bytes(edited := dockerfile.read_bytes() + b"RUN mine")
        locking._write(GPU, dockerfile.parent, services)
        assert edited in contents(services.cache.root / "files").values()
        dockerfile.write_text("FROM mine")
        with pytest.raises(BadInput, match="not a Dockerfile that envbuild rendered"):
            locking._write(CPU, dockerfile.parent, services)
    assert (dockerfile.read_text(), lockfile.read(dockerfile.with_name("envbuild.lock"))) == ("FROM mine", GPU)
