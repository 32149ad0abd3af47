"""Getting a goal its lock, and keeping a project's lock up to date."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from envbuild.errors import BadInput, InvalidLock, NetworkError, NoToolchain, ResolutionError
from envbuild.model import lockfile
from envbuild.model.lock import LOCK_FILE, Lock, Repair, covers
from envbuild.model.options import PROJECT_FILES
from envbuild.model.plan import Plan
from envbuild.pipeline.following import with_current_contents
from envbuild.pipeline.goal import Goal
from envbuild.resolver.fallbacks import on_other_pythons, on_python, toolchain_alternatives, working_alternatives
from envbuild.services import Services
from envbuild.util.files import FileKind, check_replaceable


def sync(goal: Goal, services: Services) -> Goal:
    """Give a project's goal a current lock, and write that if it is the project's own.

    Where options only add to a locked project, as --jupyter does, the new lock is derived from the project's and kept
    in the store, so that the next command finds the same image. Any other goal gets no lock, and at most the Python
    that its packages were once found to need. Git branches and URLs that the project's lock does not pin are followed.
    """
    if goal.lock:
        return goal
    if goal.lock_path:
        locked = lock_goal(goal, services)
        assert locked.lock
        lockfile.write(locked.lock, goal.lock_path)
        return locked
    goal = with_current_contents(goal, services)
    if goal.project and goal.previous and _only_adds_to(goal.previous, goal):
        lock = _remembered(goal, services)
        if not lock or _base_has_moved(lock, goal.previous, services):
            lock = obtain_lock(goal, services)
        return _with_lock(goal, lock, services)
    return _on_remembered_python(goal, services)


def lock_goal(goal: Goal, services: Services) -> Goal:
    """Return the goal with its lock. Its plan and name change if its packages need another Python."""
    return goal if goal.lock else _with_lock(goal, obtain_lock(goal, services), services)


def repair_lock(goal: Goal, lock: Lock, repairs: Sequence[Repair], services: Services) -> Lock:
    """Return a lock of this goal with further repairs, and all else as it was. Nothing is written."""
    plan = _with_lock(goal, lock, services).plan
    assert plan
    with services.cache.in_use(), services.reporter.step("Lock"):
        repaired = _lock(plan, lock, services, repairs=repairs)
    lockfile.check(repaired)
    return replace(repaired, inputs=lock.inputs)


def keep_lock(goal: Goal, lock: Lock, services: Services) -> None:
    """Make a repaired lock the goal's: in the store, and in the project if it is the project's own."""
    _remember(goal, lock, services)
    if goal.lock_path:
        lockfile.write(lock, goal.lock_path)


def save_lock(goal: Goal, path: Path, services: Services) -> tuple[Goal, Lock | None, Lock]:
    """Write a goal's lock to a file. Return the goal as locked, the lock that was there, if any, and the new one."""
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is not a file. Give -o a file name, such as envbuild.lock.")
    old = read_if_valid(path)
    check_replaceable(path, FileKind("an envbuild lock", '"environment"', (LOCK_FILE,)))
    new = obtain_lock(goal, services)
    if new != old:
        lockfile.write(new, path)
    return _with_lock(goal, new, services), old, new


def lock_destination(goal: Goal, given: Path | None) -> Path:
    """Return the file for `envbuild lock` to write. Unless it is given, it is never the lock of another request."""
    path = goal.where_to_save(given)
    owner = next(filter(Path.is_file, map(path.with_name, PROJECT_FILES)), None) if path.name else None
    if owner and not (given or goal.project):
        raise BadInput(
            f"{path} belongs to {owner}, and this is another request. Give -o FILE, or change the project file and "
            "run `envbuild lock` with no request."
        )
    return path


def read_if_valid(path: Path) -> Lock | None:
    """Read a lock that is about to be replaced, and so may be missing or broken."""
    with suppress(FileNotFoundError, InvalidLock):
        return lockfile.read(path)
    return None


def obtain_lock(goal: Goal, services: Services, *, quick: bool = False) -> Lock:
    """Return the goal's lock, or lock its plan now. Offline, that is the lock which the plan was last given.

    The lock is for another Python than the plan's if the user's packages need that, and the request allows it.
    `quick` is for a lock that no file will hold: its Python and frameworks may have the files chosen earlier today.
    """
    if goal.lock:
        return goal.lock
    assert goal.plan
    goal.check_buildable()
    if services.offline:
        if lock := _remembered(goal, services) or _remembered(replace(goal, previous=None), services):
            return lock
        raise NetworkError("The store has no lock for this request. Give --lock FILE, or run once without --offline.")

    with (
        services.cache.in_use(),
        services.reporter.step("Lock"),
        offering_alternatives(goal),
        _advising(goal.plan, services),
    ):
        lock = _lock(
            goal.plan, goal.previous, services, others=on_other_pythons(goal.plan, services.matrix), quick=quick
        )
    lockfile.check(lock)
    _remember(goal, lock, services)
    return replace(lock, inputs=goal.inputs)


@contextmanager
def offering_alternatives(goal: Goal) -> Iterator[None]:
    """When PyTorch's or NVIDIA's server is out of reach, offer the nearest requests that do without it."""
    try:
        yield
    except NetworkError as error:
        if goal.plan and not goal.lock and (error.source or "").startswith(("pytorch", "nvidia")):
            raise error.updated(alternatives=goal.plan.alternatives) from None
        raise


