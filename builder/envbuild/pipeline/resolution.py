"""The results of the resolve and lock stages: an environment whose versions are chosen, and one whose files are too."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from envbuild.errors import BuildFailed
from envbuild.matrix.code import narrowed
from envbuild.model import labels, lockfile
from envbuild.model.environment import Environment
from envbuild.model.location import Note
from envbuild.model.plan import Plan
from envbuild.pipeline.project import Project

if TYPE_CHECKING:
    from envbuild.model.lock import Lock


class UrlContents(NamedTuple):
    """What the git branches, tags and URLs among a plan's packages point to at present."""

    ids: frozenset[str] = frozenset()
    """The commit of each git requirement, and the sha256 of each other file."""
    errors: tuple[str, ...] = ()
    """A message for each URL that could not be checked. If there is one, an existing image may be outdated."""


@dataclass(frozen=True, kw_only=True)
class _Resolved:
    project: Project
    previous: Lock | None = field(default=None, repr=False)
    """An earlier lock of the project that does not match its options. Locking keeps as many of its files as it can."""
    added_warnings: tuple[str, ...] = ()
    """The warnings that do not come from the plan."""

    def with_warnings(self, *warnings: str) -> Self:
        return replace(self, added_warnings=tuple(dict.fromkeys((*self.added_warnings, *warnings))))

    def without_application(self) -> Self:
        """Return this resolution for the environment alone, without the project's files, command and variables."""
        return replace(self, project=replace(self.project, application=None))


@dataclass(frozen=True, kw_only=True)
class Planned(_Resolved):
    """An environment whose frameworks, Python and CUDA are chosen, but which has no current lock."""

    plan: Plan
    inputs: tuple[str, ...] = field(default=(), repr=False)
    """What the new lock will record of the options, if it is a lock that a project or an image list keeps."""
    urls: UrlContents = field(default_factory=UrlContents)

    @property
    def environment(self) -> Environment:
        """The chosen versions, and the name of their image."""
        return self.plan.environment

    @property
    def warnings(self) -> tuple[str, ...]:
        """Problems that the user should know about before building."""
        return tuple(dict.fromkeys((*self.plan.warnings, *self.added_warnings)))

    @property
    def left_out(self) -> tuple[Note, ...]:
        """The lines of the dependency files that are not installed, each with the reason."""
        return self.plan.left_out

    @property
    def local_packages(self) -> dict[str, str]:
        """The directory of each local package, relative to the project's root."""
        return {package.name: package.directory for package in self.plan.lock_spec.user_packages.local_packages}

    @property
    def identity_label(self) -> tuple[str, str]:
        """The key and value of the label that every image of this plan has, whichever lock it was built from."""
        return labels.LOCK_SPEC, lockfile.spec_digest(self.plan.lock_spec)


@dataclass(frozen=True, kw_only=True)
class Locked(_Resolved):
    """An environment with a current lock, which pins every file by its hash."""

    lock: Lock = field(repr=False)
    plan: Plan | None = field(default=None, repr=False)
    """The plan that explains the lock. None if the lock was given alone, or if today's matrix would choose another."""
    is_new: bool = False
    """Whether the lock has just been made. `make` may repair a new lock without being asked."""
    left_out: tuple[Note, ...] = ()
    """The lines of the dependency files that are not installed, each with the reason."""

    @property
    def environment(self) -> Environment:
        """The locked versions, and the name of their image."""
        return narrowed(self.lock.environment, self.lock.builds)  # its compiled packages may support fewer GPUs

    @property
    def warnings(self) -> tuple[str, ...]:
        """Problems that the user should know about before building."""
        return tuple(dict.fromkeys((*(self.plan.warnings if self.plan else ()), *self.added_warnings)))

    @property
    def local_packages(self) -> dict[str, str]:
        """The directory of each local package, relative to the project's root."""
        return {build.name: str(build.directory) for build in self.lock.local_packages}

    @property
    def identity_label(self) -> tuple[str, str]:
        """The key and value of the label that the images of this lock have."""
        return labels.LOCK, lockfile.digest(self.lock)


Resolution = Planned | Locked


def check_buildable(plan: Plan) -> None:
    """Raise BuildFailed if the plan is correct but needs a package that no source provides."""
    if plan.missing:
        message = f"{plan.environment.name} cannot be built: it also needs {plan.missing}."
        raise BuildFailed(message, alternatives=plan.alternatives)
