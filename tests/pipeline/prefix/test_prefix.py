"""`make --prefix`: the directory, what runs on the host, and one real installation."""

import io
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
from locks import CPU, EXTRAS, GPU, ON_BASE, file
from planning import matrix
from stages import locked

from envbuild.errors import BadInput
from envbuild.image.render.prefix import installation
from envbuild.model import lockfile
from envbuild.model.image_spec import BuildStep
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.prefix import host
from envbuild.pipeline.prefix.directory import check_directory, installed_lock, replacing
from envbuild.pipeline.prefix.install import make_prefix
from envbuild.pipeline.prefix.layers import extract
from envbuild.services import Services

pytestmark = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs x86-64 Linux")


@pytest.fixture
def top():
    with TemporaryDirectory() as directory:  # pytest's own paths can be too long
        yield Path(directory).resolve()


def contents(directory):
    return {str(path.relative_to(directory)): path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def install(directory, text):
    (directory / "python").mkdir()
    (directory / "python/file").write_text(text)
    (directory / "envbuild.lock").write_text(lockfile.dumps(CPU))


def shell(script, name="sh", **options):
    done = subprocess.run([name, "-euc", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("lock", [CPU, GPU, EXTRAS, ON_BASE], ids=["cpu", "gpu", "extras", "on-base"])
def test_no_script_reaches_outside_the_directory(lock):
    plan = installation(lock, PurePosixPath("/tmp/opt/python"))
    steps = [layer for layer in plan.layers if isinstance(layer, BuildStep)]
    assert [step.name for step in steps][:2] == ["python", "framework"]
    for script in (step.script for step in steps):
        assert not re.search(r"\b(dpkg|apt|apt-get|ldconfig)\b", script)
        paths = re.findall(r"(?<![^\s=:>'\"])/\S*", script)
        assert all(re.match(r"/tmp/opt/python/(python|cuda|\.partial)\b", path) for path in paths), script


@pytest.mark.parametrize("name", ["sh", "bash"])
def test_activation_sets_what_the_image_does_and_can_be_undone(top, name):
    for directory in (top / "a", top / "b"):
        (directory / "bin").mkdir(parents=True)
        (directory / "bin/activate").write_text(installation(EXTRAS, PurePosixPath(directory)).files["bin/activate"])
    script = "env >before; . a/bin/activate; . b/bin/activate; env >during; deactivate; env >after"
    shell(script, name, cwd=top, env={"PATH": "/usr/bin:/bin", "XLA_FLAGS": "mine $too", "PYTHONHOME": "/other"})
    before, during, after = (set((top / file).read_text().splitlines()) for file in ("before", "during", "after"))
    assert during - before == {
        f"ENVBUILD_PREFIX={top}/b",
        f"ENVBUILD_PREFIX_LOCK={lockfile.digest(EXTRAS)[:12]}",
        f"PATH={top}/b/python/bin:{top}/b/cuda/bin:/usr/bin:/bin",
        f"LD_LIBRARY_PATH={top}/b/cuda/lib64",
        f"XLA_FLAGS=--xla_gpu_cuda_data_dir={top}/b/cuda",
        'NOTE=a "quoted" $HOME \\',
        "CUDA_CACHE_MAXSIZE=4294967296",
        "PYTHONNOUSERSITE=1",
        "TF_FORCE_GPU_ALLOW_GROWTH=true",
        "PYTHONHOME=",
    }
    assert after == before


def archive(path, *members):
    with tarfile.open(path, "w") as tar:
        for name, target in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = (tarfile.SYMTYPE, target) if target else (tarfile.REGTYPE, "")
            tar.addfile(info, io.BytesIO())
    return path


def test_links_between_cuda_and_python_move_with_them(top):
    real = "opt/python/lib/nvidia/libcublas.so.12"
    members = [(real, None), ("usr/local/cuda/lib64/libcublas.so.12", f"/{real}")]
    extract(archive(top / "a.tar", *members), installation(GPU, PurePosixPath(top / "env")))
    link = top / "env/cuda/lib64/libcublas.so.12"
    assert link.resolve(strict=True) == top / "env/python/lib/nvidia/libcublas.so.12"


def test_an_archive_cannot_write_through_a_link(top):
    members = [("usr/local/cuda/include", "../.."), ("usr/local/cuda/include/stray", None)]
    with pytest.raises(BadInput, match="outside"):
        extract(archive(top / "a.tar", *members), installation(GPU, PurePosixPath(top / "env")))
    assert not (top / "stray").exists()


@pytest.mark.parametrize(
    ("directory", "said"),
    [("theirs", "did not install"), ("theirs/notes", "is a file"), ("a b", "' '"), ("a;b", "';'"), ("x" * 99, "long")],
)
def test_an_unsuitable_directory_is_rejected_untouched(envbuild, top, directory, said):
    (top / "theirs/python").mkdir(parents=True)
    (top / "theirs/notes").write_text("mine")
    (top / "theirs/envbuild.lock").write_text(lockfile.dumps(CPU))
    before = contents(top)
    result = envbuild("make", "tf==1.10", "--prefix", top / directory, "--rebuild", "--json")
    assert (result.returncode, contents(top)) == (2, before)
    assert said in result.json["error"]["message"]


@pytest.mark.parametrize("state", ["absent", "empty", "installed"])
def test_an_interrupted_installation_leaves_all_as_it_was(top, state):
    directory = top / "envs/tf"
    if state != "absent":
        directory.mkdir(parents=True)
    if state == "installed":
        with replacing(directory):
            install(directory, "old")
        (directory / "notes").write_text("mine")
    before = contents(top)
    with pytest.raises(KeyboardInterrupt), replacing(directory):
        install(directory, "new")
        raise KeyboardInterrupt
    assert contents(top) == before


@pytest.mark.parametrize("has_snapshot", [True, False])
def test_another_installation_keeps_what_the_user_added_or_edited(top, has_snapshot):
    def install_with_scripts(text):
        with replacing(top):
            install(top, text)
            (top / "bin").mkdir(exist_ok=True)
            (top / "bin/activate").write_text(text)

    install_with_scripts("old")
    if not has_snapshot:
        (marker := top / ".envbuild-prefix").write_text(json.dumps({"format": 1, "finished_at": str(top)}))
        while (top / "bin/activate").stat().st_ctime_ns <= marker.stat().st_mtime_ns:  # the clock is coarse
            (top / "bin/activate").touch()
    (top / "python/__pycache__").mkdir()
    for name in ("bin/activate", "bin/train", "python/mine.py", "python/__pycache__/mine.pyc"):
        (top / name).write_text("mine")
    with pytest.raises(KeyboardInterrupt), replacing(top):
        raise KeyboardInterrupt
    install_with_scripts("new")
    install_with_scripts("newer")
    texts = {name: data for name, data in contents(top).items() if data in (b"old", b"new", b"newer", b"mine")}
    assert texts == {
        **dict.fromkeys(("bin/activate", "python/file"), b"newer"),
        **dict.fromkeys(("bin/train", "saved-1/bin/activate", "saved-1/python/mine.py"), b"mine"),
    }


@pytest.mark.parametrize(("words", "line"), [(["--with", "."], ""), ([], "-e .")])
def test_a_local_package_is_never_left_out(envbuild, top, nowhere, words, line):
    (top / "pyproject.toml").write_text('[project]\nname = "mine"\nversion = "1"')
    (top / "requirements.txt").write_text(f"onnxruntime\n{line}")
    result = envbuild("make", "-f", "requirements.txt", *words, "--prefix", "env", "--json", cwd=top, env=nowhere)
    assert (result.returncode, (top / "env").exists()) == (2, False)
    assert re.search("mine .*--trust-code.*--without mine", result.json["error"]["message"])


def test_what_a_killed_or_moved_installation_leaves_is_made_again(top):
    with replacing(top / "a"):
        install(top / "a", "half")
        shutil.copytree(top / "a", top / "killed")
    assert installed_lock(top / "a") == CPU
    (top / "a").rename(top / "moved")
    for directory in (top / "killed", top / "moved"):
        (directory / "notes").write_text("mine")
        check_directory(directory)
        assert installed_lock(directory) is None
        with replacing(directory):
            install(directory, "whole")
        assert sorted(contents(directory)) == [".envbuild-prefix", "envbuild.lock", "notes", "python", "python/file"]


def test_a_directory_is_installed_again_from_its_lock_if_this_envbuild_installs_it_differently(top, monkeypatch):
    monkeypatch.setattr("envbuild.pipeline.prefix.install._fetch", lambda *_: None)
    monkeypatch.setattr("envbuild.pipeline.prefix.install.Overlaps", lambda *_: SimpleNamespace(install_order=()))
    monkeypatch.setattr("envbuild.pipeline.prefix.install._install", lambda *_: install(top / "env", "new"))
    monkeypatch.setenv("ENVBUILD_CACHE", str(top / "cache"))
    with replacing(top / "env"):
        install(top / "env", "from an earlier release")

    def source():
        with Services(offline=True) as services:
            return make_prefix(locked(CPU, services), top / "env", MakeSettings(verify=False)).source

    assert [source(), source()] == ["built", "local"]
    monkeypatch.setattr("envbuild.image.render.workspace.ISOLATED", {"A_NEW_SETTING": "1"})
    assert source() == "built"


def test_the_host_is_told_what_it_must_supply(monkeypatch, top):
    monkeypatch.setenv("PATH", str(top))
    base = tuple(file(name, "debian", f"{name}.deb") for name in ("bash", "libgomp1", "libopenblas-dev"))
    (warning,) = host.advice(replace(EXTRAS, layers=EXTRAS.layers | {"base": base}), matrix())
    assert warning.endswith(": libgomp1, libopenblas-dev, g++, make, less.")
    assert host.advice(CPU, matrix()) == []
    assert "company/base:1" in host.advice(ON_BASE, matrix())[0]


def test_a_wheel_for_a_later_glibc_is_rejected():
    wheel = file("torch", "pypi", "torch-1.0-cp310-cp310-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl")
    lock = replace(CPU, layers={"framework": (wheel,)})
    host.check_glibc(lock, 27)
    with pytest.raises(BadInput, match=r"torch 1\.0 needs glibc 2\.27, and this machine has 2\.17"):
        host.check_glibc(lock, 17)


@pytest.mark.network
def test_a_real_installation_trains_with_no_engine(envbuild, top):
    def make(*more):
        return envbuild("make", "tf==1.10", "--prefix", "env", "--json", *more, cwd=top, env=settings)

    # A setting that would break an installation which listened to them.
    (top / "uv.toml").write_text("[pip]\nno-build = true\n")
    settings = {"DOCKER_HOST": f"unix://{top}/none"}
    (top / "train.py").write_text("import pandas")
    result = make("--command", "python train.py")  # which is for images alone
    assert (result.json["source"], result.json["level"], result.json["prefix"]) == ("built", "cpu", f"{top}/env")
    assert {"name": "versions", "status": "passed"}.items() <= result.json["checks"][0].items()
    assert {path.name for path in (top / "env").iterdir()} == {".envbuild-prefix", "bin", "envbuild.lock", "python"}
    assert f"{top}/env/python/lib" in shell(". env/bin/activate; pip --version", cwd=top)

    shutil.rmtree(top / "env/python/lib/python3.6/site-packages/numpy")
    damaged = make("--offline")
    assert (damaged.returncode, damaged.json["source"], damaged.json["level"]) == (5, "local", "failed")
    assert (top / "env/bin/activate").exists()
