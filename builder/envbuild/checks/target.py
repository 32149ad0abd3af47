"""Runs scripts in the environment under test, which may be in an image, on this machine, over ssh or on a cluster."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import docker
from testinfra.host import Host

from envbuild import frameworks
from envbuild.checks.backends import DEADLINE, TIMED_OUT, Backend, ContainerBackend, LocalBackend, SshBackend
from envbuild.checks.scripts import launch
from envbuild.errors import BadInput
from envbuild.frameworks import scripts as shared_scripts
from envbuild.runtime.engine.container import running
from envbuild.runtime.engine.creation import Owner

SCRIPTS = Path(launch.__file__).parent

_SIGNALS = {4: "an illegal instruction", 6: "an abort", 7: "a bus error", 9: "SIGKILL", 11: "a segmentation fault"}
_EXCEPTION = re.compile(r"^[A-Za-z_][\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
_OLDEST_PYTHON = (3, 6)
# A numpy.py or json.py in the working directory must not shadow the real module.
_REMOVE_CWD_FROM_PATH = "import sys; sys.path[:] = filter(None, sys.path)"


@dataclass(frozen=True)
class ScriptResult:
    """The result of running a script in the environment under test."""

    facts: dict[str, Any]
    """All the dictionaries that the script returned or yielded before it stopped, merged into one."""
    error: str | None
    """A one-line explanation of why the script stopped early, or None if it finished."""
    log: str
    """The script's other output, from both standard output and standard error."""


@dataclass(frozen=True)
class Target:
    """A Python environment under test, in which commands and scripts can be run."""

    name: str
    host: Host
    """The testinfra host that runs commands. Its `run` method also accepts `stdin` and `deadline`."""
    python: str
    env: Mapping[str, str] = field(default_factory=dict)
    """The environment variables that are set for every script."""

    def run_script(
        self,
        script: Path,
        arguments: Mapping[str, object] | None = None,
        *,
        env: Mapping[str, str] | None = None,
        deadline: float = DEADLINE,
    ) -> ScriptResult:
        """Call a script's `main(**arguments)` in the target. `main` returns or yields JSON-compatible dictionaries.

        The script is sent along with the files in its directory and all check and framework scripts, so that its
        relative imports work. In `env`, the value of a key `+NAME` is appended to the variable NAME.
        """
        job = {
            "script": f"{_package_of(script.parent)}.{script.stem}",
            "sources": _sources(script.parent),
            "arguments": dict(arguments or {}),
            "env": {**self.env, **(env or {})},
            "deadline": deadline + 5,
        }
        launcher = (SCRIPTS / "launch.py").read_text("utf-8")
        program = f"{_REMOVE_CWD_FROM_PATH}\n{launcher}\nlaunch(json.loads({json.dumps(job)!r}))\n"
        result = self.host.run(_stdin_command(self.python), stdin=program.encode(), deadline=deadline)
        facts: dict[str, Any] = {}
        printed = []
        for line in result.stdout.splitlines():
            if line.startswith(launch.MARK) and line.endswith("}"):
                facts |= json.loads(line.removeprefix(launch.MARK))
            elif line:
                printed.append(line)
        error = None if facts.pop(launch.FINISHED, False) else _why_stopped(result.rc, result.stderr, deadline)
        return ScriptResult(facts, error, "\n".join([*printed, result.stderr]))


@contextmanager
def open_image(
    engine: docker.APIClient,
    image: str,
    *,
    gpu: bool = False,
    interpreter: str | None = None,
    directory: Path | None = None,
    owner: Owner | None = None,
    kept: Mapping[str, str] | None = None,
) -> Iterator[Target]:
    """Start a container from an image for the duration of a `with` block.

    Raises `GpuNotAttached` if `gpu` is true and the container engine cannot provide a GPU.
    """
    with running(engine, image, gpu=gpu, directory=directory, owner=owner, kept=kept) as container:
        yield _target(image, ContainerBackend(container), interpreter, f"in {image}")


