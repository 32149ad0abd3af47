"""The lock stage, which pins every file of a planned environment, and keeps a project's lock file up to date."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from envbuild.errors import BadInput, NetworkError, NoToolchain, ResolutionError, check_argument
from envbuild.model import lockfile
from envbuild.model.lock import LOCK_FILE, Lock, Repair
from envbuild.model.plan import Plan
from envbuild.pipeline.lock_cache import cache_lock, cached_lock, cached_lock_for_other_python, read_if_valid
from envbuild.pipeline.resolution import Locked, Planned, Resolution, check_buildable
from envbuild.pipeline.urls import current_url_contents
from envbuild.resolver.fallbacks import on_other_pythons, on_python, toolchain_alternatives, working_alternatives
from envbuild.services import Services
from envbuild.util.files import FileKind, check_replaceable


def lock(resolution: Resolution, *, output: str | PathLike[str] | None = None) -> Locked:
    """Pin every file of the environment by its hash. A lock that is already current is kept as it is.

    The lock may be for another Python than the plan's, if the packages need that and the options allow it.

    Args:
        resolution: The result of `resolve`.
        output: The file to write, relative to the directory given to `load`. By default, a project with an
            envbuild.yaml updates its own envbuild.lock, and any other lock is not written to a file.

    Raises:
        ResolutionError: The packages conflict with each other or with the frameworks.
        NetworkError: A package source cannot be reached.
    """
    check_argument(resolution, Resolution, "the result of `envbuild.resolve` or `envbuild.lock`")
    project = resolution.project
    path = project.lock_path if isinstance(resolution, Planned) else None  # the file may be newer than a Locked
    if output:
        path = project.path(output)
    with project.services:
        if path:
            _check_destination(path)
        locked = ensure_locked(resolution)
        if path and (stored := read_if_valid(path)) and stored == locked.lock:
            return replace(locked, lock=stored)  # keep its digest, even if another envbuild version wrote it
        if path:
            lockfile.write(locked.lock, path)
        return locked


def lock_if_project(resolution: Resolution) -> Resolution:
    """Lock the environment now if it is a locked project's, possibly with packages added by options.

    Any other environment stays unlocked, because an existing image of the same plan can be found without locking.
    If there is no such image, `obtain_image` locks the plan just before building it.
    """
    if isinstance(resolution, Locked):
        return resolution
    project, previous = resolution.project, resolution.previous
    if project.lock_path:
        return lock(resolution)
    planned = replace(resolution, urls=current_url_contents(resolution))
    if previous and _only_adds_packages(planned, previous):
        # Options such as --jupyter extend the project's lock. Reusing the cached result gives the same image each time.
        derived = cached_lock(planned)
        if derived and not _base_image_has_moved(derived, previous, project.services):
            return attach_lock(planned, derived)
        return ensure_locked(planned)
    return _with_cached_python(planned)


def ensure_locked(resolution: Resolution, *, reuse_recent: bool = False) -> Locked:
    """Return the resolution with a lock, which is not written to any file. Offline, use the plan's cached lock.

    `reuse_recent` allows the files that were chosen earlier today for Python and the frameworks, which is quicker.
    """
    if isinstance(resolution, Locked):
        return resolution
    plan, services = resolution.plan, resolution.project.services
    check_buildable(plan)
    if services.offline:
        if cached := cached_lock(resolution) or cached_lock(replace(resolution, previous=None)):
            return attach_lock(resolution, cached)
        raise NetworkError("The cache has no lock for this request. Give --lock FILE, or run once without --offline.")

    with offering_alternatives(resolution), _explaining_conflicts(plan, services):
        fallbacks = on_other_pythons(plan, services.matrix)
        new = _lock_plan(plan, resolution.previous, services, fallbacks=fallbacks, reuse_recent=reuse_recent)
    cache_lock(new, plan, resolution.previous, services.cache)
    return attach_lock(resolution, new)


def attach_lock(planned: Planned, new: Lock) -> Locked:
    """Combine a plan with a lock that was made for it. The plan follows the lock if that has another Python."""
    plan: Plan | None = planned.plan
    if planned.environment.python != new.environment.python:
        plan = on_python(planned.plan, new.environment.python, planned.project.services.matrix)
    return Locked(
        project=planned.project,
        lock=replace(new, inputs=planned.inputs),
        plan=plan,
        previous=planned.previous,
        is_new=True,
        left_out=(plan or planned.plan).left_out,
        added_warnings=planned.added_warnings,
    )


def lock_with_repairs(plan: Plan, previous: Lock, repairs: Sequence[Repair], services: Services) -> Lock:
    """Return the previous lock with more repairs applied, changing as few other files as possible."""
    return replace(_lock_plan(plan, previous, services, repairs=repairs), inputs=previous.inputs)


@contextmanager
def offering_alternatives(resolution: Resolution) -> Iterator[None]:
    """If PyTorch's or NVIDIA's server cannot be reached, add the nearest options that do not need it to the error."""
    try:
        yield
    except NetworkError as error:
        if isinstance(resolution, Planned) and (error.source or "").startswith(("pytorch", "nvidia")):
            raise error.updated(alternatives=resolution.plan.alternatives) from None
        raise


def _lock_plan(
    plan: Plan,
    previous: Lock | None,
    services: Services,
    *,
    repairs: Sequence[Repair] = (),
    fallbacks: Iterable[Plan] = (),
    reuse_recent: bool = False,
) -> Lock:
    from envbuild import locking
    from envbuild.image.build.base_image import inspect_base
    from envbuild.image.build.image import built_metadata

    spec, cache, sources, reporter = plan.lock_spec, services.cache, services.online_sources, services.reporter
    with cache.in_use(), reporter.step("Lock"):
        system = locking.DEFAULT_BASE
        if spec.base:
            system = inspect_base(
                services.engine, spec.base, spec.environment.platform, previous.base if previous else None
            )
        new = locking.lock(
            spec,
            sources,
            cache,
            reporter,
            system=system,
            build_metadata=lambda lock: built_metadata(lock, services.engine, cache, sources, reporter),
            previous=previous,
            matrix=services.matrix,
            repairs=repairs,
            other_pythons=(fallback.lock_spec for fallback in fallbacks),
            reuse_recent=reuse_recent,
        )
    lockfile.check(new)
    return new


@contextmanager
def _explaining_conflicts(plan: Plan, services: Services) -> Iterator[None]:
    """Add the user's lines that cause a conflict, and options that avoid it, to an error raised while locking."""
    try:
        yield
    except NoToolchain as error:
        raise error.updated(alternatives=toolchain_alternatives(plan, services.matrix)) from None
    except ResolutionError as error:
        involved = [line for line in plan.package_lines if {line.name, line.requirement} & set(error.culprits)]
        lines = tuple(line.location for line in involved if line.location.line)
        alternatives = working_alternatives(error, plan, services.matrix, partial(_can_lock, services=services))
        raise error.updated(lines=lines, alternatives=alternatives) from None


