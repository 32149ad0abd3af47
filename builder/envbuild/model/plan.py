"""What the resolver decided, and why."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from envbuild.errors import Topic
from envbuild.model.environment import Environment
from envbuild.model.location import Location, Note
from envbuild.model.lock_spec import LockSpec
from envbuild.model.machine import Machine
from envbuild.model.options import Options
from envbuild.model.request import Request

if TYPE_CHECKING:
    from envbuild.project.readers.file_cache import FileCache

Fit = Literal["native", "jit"]
"""How a card runs a plan: from machine code, or once the driver has compiled PTX."""


class Reason(NamedTuple):
    """One sentence on why the plan is as it is."""

    topic: Topic
    text: str


class PackageLine(NamedTuple):
    """One of the user's packages, with the line or option that asked for it."""

    name: str
    requirement: str
    """Its text in the recipe."""
    location: Location


@dataclass(frozen=True)
class Plan:
    lock_spec: LockSpec
    request: Request
    """What it answers."""
    fit: Fit | None = None
    """None when no card is known."""
    machine: Machine | None = None
    """This machine's GPUs and driver, if they were read in order to make the plan."""
    warnings: tuple[str, ...] = ()
    why: tuple[Reason, ...] = ()
    missing: str | None = None
    """What no source supplies, when the plan is right but cannot be built."""
    alternatives: tuple[Options, ...] = ()
    """The nearest requests that need neither what is `missing` nor PyTorch's or NVIDIA's servers."""
    left_out: tuple[Note, ...] = ()
    changed: tuple[Note, ...] = ()
    """The user's lines that were carried over, but not to the letter."""
    package_lines: tuple[PackageLine, ...] = ()
    options: Options | None = None
    """The request as it was given, if it has files or packages. The query's has what was read from those."""
    file_cache: "FileCache | None" = field(default=None, compare=False, repr=False)
    """The dependency files that were read, from which the fallback candidates are planned."""

    @property
    def environment(self) -> Environment:
        return self.lock_spec.environment

    @property
    def for_this_machine(self) -> bool:
        return self.machine is not None
