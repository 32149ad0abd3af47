"""A Python environment in an image, here, over ssh or on a node, and scripts run in it with a deadline."""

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

_SIGNALS = {4: "an illegal instruction", 6: "an abort", 7: "a bus error", 9: "a kill", 11: "a segmentation fault"}
_EXCEPTION = re.compile(r"^[A-Za-z_][\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
_OLDEST_PYTHON = (3, 6)
# A numpy.py or a json.py in the working directory must not stand in for the real one.
_LEAVE_OUT_CWD = "import sys; sys.path[:] = filter(None, sys.path)"


@dataclass(frozen=True)
class ScriptResult:
    """What came of running a script."""

    facts: dict[str, Any]
    """All that the script returned or yielded, up to where it stopped."""
    error: str | None
    """One line on why it stopped early."""
    log: str
    """Everything else that it printed."""


@dataclass(frozen=True)
class Target:
    """An environment in which commands and scripts can be run."""

    name: str
    host: Host
    """`host.run` also takes `stdin=` and `deadline=`."""
    python: str
    variables: Mapping[str, str] = field(default_factory=dict)
    """What every script gets."""

    def run_script(
        self,
        script: Path,
        arguments: Mapping[str, object] | None = None,
        *,
        variables: Mapping[str, str] | None = None,
        deadline: float = DEADLINE,
    ) -> ScriptResult:
        """Call the script's `main(**arguments)`, which returns or yields dictionaries that JSON can hold.

        The files beside it and the scripts of verification and of every framework travel with it, for relative
        imports. A variable named `+NAME` is appended to NAME.
        """
        job = {
            "script": f"{_package_of(script.parent)}.{script.stem}",
            "sources": _sources(script.parent),
            "arguments": dict(arguments or {}),
            "variables": {**self.variables, **(variables or {})},
            "deadline": deadline + 5,
        }
        launcher = (SCRIPTS / "launch.py").read_text("utf-8")
        program = f"{_LEAVE_OUT_CWD}\n{launcher}\nlaunch(json.loads({json.dumps(job)!r}))\n"
        done = self.host.run(_reading_stdin(self.python), stdin=program.encode(), deadline=deadline)
        facts: dict[str, Any] = {}
        printed = []
        for line in done.stdout.splitlines():
            if line.startswith(launch.MARK) and line.endswith("}"):
                facts |= json.loads(line.removeprefix(launch.MARK))
            elif line:
                printed.append(line)
        error = None if facts.pop(launch.FINISHED, False) else _why_stopped(done.rc, done.stderr, deadline)
        return ScriptResult(facts, error, "\n".join([*printed, done.stderr]))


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
    """A container that lasts as long as the block. Raises GpuNotAttached if the engine cannot honour `gpu`."""
    with running(engine, image, gpu=gpu, directory=directory, owner=owner, kept=kept) as container:
        yield _target(image, ContainerBackend(container), interpreter, f"in {image}")


def open_interpreter(interpreter: str) -> Target:
    """A Python on this machine: its path, its name on PATH, or the directory of its environment."""
    path = os.path.expanduser(interpreter)  # noqa: PTH111  (Path would turn ./python into a name to seek on PATH)
    locations = [f"{path}/{name}" for name in ("bin/python", "Scripts/python.exe", "python.exe")]
    found = next(filter(None, map(shutil.which, [*locations, path])), None)
    if not found:
        raise BadInput(f"{interpreter} is not a Python interpreter. Give the path of one, such as .venv/bin/python.")
    # Links are not followed: a virtual environment's Python is a link out of it.
    python = Path(found).absolute()
    variables = os.environ | {"PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}
    return _target(interpreter, LocalBackend(variables), str(python), "on this machine")


def open_ssh(host: str, interpreter: str | None = None, *, config: Path | None = None) -> Target:
    """A Python on another machine. `host` is `[USER@]HOST[:PORT]`, or a name from the ssh configuration."""
    return _target(host, SshBackend(host, str(config) if config else None), interpreter, f"on {host}")


def open_node(name: str, backend: Backend, interpreter: str | None) -> Target:
    """A Python on a cluster's node. `interpreter` may be the directory of its environment."""
    if interpreter and backend.run(f"test -d {quote_path(interpreter)}", deadline=60).succeeded:
        interpreter = f"{interpreter.rstrip('/')}/bin/python"
    return _target(name, backend, interpreter, "on the node")


def _sources(own_directory: Path) -> dict[str, str]:
    """The text of each script, by a dotted name under which its relative imports mean what they do here."""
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
        ask = b"import sys; print('python %d %d' % sys.version_info[:2])"
        answer = host.run(_reading_stdin(python), stdin=ask, deadline=60).stdout
        if match := re.search(r"python (\d+) (\d+)", answer):
            if (int(match[1]), int(match[2])) >= _OLDEST_PYTHON:
                return Target(name, host, python)
            problem = f"{python} {where} is Python {match[1]}.{match[2]}, and envbuild needs 3.6 or later there"
    raise BadInput(f"{problem}. Name the environment's Python with --interpreter PATH.")


def _reading_stdin(python: str) -> str:
    # With a second command the shell stays, and turns a crash into an exit status. ssh would report it as its own.
    return f"{quote_path(python)} - && exit"


def quote_path(path: str) -> str:
    """A path as one word for the target's shell, in which a leading `~/` still means the home."""
    if re.fullmatch(r'[A-Za-z]:[\\/][^"$`%]*', path):  # for cmd.exe
        return f'"{path}"'
    return "~/" + shlex.quote(path[2:]) if path.startswith("~/") else shlex.quote(path)


def _why_stopped(status: int, stderr: str, deadline: float) -> str:
    if status == 0:
        return "Python ended before the script did"
    if status == TIMED_OUT:
        return f"stopped at the deadline of {deadline:g} s"
    if crash := _SIGNALS.get(-status if status < 0 else status - 128):
        return f"Python was ended by {crash}"
    # The first line of the last exception: frameworks append pages of advice and C++ frames to it.
    raised = _EXCEPTION.findall(stderr) or stderr.strip().splitlines() or [f"exit status {status}"]
    return str(raised[-1]).strip()[:500]
