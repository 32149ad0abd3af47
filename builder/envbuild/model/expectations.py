"""What verification must check in an environment, in addition to what the environment's lock records."""

from dataclasses import dataclass
from typing import NamedTuple


class CodeImport(NamedTuple):
    """A module, or a name in a module, that a project's code imports from outside the project."""

    module: str
    name: str
    """The `name` in `from module import name`. It is empty for `import module`."""
    location: str
    is_essential: bool
    """Whether the project's package, its command or a script named in its README cannot start without this import."""
    is_for_command: bool = False
    """Whether the command that the image runs makes this import."""


@dataclass(frozen=True, kw_only=True)
class Expectations:
    """The parts of a request that affect verification only. Requests that differ only in these share one image."""

    required: tuple[str, ...] | None = None
    """The requirements that must work. None means the lock's required packages."""
    imports: tuple[CodeImport, ...] = ()
    """The imports to try, the most important first."""
    capabilities: tuple[str, ...] = ()
    """The compute capabilities of the GPUs that the image was planned for. Empty if it was planned for any GPU."""
    gpus: str | None = None
    """The local GPUs that the checks may use, in the syntax of `run --gpus`. None follows CUDA_VISIBLE_DEVICES."""


AS_LOCKED = Expectations()
