"""What the resolver decided, and why."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from builder.errors import Topic
from builder.model.environment import Environment
from builder.model.query import Query
from builder.model.recipe import Recipe
from builder.place import Note, Place
from builder.request import Request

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
    place: Place


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    query: Query
    """What it answers."""
    fit: Fit | None = None
    """None when no card is known."""
    for_this_machine: bool = False
    """Whether this machine's cards and driver were read, and planned for."""
    warnings: tuple[str, ...] = ()
    why: tuple[Reason, ...] = ()
    missing: str | None = None
    """What no source supplies, when the plan is right but cannot be built."""
    alternatives: tuple[Request, ...] = ()
    """The nearest requests that need neither what is `missing` nor PyTorch's or NVIDIA's servers."""
    left_out: tuple[Note, ...] = ()
    changed: tuple[Note, ...] = ()
    """The user's lines that were carried over, but not to the letter."""
    package_lines: tuple[PackageLine, ...] = ()
    request: Request | None = None
    """The request as it was given, if it has files or packages. The query's has what was read from those."""

    @property
    def environment(self) -> Environment:
        return self.recipe.environment
