"""The program in odd surroundings: never a traceback, and never a stranger's control codes."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from envbuild import __version__
from envbuild.errors import NoEngine
from envbuild.runtime.engine import client

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))


def start(prelude, *arguments, **options):
    """Runs the program after a few lines of Python."""
    program = f"{prelude}\nfrom envbuild.cli.entry import main; main()"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, **options)


def test_a_character_that_the_output_cannot_encode(envbuild, tmp_path):
    (log := tmp_path / "bar.log").write_text("██ RuntimeError: CUDA out of memory. Tried to allocate 2 GiB", "utf-8")
    done = envbuild("explain", log, env={"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, "CUDA out of memory" in done.stdout) == (0, True)


def test_an_error_printed_into_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([ENVBUILD, "resolve", "tf==0.1", "--json"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, "Traceback" in done.stderr, "Exception" in done.stderr) == (3, False, False)
    assert "no release" in done.stderr


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_stop_while_it_loads_unwinds(name):
    prelude = f"""
import atexit, os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_DFL)
atexit.register(print, "unwound")
sys.addaudithook(lambda event, args: event == "import" and args[0] == "typer" and os.kill(os.getpid(), signal.{name}))
"""
    done = start(prelude, "resolve", "tf")
    assert (done.returncode, done.stdout, done.stderr) == (128 + signal.SIGINT, "unwound\n", "")


def test_the_entry_point_loads_nothing_before_it_handles_ctrl_c():
    script = "import sys; old = set(sys.modules); import envbuild.cli.entry; print(*sorted(set(sys.modules) - old))"
    root = Path(__file__).parents[2] / "builder"
    done = subprocess.run([sys.executable, "-S", "-c", script], cwd=root, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["envbuild", "envbuild.cli", "envbuild.cli.entry"]


def test_ctrl_c_while_a_class_is_created_prints_no_traceback():
    prelude = """
import functools
def interrupt(*_): raise KeyboardInterrupt
functools.cached_property.__set_name__ = interrupt
"""
    done = start(prelude, "resolve", "tf")
    assert (done.returncode, done.stderr) == (130, "")


def test_a_user_with_no_home_is_told_where_to_put_the_store():
    prelude = """
import errno, os, pathlib, pwd
def nobody(_): raise KeyError
def refuse(path, *_, **__): raise PermissionError(errno.EACCES, "Permission denied", str(path))
pwd.getpwuid, pathlib.Path.mkdir = nobody, refuse
"""
    variables = {name: value for name, value in os.environ.items() if name not in ("HOME", "ENVBUILD_CACHE")}
    done = start(prelude, "prune", "--only", "store", "--yes", env=variables)
    assert (done.returncode, "ENVBUILD_CACHE" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


@pytest.mark.parametrize("key", ["apt", "with", "card", "frameworks", "base"])
def test_control_codes_in_a_project_file_do_not_reach_the_terminal(envbuild, tmp_path, key):
    value = '"git\\e]0;owned\\a"'
    lines = {"frameworks": "[jax]", key: value if key in ("card", "base") else f"[{value}]"}
    (tmp_path / "envbuild.yaml").write_text("format: 1\n" + "".join(f"{k}: {v}\n" for k, v in lines.items()))
    done = envbuild("resolve", cwd=tmp_path)
    assert done.returncode == 2
    assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


def test_an_engine_that_accepts_and_never_answers_is_given_up_on(monkeypatch, tmp_path):
    monkeypatch.setattr(client, "_CONNECT_TIMEOUT", 0.1)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/s")
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(tmp_path / "s"))
        silent.listen()
        with pytest.raises(NoEngine, match="accepts connections, but did not answer"):
            client.connect()


@pytest.mark.parametrize(
    ("program", "path"),
    [([ENVBUILD], "."), ([ENVBUILD], "src:"), ([ENVBUILD], "{}"), ([sys.executable, "-m", "envbuild"], "")],
    ids=["script", "relative entries", "absolute entry", "module"],
)
def test_the_modules_of_a_repository_do_not_run_on_the_host(tmp_path, program, path):
    (tmp_path / "src").mkdir()
    for name in ("yaml", "typer", "builder", "signal", "src/msgspec"):
        (tmp_path / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'a').write(__name__)")
    env = os.environ | {"PYTHONPATH": path.replace(":", os.pathsep).format(tmp_path), "ENVBUILD_CACHE": str(tmp_path)}
    env.pop("COVERAGE_PROCESS_CONFIG", None)  # coverage would import its own modules before envbuild starts
    result = subprocess.run([*program, "resolve", "jax"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert not (tmp_path / "ran").exists()
    assert (result.returncode, "jax" in result.stdout) == (0, True), result.stderr


def test_it_starts_in_the_directory_where_its_dependencies_are_installed():
    directory, env = Path(pytest.__file__).parents[1], os.environ | {"PYTHONPATH": "."}
    result = subprocess.run([ENVBUILD, "--version"], cwd=directory, env=env, capture_output=True, text=True)
    assert result.stdout == f"envbuild {__version__}\n", result.stderr


@pytest.mark.parametrize("verbose", [[], ["--verbose"]])
def test_verbose_shows_the_command_that_failed(envbuild, tmp_path, verbose):
    (tmp_path / "train.py").write_text("import jax")
    result = envbuild("init", "--offline", "--json", *verbose, cwd=tmp_path, env={"GIT_DIR": tmp_path / "missing"})
    assert result.json["project"]
    for text in ("debug: Running git ", "debug: Exit status 128: git ", "debug:   fatal: not a git repository"):
        assert (text in result.stderr) == bool(verbose)
