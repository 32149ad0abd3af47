"""What a command works towards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from envbuild.errors import BadInput, BuildFailed
from envbuild.matrix.code import narrowed
from envbuild.model import labels, lockfile
from envbuild.model.application import Application, ApplicationLayer
from envbuild.model.environment import Environment
from envbuild.model.location import Note
from envbuild.model.lock import LOCK_FILE, Code, Lock, covers
from envbuild.model.plan import Plan

if TYPE_CHECKING:
    from envbuild.detection import Detection
    from envbuild.detection.scanner import ProjectScanner


@dataclass(frozen=True)
class Project:
    """The envbuild.yaml that a request came from."""

    path: Path
    lock_path: Path
    registry: str | None
    has_options: bool
    """Whether options make this another request than the project's own, so that its lock is left alone."""


@dataclass(frozen=True)
class Goal:
    """An environment with its plan, its lock or both."""

    plan: Plan | None = None
    """None for a lock that was given alone, or that is current though today's matrix would not choose it."""
    lock: Lock | None = None
    """The lock, if there is one that is current."""
    is_lock_new: bool = False
    """Whether envbuild has just chosen the lock, so that it may still be repaired."""
    previous: Lock | None = None
    """A lock that is not current. Locking starts from it, so that as few files move as can."""
    inputs: tuple[str, ...] = ()
    """What a new lock records of the request, if it is to be kept with a project or a list of images."""
    project: Project | None = None
    survey: "Detection | None" = None
    """What stands in for a project file, in a directory that has none."""
    is_survey_new: bool = False
    repository: "ProjectScanner | None" = None
    """The reader of `directory` and of the command that will run there, if one was opened."""
    directory: Path | None = None
    """Where the code is that it must run."""
    warnings: tuple[str, ...] = ()
    """Those beyond the plan's own."""
    left_out_of_lock: tuple[Note, ...] = ()
    """For a current lock with no plan, the lines of the request's files that are left out."""
    lock_directory: Path = Path()
    """For a lock that was given alone, the directory that its own packages' paths start from."""
    code: Code = field(default_factory=dict)
    """The sources of its own packages, once `with_code` has read them."""
    code_left_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each local package, the paths that its sources leave out, each with its reason."""
    contents: frozenset[str] = frozenset()
    """The commits and hashes that its git branches, tags and URLs point to now, where no lock pins them."""
    unreachable: tuple[str, ...] = ()
    """Why some of those could not be looked up, so that an earlier image may be outdated."""
    application: Application | None = None
    """What its image is to carry on top of the environment."""
    allowed_secrets: tuple[str, ...] = ()
    """The files, variables and options that may be shipped although they look like secrets."""
    packed: ApplicationLayer | None = None
    """The payload, once `with_payload` has read it."""

    @property
    def environment(self) -> Environment:
        if self.lock:  # an older lock may claim more GPUs than its compiled packages run on
            return narrowed(self.lock.environment, self.lock.builds)
        assert self.plan
        return self.plan.environment

    @property
    def local_directories(self) -> dict[str, str]:
        """The directory of each of its own packages, from `root`."""
        if self.lock:
            return {build.name: str(build.directory) for build in self.lock.local_packages}
        assert self.plan
        return {package.name: package.directory for package in self.plan.lock_spec.user_packages.local_packages}

    @property
    def root(self) -> Path:
        if self.project:
            return self.project.path.parent
        return self.plan.request.options.project_directory if self.plan else self.lock_directory

    @property
    def all_warnings(self) -> tuple[str, ...]:
        return (*self.plan.warnings, *self.warnings) if self.plan else self.warnings

    @property
    def left_out(self) -> tuple[Note, ...]:
        return self.plan.left_out if self.plan else self.left_out_of_lock

    @property
    def lock_path(self) -> Path | None:
        """Where its lock is kept, if it is a project's own request."""
        return self.project.lock_path if self.project and not self.project.has_options else None

    @property
    def is_stale(self) -> bool:
        """Whether it is a project's own request, whose lock no longer answers it."""
        return bool(self.lock_path and self.previous and not self.lock)

    @property
    def label(self) -> tuple[str, str]:
        """The label that its images have. Only a lock's own image answers it; any of the same recipe answers a plan."""
        if self.lock:
            return labels.LOCK, lockfile.digest(self.lock)
        assert self.plan
        return labels.RECIPE, lockfile.spec_digest(self.plan.lock_spec)

    @property
    def code_label(self) -> str | None:
        if self.packed:
            return self.packed.digest
        return labels.code_label(self.code) if self.local_directories else None

    def is_labelled(self, found: Mapping[str, str]) -> bool:
        """Whether these are the labels of an image that answers it to the letter."""
        key, value = self.label
        environment = labels.environment_in(found)
        is_that_one = environment is not None and environment.name == self.environment.name and found[key] == value
        return is_that_one and self.accepts_builds(found)

    def accepts_builds(self, found: Mapping[str, str]) -> bool:
        """Whether an image with these labels was built from its code and current commits, and for its GPUs."""
        if bool(found.get(labels.CARRIES)) != bool(self.packed):
            return False
        if self.code_label and found.get(labels.CODE) != self.code_label:
            return False
        if not self.lock and not self.contents.issubset(found.get(labels.CONTENTS, "").split(",")):
            return False
        compiled = found.get(labels.ARCHITECTURES, "").replace(",", " ").split()
        return bool(self.lock) or not self.plan or covers(compiled, self.plan.lock_spec.architectures)

    def where_to_save(self, given: Path | None) -> Path:
        """Return the file for its lock. Options on top of a project never replace the project's own."""
        if given:
            return given
        if self.project and self.project.has_options:
            raise BadInput(
                f"The project's lock holds what {self.project.path} asks for. Put the options there, or give -o FILE."
            )
        return self.lock_path or Path(LOCK_FILE)

    def check_buildable(self) -> None:
        """Refuse a plan that is right, but needs what no source supplies."""
        if not self.lock and self.plan and self.plan.missing:
            raise BuildFailed(
                f"{self.environment.name} cannot be built: it also needs {self.plan.missing}.",
                alternatives=self.plan.alternatives,
            )
