"""Starts a verification job on Slurm, with the user's own `srun`."""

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
# srun rejects some combinations of these options, so the user's option replaces envbuild's default.
_OVERRIDING_OPTIONS = {
    "cpus": r"-c|--cpus-per-",
    "memory": r"--mem(=|$|-per-)",
    "gpus": r"-G|--gpus|--gres(=|$)",
    "time": r"-t|--time(=|$)",
}
_REDIRECTS_STREAMS = re.compile(r"-[iol]|--(input|output|label|pty)\b")
# srun does not notice the end of its input while it is queued. This wrapper does, even if envbuild or ssh was
# killed, and then keeps cancelling the job until srun exits.
_GUARD = (
    f'{{ cat; while echo {QUIT}; do scancel --quiet --name="$0"; sleep 1; done; }} 2>/dev/null '
    f'| {{ srun "$@"; echo {ENDED}; }}'
)


@dataclass(frozen=True)
class Slurm:
    """A Slurm cluster, with the user's settings for a job on it."""

    gateway: Gateway
    options: tuple[str, ...]
    """The user's options for srun, such as --partition."""
    minutes: int
    """How long the job may take to start."""

    name = "slurm"
    program = "srun"

    def __post_init__(self) -> None:
        if taken := next(filter(None, map(_REDIRECTS_STREAMS.match, self.options)), None):
            raise BadInput(f"The checks talk to the node through srun's input and output. Leave {taken[0]} out.")

    @contextmanager
    def start(self, job: ClusterJob, reporter: Reporter) -> Iterator[Started]:
        """Submit the job, wait until it runs, and yield a connection to it. The job ends when the context exits."""
        wait = Wait(self.minutes, reporter)
        with open_channel(self.gateway.command(["sh", "-c", _GUARD, job.name, *self._arguments(job)])) as channel:
            with reporter.script("Start a job on Slurm"):
                for pause in wait.pauses():
                    if greeting := channel.greeting(pause):
                        break
                    wait.tell(self._state(job))
            assert greeting
            yield Started(greeting.job or job.name, greeting.node or "a node", channel)

    def _arguments(self, job: ClusterJob) -> list[str]:
        defaults = resources(job) | {"time": _TIME_LIMIT}
        if "SLURM_JOB_ID" in os.environ and not self.gateway.ssh:  # a job step inherits the job's resources
            defaults = {}
        ours = [
            option
            for kind, option in defaults.items()
            if not any(re.match(_OVERRIDING_OPTIONS[kind], argument) for argument in self.options)
        ]
        command = job.command
        if job.source.kind != "directory":  # a directory environment needs no launcher
            command = ("bash", "-c", launch_line(job), "envbuild", *command)
        return [*ours, *self.options, f"--job-name={job.name}", "--nodes=1", "--ntasks=1", *command]

    def _state(self, job: ClusterJob) -> str | None:
        with suppress(ClusterError):  # only a failure of srun itself is an error
            listing = self.gateway.run(["squeue", "--noheader", f"--name={job.name}", "--format=%i|%T|%N|%r"])
            if match := re.search(r"^(\d+)\|(\w+)\|(.*?)\|(.*)", listing, re.MULTILINE):
                number, state, node, reason = match.groups()
                if state == "PENDING":
                    return f"Job {number} waits in the queue" + ("." if reason == "None" else f": {reason}.")
                if state in ("RUNNING", "CONFIGURING"):
                    return f"Job {number} is starting on {node}."
        return None
