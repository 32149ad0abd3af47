"""What a request expects of an environment, beyond what the environment's own lock says."""

from dataclasses import dataclass
from typing import NamedTuple


class CodeImport(NamedTuple):
    """What a project's code takes from outside."""

    module: str
    name: str
    """Empty for the module itself."""
    location: str
    is_essential: bool
    """Whether the project's package, its command or a script that its README runs cannot start without it."""
    is_for_command: bool = False
    """Whether it is the command's. If it is also essential, it fails even an image whose lock predates the check."""


@dataclass(frozen=True, kw_only=True)
class Expectations:
    """Requests that differ only in these share one image, so they are given to each verification."""

    named: tuple[str, ...] | None = None
    """The requirements that must work. None leaves that to the lock."""
    imports: tuple[CodeImport, ...] = ()
    """The most needed first."""
    capabilities: tuple[str, ...] = ()
    """Those of the cards that it was planned for. Empty if the plan is for any card."""
    gpus: str | None = None
    """The cards of this machine that may be used, as `run --gpus` takes them. None goes by CUDA_VISIBLE_DEVICES."""


AS_LOCKED = Expectations()