def _lock(
    plan: Plan,
    previous: Lock | None,
    services: Services,
    *,
    repairs: Sequence[Repair] = (),
    others: Iterable[Plan] = (),
    quick: bool = False,
) -> Lock:
    # These are slow to load, and a known lock needs none of them.
    from envbuild.image.build.base_image import inspect_base
    from envbuild.image.build.image import built_metadata
    from envbuild.locking import DEBIAN_12, lock

    lock_spec, cache, sources, reporter = plan.lock_spec, services.cache, services.sources, services.reporter
    assert sources
    system = DEBIAN_12
    if lock_spec.base:
        system = inspect_base(services.engine, lock_spec.base, previous.base if previous else None)
    return lock(
        lock_spec,
        sources,
        cache,
        reporter,
        system=system,
        build_metadata=partial(built_metadata, cache=cache, sources=sources, reporter=reporter),
        previous=previous,
        matrix=services.matrix,
        repairs=repairs,
        others=(other.lock_spec for other in others),
        quick=quick,
    )


@contextmanager
def _advising(plan: Plan, services: Services) -> Iterator[None]:
    """Trace a conflict that shows only while locking to the user's lines, and find requests that avoid it."""
    try:
        yield
    except NoToolchain as refusal:
        raise refusal.updated(alternatives=toolchain_alternatives(plan, services.matrix)) from None
    except ResolutionError as refusal:
        guilty = [line for line in plan.package_lines if {line.name, line.requirement} & set(refusal.culprits)]
        lines = tuple(line.location for line in guilty if line.location.line)
        alternatives = working_alternatives(refusal, plan, services.matrix, partial(_can_lock, services=services))
        raise refusal.updated(lines=lines, alternatives=alternatives) from None


def _can_lock(plan: Plan, services: Services) -> bool:
    from envbuild.locking import can_lock

    assert services.sources
    with suppress(NetworkError):  # it may need a source that the refused request did not
        return can_lock(plan.lock_spec, services.sources, services.cache, services.matrix)
    return False


def _with_lock(goal: Goal, lock: Lock, services: Services) -> Goal:
    plan, python = goal.plan, lock.environment.python
    if plan and plan.environment.python != python:
        plan = on_python(plan, python, services.matrix)
    return replace(goal, plan=plan, lock=lock, is_lock_new=True)


def _on_remembered_python(goal: Goal, services: Services) -> Goal:
    """Plan for the Python that this goal was last locked for, so that its image is found without locking."""
    if not (goal.plan and goal.plan.lock_spec.user_packages.packages):
        return goal
    if not (lock := _remembered_on_other_python(goal, services)):
        return goal
    services.reporter.note(f"Your packages need Python {lock.environment.python}: {lock.environment.name}.")
    return replace(_with_lock(goal, lock, services), lock=None, is_lock_new=False)


def _only_adds_to(lock: Lock, goal: Goal) -> bool:
    return goal.environment.has_stack_of(lock.environment) and goal.environment.python == lock.environment.python


def _base_has_moved(derived: Lock, projects: Lock, services: Services) -> bool:
    """Whether an option added a base image to the project's lock, and its name now stands for another image."""
    base = derived.base
    if services.offline or not base or (projects.base and projects.base.name == base.name):
        return False
    from envbuild.runtime.engine import images

    return images.pin(services.engine, base.name) != base.digest


def _remember(goal: Goal, lock: Lock, services: Services) -> None:
    """Keep a lock in the store for the plan that was asked for, and for its own if that has another Python."""
    assert goal.plan
    text = lockfile.dumps(replace(lock, inputs=())).encode()
    for digest in {lockfile.spec_digest(goal.plan.lock_spec), lock.spec_digest}:
        services.cache.put([text], _store_name(digest, goal.previous, is_moved=digest != lock.spec_digest))


def _remembered(goal: Goal, services: Services) -> Lock | None:
    assert goal.plan
    lock = _remembered_on_other_python(goal, services)
    name = _store_name(lockfile.spec_digest(goal.plan.lock_spec), goal.previous, is_moved=False)
    if not lock and (path := services.cache.named(name)):
        lock = read_if_valid(path)
    if (
        not lock
        or not covers(lock.architectures, goal.plan.lock_spec.architectures)
        or goal.contents - lock.url_contents
    ):
        return None
    return replace(lock, inputs=goal.inputs)


def _remembered_on_other_python(goal: Goal, services: Services) -> Lock | None:
    assert goal.plan
    path = services.cache.named(_store_name(lockfile.spec_digest(goal.plan.lock_spec), goal.previous, is_moved=True))
    lock = read_if_valid(path) if path else None
    # The same recipe answers a request that names the plan's Python, and that one gets no other.
    return lock if lock and on_python(goal.plan, lock.environment.python, services.matrix) else None


def _store_name(digest: str, previous: Lock | None, *, is_moved: bool) -> str:
    """Return the name under which the store keeps the lock for a recipe, locked from this previous lock."""
    if previous:
        digest = lockfile.sha256(f"{digest} {lockfile.digest(previous)}".encode())
    return f"moved-lock-{digest}" if is_moved else f"lock-{digest}"
