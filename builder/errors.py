"""Every expected failure, with its JSON code and exit status. A message gives the cause, and then the next step."""

import errno
from collections.abc import Iterable
from typing import ClassVar, Literal, Self

from builder.place import Place
from builder.request import Request

Topic = Literal["input", "release", "python", "cuda", "hardware", "packages", "base"]
"""What a reason or a refusal is about."""


class EnvbuildError(Exception):
    """A failure that the command line prints as a message, and never as a traceback."""

    code: ClassVar[str]
    exit_status: ClassVar[int]

    def __init__(self, message: str, commands: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.commands = tuple(commands)
        """Command lines that the user might run next."""
        self.alternatives: tuple[Request, ...] = ()
        """Other requests that would work, nearest first."""
        self.details: dict[str, object] = {}
        """More fields for the error's JSON, such as a list that the message shortens."""


class BadInput(EnvbuildError):
    code = "bad-input"
    exit_status = 2

    @classmethod
    def at(cls, place: Place, message: str) -> Self:
        """Return the error for a mistake at a line or an option."""
        return cls(f"{place}: {message}")


class InvalidLock(BadInput):
    """A lock cannot be read. `cause` says why, without the advice, which depends on where the lock came from."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}")
        self.cause = cause


class Refusal(EnvbuildError):
    """The request is well formed, but no environment answers it. The command line words these facts as advice."""

    exit_status = 3

    topic: Topic | None = None
    frameworks: tuple[str, ...] = ()
    """The frameworks that it is about. None are named where it is about them all."""
    culprits: tuple[str, ...] = ()
    """The user's requirements and constraints that take part in it, as written in the recipe."""
    contested: str | None = None
    """The package of which two of the user's lines ask for different versions."""
    lines: tuple[Place, ...] = ()
    """The lines of the user's files that take part in it."""
    suitable: tuple[tuple[str, str], ...] = ()
    """Frameworks that the culprits might work with, each with a version, or with none if any will do."""
    machine_note: str | None = None
    """What was read of this machine, if the request was refused for it."""
    drops_files: bool = False
    """Whether the alternatives do without the user's files, since no one change makes those work."""


class UnknownVersion(Refusal):
    code = "unknown-version"


class GpuTooNew(Refusal):
    code = "gpu-too-new"


class GpuTooOld(Refusal):
    code = "gpu-too-old"


class DriverTooOld(Refusal):
    code = "driver-too-old"


class NoWheelForPython(Refusal):
    code = "no-wheel-for-python"


class Conflict(Refusal):
    code = "conflict"


class NoToolchain(Conflict):
    """A package is CUDA source, and the stack has nothing that compiles it."""


class OutsideFailure(EnvbuildError):
    """The request is good, but the engine, the network or the disk let it down."""

    exit_status = 4


class NoEngine(OutsideFailure):
    code = "no-engine"


class NetworkError(OutsideFailure):
    code = "network"
    source: str | None = None
    """The package source that is out of reach, where one is to blame."""


class HashMismatch(OutsideFailure):
    code = "hash-mismatch"


class DiskFull(OutsideFailure):
    code = "disk-full"


class BuildFailed(OutsideFailure):
    code = "build-failed"

    def __init__(self, message: str, *, log: str = "") -> None:
        super().__init__(message)
        self.log = log
        """What the engine or the failed program printed, for `explain`."""


class RegistryError(OutsideFailure):
    """A registry refused, or did not answer. An image that is merely not there is no error."""

    code = "registry"
    status: int | None = None
    """Of the registry's answer, if it gave one."""


class ClusterError(OutsideFailure):
    """A cluster refused a job, did not start it, or lost it."""

    code = "cluster"


class Abandoned(Exception):
    """Ends a worker thread whose result nobody waits for any more. It never reaches the user."""


def from_os_error(error: OSError) -> EnvbuildError:
    where = error.filename or "a file"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull(f"The disk filled up while writing {where}. Free some space (`envbuild prune`) and try again.")
    return BadInput(f"Cannot use {where}: {error.strerror or error}. Check the path and its permissions.")


VERIFICATION_FAILED = 5
"""The exit status after a report with level `failed`, which is a result and not an error."""
