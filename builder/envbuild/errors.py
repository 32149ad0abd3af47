"""The errors that envbuild raises. Each class has a `code` for JSON output and an `exit_status` for the command line.

A message states the cause and then the next step. Errors are immutable: code that knows more about a failure raises a
copy made with `updated`.
"""

from __future__ import annotations

import errno
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from types import UnionType
from typing import TYPE_CHECKING, ClassVar, Final, Literal, Self, TypeVar

if TYPE_CHECKING:
    from envbuild.model.location import Location
    from envbuild.model.options import Options
    from envbuild.model.report import Report

Topic = Literal["input", "release", "python", "cuda", "hardware", "packages", "base"]
"""The subject of a plan's reason or of a resolution error."""

E = TypeVar("E", bound="EnvbuildError")

VERIFICATION_FAILED = 5
"""The exit status when an image fails its checks."""


# The fields are `Final` because a frozen dataclass would also stop Python from setting `__traceback__`.
@dataclass(eq=False)
class EnvbuildError(Exception):
    """The base class of every expected failure. The command line prints its message, with no traceback."""

    code: ClassVar[str]
    exit_status: ClassVar[int]

    message: Final[str]
    commands: Final[Sequence[str]] = ()
    """Shell commands that the user could run next."""
    _: KW_ONLY
    alternatives: Final[tuple[Options, ...]] = ()
    """Other options that would work, the most similar first."""
    details: Final[Mapping[str, object]] = field(default_factory=dict)
    """Extra fields for JSON output, such as the whole of a list that the message shortens."""

    def __post_init__(self) -> None:
        self.args = (self.message,)

    def updated(self, **changes: object) -> Self:
        """Return a copy of this error with some fields replaced."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        return _restore(type(self), vars(self) | changes)

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (type(self), vars(self))


def _restore(kind: type[E], values: Mapping[str, object]) -> E:
    """Create an error from its fields, bypassing the constructor, which differs between subclasses."""
    error = kind.__new__(kind, values["message"])
    vars(error).update(values)
    return error


class BadInput(EnvbuildError):
    """An option or a file is invalid."""

    code = "bad-input"
    exit_status = 2

    @classmethod
    def at(cls, location: Location, message: str) -> Self:
        """Return the error for a mistake in a particular line or option."""
        return cls(f"{location}: {message}")


class InvalidLock(BadInput):
    """A lock cannot be read. `cause` is the message without its advice, which depends on where the lock came from."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}")
        self.cause: Final = cause


@dataclass(eq=False, kw_only=True)
class ResolutionError(EnvbuildError):
    """The options are valid, but no environment satisfies them."""

    exit_status = 3

    topic: Final[Topic | None] = None
    frameworks: Final[tuple[str, ...]] = ()
    """The frameworks that are involved. Empty if all of them are."""
    culprits: Final[tuple[str, ...]] = ()
    """The user's requirements and constraints that cause the conflict, as written in the lock spec."""
    contested: Final[str | None] = None
    """The package for which two of the user's lines require different versions."""
    lines: Final[tuple[Location, ...]] = ()
    """The lines in the user's files that cause the conflict."""
    suitable: Final[tuple[tuple[str, str], ...]] = ()
    """Pairs of a framework and a version that the culprits might work with. An empty version means any."""
    machine_note: Final[str | None] = None
    """A description of this machine's GPUs and driver, if they were part of the request."""
    drops_files: Final[bool] = False
    """Whether the alternatives leave out the user's dependency files, because no single change makes those work."""


class UnknownVersion(ResolutionError):
    """No known release, or no published image, matches the request."""

    code = "unknown-version"


class GpuTooNew(ResolutionError):
    """The requested releases have no code for a GPU this new."""

    code = "gpu-too-new"


class GpuTooOld(ResolutionError):
    """The requested releases no longer support this GPU."""

    code = "gpu-too-old"


class DriverTooOld(ResolutionError):
    """The requested releases need a newer NVIDIA driver."""

    code = "driver-too-old"


class NoWheelForPython(ResolutionError):
    """The requested releases have no wheel for this version of Python."""

    code = "no-wheel-for-python"


class Conflict(ResolutionError):
    """Some of the requirements cannot be satisfied together."""

    code = "conflict"


class NoToolchain(Conflict):
    """A package must be compiled with nvcc, and none is available for this version of CUDA."""


class OutsideFailure(EnvbuildError):
    """The request is valid, but the container engine, the network, the disk or a build step failed."""

    exit_status = 4


class NoEngine(OutsideFailure):
    """Neither Docker nor Podman can be used."""

    code = "no-engine"


@dataclass(eq=False, kw_only=True)
class NetworkError(OutsideFailure):
    """A server cannot be reached, or the network is needed in offline mode."""

    code = "network"

    source: Final[str | None] = None
    """The name of the package source that cannot be reached, if the failure is specific to one."""


class HashMismatch(OutsideFailure):
    """A downloaded file does not have the hash that the lock records."""

    code = "hash-mismatch"


class DiskFull(OutsideFailure):
    """There is not enough free disk space."""

    code = "disk-full"


@dataclass(eq=False, kw_only=True)
class BuildFailed(OutsideFailure):
    """A build step failed, or the engine could not start a container."""

    code = "build-failed"

    log: Final[str] = ""
    """The output of the engine or of the failed program."""


@dataclass(eq=False, kw_only=True)
class RegistryError(OutsideFailure):
    """A container registry rejected a request or did not respond. A missing image is not this error."""

    code = "registry"

    status: Final[int | None] = None
    """The HTTP status of the response, if there was one."""


class ClusterError(OutsideFailure):
    """A cluster rejected a job, did not start it, or lost it."""

    code = "cluster"


@dataclass(eq=False, kw_only=True)
class VerificationFailed(EnvbuildError):
    """An image failed one of its checks."""

    code = "verification-failed"
    exit_status = VERIFICATION_FAILED

    image: Final[str]
    """The name under which the image can be inspected."""
    report: Final[Report]
    """The result of every check."""


class Abandoned(Exception):
    """Stops a worker thread whose result is no longer needed. It never reaches the user."""


def check_argument(value: object, kind: type | UnionType, expected: str) -> None:
    """Raise BadInput if a caller of the Python API passed the wrong kind of value."""
    if not isinstance(value, kind):
        raise BadInput(f"Expected {expected}, but got a value of type {type(value).__name__}.")


def from_os_error(error: OSError) -> EnvbuildError:
    """Convert a failed file operation into an error with advice."""
    where = error.filename or "a file"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull(f"The disk filled up while writing {where}. Free some space (`envbuild prune`) and try again.")
    return BadInput(f"Cannot use {where}: {error.strerror or error}. Check the path and its permissions.")
