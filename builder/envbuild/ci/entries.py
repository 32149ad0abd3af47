"""Resolving an image list, such as images.yaml, into one entry for each image."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from envbuild.errors import BadInput, BuildFailed, EnvbuildError, InvalidLock, ResolutionError, UnknownVersion
from envbuild.image.registry.repository import Repository
from envbuild.matrix import Matrix
from envbuild.matrix.versions import numbers
from envbuild.model import lockfile
from envbuild.model.environment import Environment
from envbuild.model.location import Location
from envbuild.model.lock import LOCK_FILE, Lock, covers
from envbuild.model.names import name_in
from envbuild.model.plan import Plan
from envbuild.pipeline.lock_cache import read_if_valid
from envbuild.pipeline.project import Project
from envbuild.pipeline.publish.layout import fixed_tag
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked, Planned, Resolution, check_buildable
from envbuild.pipeline.staleness import LockCheck
from envbuild.project.readers.files import read_files
from envbuild.project.readers.image_list import ImageRow, read_image_list
from envbuild.project.readers.keys import nearest
from envbuild.resolver.planner import plan_request
from envbuild.services import Services
from envbuild.util.resources import MATRIX

LIST_FILE = Path("images.yaml")


@dataclass(frozen=True, kw_only=True)
class ListedImage:
    """One image of a list."""

    environment: Environment
    plan: Plan | None
    """The plan, or None if the image's current lock has another environment than the matrix would now choose."""
    project: Project
    check: LockCheck
    directory: Path
    """The directory with the image's lock and Dockerfile."""
    location: Location

    @property
    def name(self) -> str:
        return self.environment.name

    @property
    def stack(self) -> str:
        """A name for the CUDA and base layers, which images with the same name here can share."""
        gpu = self.environment.gpu
        name = f"cuda{gpu.cuda}-cudnn{gpu.cudnn or 'less'}" if gpu else "cpu"
        return f"{name}-own-base" if self.check.options.base else name

    def resolve(self) -> Resolution:
        """Read the image's lock and decide whether it is current. It is not kept, to save memory on a long list."""
        path = self.directory / LOCK_FILE
        return self.resolve_with(lockfile.read(path, renew_with="envbuild ci lock") if path.exists() else None)

    def resolve_with(self, lock: Lock | None) -> Resolution:
        wanted = self.plan.lock_spec.architectures if self.plan else ()
        if lock and covers(lock.architectures, wanted) and self.check.is_current(lock, self.plan):
            return Locked(project=self.project, lock=lock, plan=self.plan)
        assert self.plan
        return Planned(project=self.project, plan=self.plan, previous=lock, inputs=self.check.inputs)


class LeftOut(NamedTuple):
    """A combination of a block's values for which no image can be built."""

    location: Location
    code: str
    reason: str


@dataclass(frozen=True)
class ImageList:
    """A list of images, with each one planned or left out."""

    path: Path
    entries: tuple[ListedImage, ...]
    """The images, ordered so that those which share layers are adjacent."""
    left_out: tuple[LeftOut, ...]

    @property
    def directory(self) -> Path:
        return _directory_of(self.path)

    def is_builtin(self, directory: Path) -> bool:
        """Return whether this is envbuild's own list, used because the user has none."""
        return self.path == MATRIX and MATRIX.parent != directory.resolve()

    def empty_blocks(self) -> list[int]:
        """Return the line numbers of the blocks whose images are all left out."""
        return sorted(
            {left.location.line or 0 for left in self.left_out} - {entry.location.line for entry in self.entries}
        )

    def unlisted(self) -> list[str]:
        """Return the names of the stored locks that belong to no entry."""
        return sorted(_stored_names(self.directory) - {entry.name for entry in self.entries})

    def only(self, names: Sequence[str]) -> "ImageList":
        if unknown := set(names) - {entry.name for entry in self.entries}:
            raise BadInput(f"{self.path} has no image {min(unknown)!r}. `envbuild ci plan` shows the names.")
        return replace(self, entries=tuple(entry for entry in self.entries if entry.name in names), left_out=())


class _Planned(NamedTuple):
    row: ImageRow
    check: LockCheck
    result: Plan | EnvbuildError


def find_list(given: Path | None, matrix: Path | None, directory: Path) -> Path:
    """Return the image list: the given one, ENVBUILD_IMAGES, the nearest images.yaml, or else the matrix's own."""
    if named := given or os.environ.get("ENVBUILD_IMAGES"):
        return Path(named)
    return nearest(directory, LIST_FILE.name, "images.yml") or matrix or MATRIX


