"""A job that takes commands, started through the user's own `srun`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from envbuild.errors import BadInput, ClusterError
from envbuild.export.cluster.batch_script import launch_line, resources
from envbuild.export.cluster.channel import ENDED, QUIT, open_channel
from envbuild.export.cluster.gateway import Gateway
from envbuild.export.cluster.job import ClusterJob
from envbuild.export.cluster.waiting import Started, Wait
from envbuild.util.reporter import Reporter

_TIME_LIMIT = "--time=60"
# srun refuses some pairs of these, so the user's takes the place of ours.
_USERS_OWN = {
    "cpus": r"-c|--cpus-per-",
    "memory": r"--mem(=|$|-per-)",
    "gpus": r"-G|--gpus|--gres(=|$)",
    "time": r"-t|--time(=|$)",
}
_TAKES_THE_STREAMS = re.compile(r"-[iol]|--(input|output|label|pty)\b")
# srun does not notice the end of its input while it is queued. This does, however envbuild or ssh has ended, and
# withdraws the job until srun is gone.
_GUARD = (
    f'{{ cat; while echo {QUIT}; do scancel --quiet --name="$0"; sleep 1; done; }} 2>/dev/null '
    f'| {{ srun "$@"; echo {ENDED}; }}'
)


@dataclass(frozen=True)
class Slurm:
    gateway: Gateway
    options: tuple[str, ...]
    """The user's, for srun."""
    minutes: int
    """How long the job may take to start."""

    name = "slurm"
    program = "srun"

    def __post_init__(self) -> None:
        if taken := next(filter(None, map(_TAKES_THE_STREAMS.match, self.options)), None):
            raise BadInput(f"The checks talk to the node through srun's input and output. Leave {taken[0]} out.")

    @contextmanager
    def start(self, job: ClusterJob, reporter: Reporter) -> Iterator[Started]:
        wait = Wait(self.minutes, reporter)
        with open_channel(self.gateway.line(["sh", "-c", _GUARD, job.name, *self._arguments(job)])) as channel:
            with reporter.script("Start a job on Slurm"):
                for pause in wait.pauses():
                    if greeting := channel.greeting(pause):
                        break
                    wait.tell(self._state(job))
            assert greeting
            yield Started(greeting.job or job.name, greeting.node or "a node", channel)

    def _arguments(self, job: ClusterJob) -> list[str]:
        defaults = resources(job) | {"time": _TIME_LIMIT}
        if "SLURM_JOB_ID" in os.environ and not self.gateway.ssh:  # it is a step, with what the user's job has
            defaults = {}
        ours = [
            option
            for kind, option in defaults.items()
            if not any(re.match(_USERS_OWN[kind], word) for word in self.options)
        ]
        command = job.command
        if job.source.kind != "directory":  # whose own Python activates it
            command = ("bash", "-c", launch_line(job), "envbuild", *command)
        return [*ours, *self.options, f"--job-name={job.name}", "--nodes=1", "--ntasks=1", *command]

    def _state(self, job: ClusterJob) -> str | None:
        with suppress(ClusterError):  # only srun decides what has become of the job
            listed = self.gateway.run(["squeue", "--noheader", f"--name={job.name}", "--format=%i|%T|%N|%r"])
            if match := re.search(r"^(\d+)\|(\w+)\|(.*?)\|(.*)", listed, re.MULTILINE):
                number, state, node, reason = match.groups()
                if state == "PENDING":
                    return f"Job {number} waits in the queue" + ("." if reason == "None" else f": {reason}.")
                if state in ("RUNNING", "CONFIGURING"):
                    return f"Job {number} is starting on {node}."
        return None