def _can_lock(plan: Plan, services: Services) -> bool:
    from envbuild.locking import can_lock

    with suppress(NetworkError):  # an alternative may need a source that the original request did not
        return can_lock(plan.lock_spec, services.online_sources, services.cache, services.matrix)
    return False


def _check_destination(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is not a file. Give -o a file name, such as envbuild.lock.")
    check_replaceable(path, FileKind("an envbuild lock", '"environment"', (LOCK_FILE,)))


def _with_cached_python(planned: Planned) -> Planned:
    """Switch to the Python that the packages needed when they were last locked, so that their image can be found."""
    if not (planned.plan.lock_spec.user_packages.packages and (cached := cached_lock_for_other_python(planned))):
        return planned
    environment = cached.environment
    planned.project.services.reporter.note(f"Your packages need Python {environment.python}: {environment.name}.")
    return replace(planned, plan=attach_lock(planned, cached).plan or planned.plan)


def _only_adds_packages(planned: Planned, previous: Lock) -> bool:
    environment = planned.environment
    return environment.has_stack_of(previous.environment) and environment.python == previous.environment.python


def _base_image_has_moved(derived: Lock, previous: Lock, services: Services) -> bool:
    """Return whether `--base` added a base image to the project's lock, and its tag now names another image."""
    base = derived.base
    if services.offline or not base or (previous.base and previous.base.name == base.name):
        return False
    from envbuild.runtime.engine import images

    return images.pin(services.engine, base.name, derived.environment.platform) != base.digest
