"""Why a combination of releases was rejected during the search, and how close it came to working."""

from enum import IntEnum
from typing import NamedTuple

from envbuild.errors import ResolutionError, Topic


class Stage(IntEnum):
    """The test that a combination of releases failed. A later stage means that it came closer to working."""

    RELEASE, DEVICE, NO_BACKEND, BACKEND, CUDA, PYTHON, PACKAGES, STACK, GPU, DRIVER, FLAW = range(11)


_TOPICS: dict[Stage, Topic] = {
    Stage.CUDA: "cuda",
    Stage.PYTHON: "python",
    Stage.PACKAGES: "packages",
    Stage.STACK: "cuda",
    Stage.GPU: "hardware",
    Stage.DRIVER: "hardware",
    Stage.FLAW: "hardware",
}


class Incompatibility(NamedTuple):
    """The reason that one combination of releases fails. If all fail, the closest one is reported to the user."""

    kind: type[ResolutionError]
    cause: str
    stage: Stage
    rank: tuple[int, ...] = ()
    """A tie-breaker between incompatibilities of the same stage. A higher value is closer to working."""
    frameworks: tuple[str, ...] = ()
    """The frameworks that are involved. Empty if all of them are."""
    culprits: tuple[str, ...] = ()
    """The user's requirements that cause the incompatibility."""

    @property
    def closeness(self) -> tuple[int, ...]:
        return (self.stage, *self.rank)

    def to_error(self) -> ResolutionError:
        topic = _TOPICS.get(self.stage, "release")
        return self.kind(f"{self.cause}.", topic=topic, frameworks=self.frameworks, culprits=self.culprits)