def plan_list(path: Path, services: Services, *, directory: Path = Path(), upgrade: bool = False) -> ImageList:
    """Plan each image of a list, regardless of this machine's GPUs.

    An unknown version is an error, whereas an incompatible combination is only left out. An image with a current lock
    keeps that lock even if the matrix would now choose other versions, unless `upgrade` is set.
    """
    images, matrix = _directory_of(path), services.matrix
    planned = [_plan_row(row, matrix) for row in read_image_list(path, directory)]
    stored = _stored_names(images)
    unclaimed = stored - {each.result.environment.name for each in planned if isinstance(each.result, Plan)}
    others = (
        [] if upgrade else list(filter(None, (read_if_valid(images / name / LOCK_FILE) for name in sorted(unclaimed))))
    )

    entries: dict[str, ListedImage] = {}
    left_out = []
    for row, check, result in planned:
        plan = result if isinstance(result, Plan) else None
        lock = None
        if not plan or plan.environment.name not in stored:
            lock = next((other for other in others if check.is_current(other, plan)), None)
        if lock:
            environment, plan = lock.environment, None
        elif isinstance(result, Plan):
            environment = result.environment
        elif isinstance(result, UnknownVersion):
            raise UnknownVersion(f"{row.location}: {result.message}")
        else:
            left_out.append(LeftOut(row.location, result.code, result.message))
            continue

        name = environment.name
        project = Project(
            options=check.options, root=check.options.project_directory, dependencies=check.files, services=services
        )
        entry = ListedImage(
            environment=environment,
            plan=plan,
            project=project,
            check=check,
            directory=images / name,
            location=row.location,
        )
        earlier = entries.setdefault(name, entry).plan
        shared = _for_both(earlier, plan, matrix) if earlier and plan else None
        if shared:
            entries[name] = replace(entries[name], plan=shared)
        elif earlier and plan:
            left_out.append(
                LeftOut(
                    row.location,
                    "conflict",
                    f"An earlier image in the list has other packages and the same tag, {name}.",
                )
            )
    ordered = sorted(entries.values(), key=lambda entry: (entry.stack, entry.environment.python))
    return ImageList(path, tuple(ordered), tuple(left_out))


def _for_both(first: Plan, second: Plan, matrix: Matrix) -> Plan | None:
    """Merge the plans of two rows that have the same name, or return None if they differ in more than their GPUs."""
    architectures = tuple(dict.fromkeys(first.lock_spec.architectures + second.lock_spec.architectures))
    plan = first
    if lockfile.spec_digest(first.lock_spec) != lockfile.spec_digest(second.lock_spec):
        differing = set(first.lock_spec.requirements) ^ set(second.lock_spec.requirements)
        family = matrix.cuda.major_of(first.environment.cuda or "")
        is_ptxas = bool(family and differing and set(map(name_in, differing)) <= set(family.compiler))
        if not is_ptxas or first.environment != second.environment:
            return None
        plan = second if max(differing, key=numbers) in second.lock_spec.requirements else first
    return replace(plan, lock_spec=replace(plan.lock_spec, architectures=architectures))


def already_published(entries: Sequence[ListedImage], repository: Repository) -> set[str]:
    """Return the names of the entries that the repository has. A locked entry is recognized by its lock's tag."""
    tags = set(repository.tags())

    def is_there(entry: ListedImage) -> bool:
        try:
            resolution = entry.resolve()
        except InvalidLock:  # that image's build reports the error, and the other images continue
            return False
        if isinstance(resolution, Locked):
            return fixed_tag(entry.name, lockfile.digest(resolution.lock)) in tags
        image = repository.image(repository.latest(entry.name)) if entry.name in tags else None
        return image is not None and ImageQuery(resolution).matches_exactly(image.labels)

    return {entry.name for entry in entries if is_there(entry)}


def _plan_row(row: ImageRow, matrix: Matrix) -> _Planned:
    # With `gpu: [true, false]`, the CUDA and hardware axes apply only to the GPU images.
    options = row.options.on_cpu() if row.options.cpu else row.options
    try:
        files = read_files(options, without_directories="an image list cannot install local packages")
        check = LockCheck(options, matrix, files)
        if check.files.local_packages:
            raise BadInput("an image list cannot install local packages. Name the directory in envbuild.yaml.")
        return _Planned(row, check, _plan_or_error(check, matrix))
    except BadInput as error:
        raise BadInput.at(row.location, f"{row.location.text}: {error.message}") from None


def _plan_or_error(check: LockCheck, matrix: Matrix) -> Plan | EnvbuildError:
    try:
        plan = plan_request(check.options, matrix, files=check.files)
        check_buildable(plan)
    except (ResolutionError, BuildFailed) as error:
        return error
    return plan


def _directory_of(path: Path) -> Path:
    return path.parent / "images"


def _stored_names(directory: Path) -> set[str]:
    return {lock.parent.name for lock in directory.glob(f"*/{LOCK_FILE}")}
