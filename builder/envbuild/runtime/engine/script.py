"""Running a build step's script in a container, stopping it if it hangs, and explaining why it failed."""

import re
from contextlib import suppress

from docker.errors import DockerException

from envbuild.errors import DiskFull, EnvbuildError
from envbuild.runtime.engine.client import failure
from envbuild.runtime.engine.container import Container
from envbuild.runtime.engine.step_log import StepLog

_SECONDS_BETWEEN_POLLS = 60.0
_MAX_IDLE_POLLS = 30
_BUSY_TICKS = 30  # hundredths of a CPU second between two polls; a program that waits for a lock uses fewer
_KILLED = 128 + 9
_WIDEST_SHOWN = 400
_LITTLE_DISK = 500_000_000  # a program that fills the disk may remove what it wrote


def run_script(container: Container, script: str, log: StepLog, activity: str) -> None:
    """Run a script until it ends or hangs, and raise an error if it fails. `activity` completes "while ..."."""
    # Some engines start commands with another umask. Merging the two streams lets lines keep their order.
    status = container.execute(
        f"exec 2>&1; umask 022 && {script}",
        b"",
        stdout=log.write,
        stderr=log.write,
        deadline=_SECONDS_BETWEEN_POLLS,
        renew=_HangDetector(container, log).may_continue,
    )
    log.flush()
    if status == 0:
        return
    ending = f"ended with status {status}"
    advice = "`envbuild render` writes the same steps as a Dockerfile that you can edit and build."
    if status is None:
        minutes = _MAX_IDLE_POLLS * _SECONDS_BETWEEN_POLLS / 60
        ending = f"was stopped after {minutes:.0f} minutes with neither output nor use of the CPU"
    elif (was_killed := _was_killed_for_memory(container)) or log.lacked_memory or status == _KILLED:
        ending = "was killed for lack of memory" if was_killed else f"{ending}, most likely for lack of memory"
        advice = "`--build-env MAX_JOBS=1` compiles one file at a time to save memory. Or give the engine more memory."
    lines = log.excerpt()
    shown = [line if len(line) <= _WIDEST_SHOWN else f"{line[:_WIDEST_SHOWN]} ..." for line in lines]
    message = "\n".join(
        [f"its script {ending}.", *(f"  | {line}" for line in shown), f"The whole log is in {log.keep()}"]
    )
    if _is_short_of_disk(container):  # not every program says so: micromamba prints "Write failed" or nothing
        raise DiskFull(
            f"The engine's disk is almost full, and while {activity} {message}\n"
            "Free some space (`docker system df` shows what uses it) and run the command again."
        )
    raise failure(activity, f"{message}\n{advice}", log="\n".join(lines))


class _HangDetector:
    """Tells a hung script from a slow one by its CPU use, since nvcc may compile silently for an hour.

    It counts polls rather than time, so that a laptop's sleep is not mistaken for a hang.
    """

    def __init__(self, container: Container, log: StepLog) -> None:
        self._container, self._log = container, log
        self._size = self._ticks = self._idle = 0

    def may_continue(self) -> bool:
        size, ticks = self._log.size, _cpu_ticks(self._container)
        is_idle = size == self._size and ticks is not None and abs(ticks - self._ticks) < _BUSY_TICKS
        self._size, self._ticks = size, ticks or 0
        self._idle = self._idle + 1 if is_idle else 0
        return self._idle < _MAX_IDLE_POLLS


def _cpu_ticks(container: Container) -> int | None:
    """Return the CPU time of a container's processes, read from /proc since a rootless engine may not report it."""
    times = re.findall(r"\) \S(?: -?\d+){10} (\d+) (\d+) (\d+) (\d+) ", _read(container, "/proc/[0-9]*/stat"))
    return sum(int(ticks) for process in times for ticks in process) if times else None


def _was_killed_for_memory(container: Container) -> bool:
    """Return whether the kernel's out-of-memory killer has acted in a container, under cgroup version 2 or 1."""
    events = _read(container, "/sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control")
    return bool(re.search(r"^oom_kill [1-9]", events, re.MULTILINE))


def _is_short_of_disk(container: Container) -> bool:
    free = re.fullmatch(r"(\d+) (\d+)\n", _output(container, "stat --file-system --format '%a %S' /tmp"))
    return bool(free and int(free[1]) * int(free[2]) < _LITTLE_DISK)


def _read(container: Container, paths: str) -> str:
    """Return the text of these files in a container, skipping any that cannot be read."""
    return _output(container, f"cat {paths}")


def _output(container: Container, command: str) -> str:
    """Return a command's output, or an empty string if a container that is short of memory cannot start it."""
    content = bytearray()
    with suppress(EnvbuildError, DockerException, OSError):
        container.execute(command, b"", stdout=content.extend, stderr=lambda errors: None, deadline=60)
    return content.decode(errors="replace")
