"""What a command works towards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from builder.errors import BadInput, BuildFailed
from builder.matrix.code import narrowed
from builder.model import labels, lockfile
from builder.model.environment import Environment
from builder.model.lock import LOCK_FILE, Code, Lock, covers
from builder.model.payload import Packed, Payload
from builder.model.plan import Plan
from builder.place import Note

if TYPE_CHECKING:
    from builder.survey import Draft
    from builder.survey.repository import Repository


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
    fingerprint: str | None = None
    """What a new lock records of the request, if it is to be kept with a project or a list of images."""
    project: Project | None = None
    survey: "Draft | None" = None
    """What stands in for a project file, in a folder that has none."""
    is_survey_new: bool = False
    repository: "Repository | None" = None
    """The reader of `folder` and of the command that will run there, if one was opened."""
    folder: Path | None = None
    """Where the code is that it must run."""
    warnings: tuple[str, ...] = ()
    """Those beyond the plan's own."""
    left_out_of_lock: tuple[Note, ...] = ()
    """For a current lock with no plan, the lines of the request's files that are left out."""
    lock_folder: Path = Path()
    """For a lock that was given alone, the folder that its own packages' paths start from."""
    code: Code = field(default_factory=dict)
    """The sources of its own packages, once `with_code` has read them."""
    code_left_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each local package, the paths that its sources leave out, each with its reason."""
    contents: frozenset[str] = frozenset()
    """The commits and hashes that its git branches, tags and URLs point to now, where no lock pins them."""
    unreachable: tuple[str, ...] = ()
    """Why some of those could not be looked up, so that an earlier image may be outdated."""
    payload: Payload | None = None
    """What its image is to carry on top of the environment."""
    allowed_secrets: tuple[str, ...] = ()
    """The files, variables and options that may be shipped although they look like secrets."""
    packed: Packed | None = None
    """The payload, once `with_payload` has read it."""

    @property
    def environment(self) -> Environment:
        if self.lock:  # an older lock may claim more GPUs than its compiled packages run on
            return narrowed(self.lock.environment, self.lock.builds)
        assert self.plan
        return self.plan.environment

    @property
    def own_folders(self) -> dict[str, str]:
        """The folder of each of its own packages, from `root`."""
        if self.lock:
            return {build.name: str(build.folder) for build in self.lock.own}
        assert self.plan
        return {package.name: package.folder for package in self.plan.recipe.extras.own}

    @property
    def root(self) -> Path:
        if self.project:
            return self.project.path.parent
        return self.plan.query.request.folder if self.plan else self.lock_folder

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
        return labels.RECIPE, lockfile.recipe_digest(self.plan.recipe)

    @property
    def code_label(self) -> str | None:
        if self.packed:
            return self.packed.digest
        return labels.code_label(self.code) if self.own_folders else None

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
        return bool(self.lock) or not self.plan or covers(compiled, self.plan.recipe.architectures)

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
            error = BuildFailed(f"{self.environment.name} cannot be built: it also needs {self.plan.missing}.")
            error.alternatives = self.plan.alternatives
            raise error
