"""The plan: the environment that the resolver chose for a request, with the reasons for each choice."""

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
"""How a GPU runs an environment: from precompiled machine code, or from PTX that the driver compiles first."""


class Reason(NamedTuple):
    """One sentence that explains a choice in the plan."""

    topic: Topic
    text: str


class PackageLine(NamedTuple):
    """One of the user's packages, with the line or option that asked for it."""

    name: str
    requirement: str
    """The requirement as it appears in the lock spec."""
    location: Location


@dataclass(frozen=True)
class Plan:
    """The environment that the resolver chose, with the requirements to lock and the reasons for the choice."""

    lock_spec: LockSpec
    request: Request
    """The request that was resolved."""
    fit: Fit | None = None
    """How the target GPU runs the environment. None if no GPU is known."""
    machine: Machine | None = None
    """This machine's GPUs and driver, if they were read in order to make the plan."""
    warnings: tuple[str, ...] = ()
    why: tuple[Reason, ...] = ()
    missing: str | None = None
    """A description of the components that no package source supplies, if the plan is valid but cannot be built."""
    alternatives: tuple[Options, ...] = ()
    """The closest requests that need neither the `missing` components nor PyTorch's or NVIDIA's servers."""
    left_out: tuple[Note, ...] = ()
    changed: tuple[Note, ...] = ()
    """The lines of the user's files that were used in a modified form, each with the reason."""
    package_lines: tuple[PackageLine, ...] = ()
    options: Options | None = None
    """The options as the user gave them, if they name files or packages. `request.options` has them expanded."""
    file_cache: "FileCache | None" = field(default=None, compare=False, repr=False)
    """The dependency files that were read, from which the fallback candidates are planned."""

    @property
    def environment(self) -> Environment:
        return self.lock_spec.environment

    @property
    def for_this_machine(self) -> bool:
        return self.machine is not None