def open_interpreter(interpreter: str) -> Target:
    """Return a target for a local Python, given its path, its name on PATH or the directory of its environment."""
    path = os.path.expanduser(interpreter)  # noqa: PTH111  (Path would turn ./python into a name to look up on PATH)
    candidates = [f"{path}/{name}" for name in ("bin/python", "Scripts/python.exe", "python.exe")]
    found = next(filter(None, map(shutil.which, [*candidates, path])), None)
    if not found:
        raise BadInput(f"{interpreter} is not a Python interpreter. Pass a path such as .venv/bin/python.")
    # Symbolic links are not resolved, because a virtual environment's Python links to one outside the environment.
    python = Path(found).absolute()
    env = os.environ | {"PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}
    return _target(interpreter, LocalBackend(env), str(python), "on this machine")


def open_ssh(host: str, interpreter: str | None = None, *, config: Path | None = None) -> Target:
    """Return a target for a Python on another machine. `host` is `[USER@]HOST[:PORT]` or an ssh configuration name."""
    return _target(host, SshBackend(host, str(config) if config else None), interpreter, f"on {host}")


def open_node(name: str, backend: Backend, interpreter: str | None) -> Target:
    """Return a target for a Python on a cluster node. `interpreter` may also be the directory of an environment."""
    if interpreter and backend.run(f"test -d {quote_path(interpreter)}", deadline=60).succeeded:
        interpreter = f"{interpreter.rstrip('/')}/bin/python"
    return _target(name, backend, interpreter, "on the node")


def _sources(own_directory: Path) -> dict[str, str]:
    """Return the source of every script, keyed by a dotted module name that keeps its relative imports valid."""
    packages = {
        f"frameworks.{name}.scripts": directory / "scripts" for name, directory in frameworks.directories().items()
    }
    for directory in (Path(shared_scripts.__file__).parent, SCRIPTS, own_directory):
        packages[_package_of(directory)] = directory
    return {
        f"{package}.{file.stem}": file.read_text("utf-8")
        for package, directory in packages.items()
        for file in directory.glob("*.py")
    }


def _package_of(directory: Path) -> str:
    return f"{directory.parent.name}.scripts" if directory.name == "scripts" else "own"


def _target(name: str, backend: Backend, interpreter: str | None, where: str) -> Target:
    host = Host(backend)
    backend.set_host(host)
    problem = f"{interpreter} does not run as Python {where}" if interpreter else f"There is no Python on PATH {where}"
    candidates = [interpreter] if interpreter else ["python", "python3"]
    for python in candidates:
        program = b"import sys; print('python %d %d' % sys.version_info[:2])"
        output = host.run(_stdin_command(python), stdin=program, deadline=60).stdout
        if match := re.search(r"python (\d+) (\d+)", output):
            if (int(match[1]), int(match[2])) >= _OLDEST_PYTHON:
                return Target(name, host, python)
            problem = f"{python} {where} is Python {match[1]}.{match[2]}, but verification needs 3.6 or later"
    raise BadInput(f"{problem}. Pass the environment's Python with --interpreter PATH.")


def _stdin_command(python: str) -> str:
    # The second command keeps the shell alive to turn a crash into an exit status. Otherwise ssh reports its own error.
    return f"{quote_path(python)} - && exit"


def quote_path(path: str) -> str:
    """Quote a path for the target's shell, so that a leading `~/` still expands to the home directory."""
    if re.fullmatch(r'[A-Za-z]:[\\/][^"$`%]*', path):  # for cmd.exe
        return f'"{path}"'
    return "~/" + shlex.quote(path[2:]) if path.startswith("~/") else shlex.quote(path)


def _why_stopped(status: int, stderr: str, deadline: float) -> str:
    if status == 0:
        return "Python exited before the check script finished"
    if status == TIMED_OUT:
        return f"the check script was stopped at the deadline of {deadline:g} s"
    if crash := _SIGNALS.get(-status if status < 0 else status - 128):
        return f"Python was terminated by {crash}"
    # Use only the first line of the last exception, because frameworks append pages of advice and C++ frames.
    raised = _EXCEPTION.findall(stderr) or stderr.strip().splitlines() or [f"exit status {status}"]
    return str(raised[-1]).strip()[:500]
