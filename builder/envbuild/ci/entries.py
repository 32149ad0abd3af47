"""A list of images, planned: each with its request, and the directory in which its lock is kept."""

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
from envbuild.model.lock import LOCK_FILE, Lock, covers, name_in
from envbuild.model.plan import Plan
from envbuild.pipeline.lock_cache import read_if_valid
from envbuild.pipeline.project import Project
from envbuild.pipeline.publish.layout import fixed_tag
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked, Planned, Resolution, check_buildable
from envbuild.pipeline.staleness import LockCheck
from envbuild.project.readers.files import read_files
from envbuild.project.readers.image_list import Row, read_image_list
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
    """None where its stored lock holds another environment than today's matrix would choose."""
    project: Project
    check: LockCheck
    directory: Path
    """Where its lock and Dockerfile are kept."""
    location: Location

    @property
    def name(self) -> str:
        return self.environment.name

    @property
    def stack(self) -> str:
        """Names the layers that it may share with other images, below their frameworks."""
        gpu = self.environment.gpu
        name = f"cuda{gpu.cuda}-cudnn{gpu.cudnn or 'less'}" if gpu else "cpu"
        return f"{name}-own-base" if self.check.options.base else name

    def resolve(self) -> Resolution:
        """Read the image's lock and decide whether it is current. Nothing is kept, so a long list uses little memory."""
        path = self.directory / LOCK_FILE
        return self.resolve_with(lockfile.read(path, renew_with="envbuild ci lock") if path.exists() else None)

    def resolve_with(self, lock: Lock | None) -> Resolution:
        wanted = self.plan.lock_spec.architectures if self.plan else ()
        if lock and covers(lock.architectures, wanted) and self.check.is_current(lock, self.plan):
            return Locked(project=self.project, lock=lock, plan=self.plan)
        assert self.plan
        return Planned(project=self.project, plan=self.plan, previous=lock, inputs=self.check.inputs)


class LeftOut(NamedTuple):
    """A combination of a block's values that no image answers."""

    location: Location
    code: str
    reason: str


@dataclass(frozen=True)
class ImageList:
    """A list of images, with each one planned or left out."""

    path: Path
    entries: tuple[ListedImage, ...]
    """Those that share layers stand together."""
    left_out: tuple[LeftOut, ...]

    @property
    def directory(self) -> Path:
        return _directory_of(self.path)

    @property
    def is_builtin(self) -> bool:
        """Whether it is envbuild's own list, taken for want of the user's."""
        return self.path == MATRIX and MATRIX.parent != Path.cwd()

    def empty_blocks(self) -> list[int]:
        """Return the lines of the blocks of which every image is left out."""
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
    row: Row
    check: LockCheck
    answer: Plan | EnvbuildError


def find_list(given: Path | None, matrix: Path | None) -> Path:
    if named := given or os.environ.get("ENVBUILD_IMAGES"):
        return Path(named)
    return nearest(Path(), LIST_FILE.name, "images.yml") or matrix or MATRIX


def plan_list(path: Path, services: Services, *, upgrade: bool = False) -> ImageList:
    """Plan each image of a list, never for this machine.

    A value that no pairing could mend is an error, and an impossible pair is left out. An image whose stored lock is
    current keeps to it, whatever today's matrix would choose, unless `upgrade` is set.
    """
    directory, matrix = _directory_of(path), services.matrix
    planned = [_plan_row(row, matrix) for row in read_image_list(path, Path())]
    stored = _stored_names(directory)
    unclaimed = stored - {one.answer.environment.name for one in planned if isinstance(one.answer, Plan)}
    others = (
        []
        if upgrade
        else list(filter(None, (read_if_valid(directory / name / LOCK_FILE) for name in sorted(unclaimed))))
    )

    entries: dict[str, ListedImage] = {}
    left_out = []
    for row, check, answer in planned:
        plan = answer if isinstance(answer, Plan) else None
        lock = None
        if not plan or plan.environment.name not in stored:
            lock = next((other for other in others if check.is_current(other, plan)), None)
        if lock:
            environment, plan = lock.environment, None
        elif isinstance(answer, Plan):
            environment = answer.environment
        elif isinstance(answer, UnknownVersion):
            raise UnknownVersion(f"{row.location}: {answer.message}")
        else:
            left_out.append(LeftOut(row.location, answer.code, answer.message))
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
            directory=directory / name,
            location=row.location,
        )
        earlier = entries.setdefault(name, entry).plan
        shared = _for_both(earlier, plan, matrix) if earlier and plan else None
        if shared:
            entries[name] = replace(entries[name], plan=shared)
        elif earlier and plan:
            left_out.append(
                LeftOut(row.location, "conflict", f"An earlier image, with other packages, has the tag {name}.")
            )
    ordered = sorted(entries.values(), key=lambda entry: (entry.stack, entry.environment.python))
    return ImageList(path, tuple(ordered), tuple(left_out))


def _for_both(first: Plan, second: Plan, matrix: Matrix) -> Plan | None:
    """Return one plan for two rows of the same name, or None if they differ by more than their GPUs require."""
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
    """Return the names of the entries that a repository has. For locked ones this takes only the list of tags."""
    tags = set(repository.tags())

    def is_there(entry: ListedImage) -> bool:
        try:
            resolution = entry.resolve()
        except InvalidLock:  # its own build will say so, and the others go on
            return False
        if isinstance(resolution, Locked):
            return fixed_tag(entry.name, lockfile.digest(resolution.lock)) in tags
        image = repository.image(repository.latest(entry.name)) if entry.name in tags else None
        return image is not None and ImageQuery(resolution).matches_exactly(image.labels)

    return {entry.name for entry in entries if is_there(entry)}


def _plan_row(row: Row, matrix: Matrix) -> _Planned:
    # On axes beside `gpu: [true, false]`, CUDA and the hardware are about the GPU images.
    options = row.options.on_cpu() if row.options.cpu else row.options
    try:
        files = read_files(options, without_directories="a list of images holds none of a project's own code")
        check = LockCheck(options, matrix, files)
        if check.files.local_packages:
            raise BadInput("a list of images holds none of a project's own code. Name the directory in envbuild.yaml.")
        return _Planned(row, check, _plan_or_refusal(check, matrix))
    except BadInput as error:
        raise BadInput.at(row.location, f"{row.location.text}: {error.message}") from None


def _plan_or_refusal(check: LockCheck, matrix: Matrix) -> Plan | EnvbuildError:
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
