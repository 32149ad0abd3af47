"""The candidates that locking tries after a plan, and the options to suggest when none of them can be locked.

Planning uses no network, so only locking can discover that the user's packages need another Python or another
framework. Fallbacks are planned one at a time, as locking asks for them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from envbuild.errors import BadInput, ResolutionError
from envbuild.matrix import Matrix
from envbuild.model.environment import Environment
from envbuild.model.options import Options
from envbuild.model.plan import Plan, Reason
from envbuild.model.request import Spec
from envbuild.resolver.alternatives import requests_with_nvcc
from envbuild.resolver.parse import to_options
from envbuild.resolver.planner import plan_request
from envbuild.resolver.python_choice import fallback_pythons
from envbuild.resolver.solver import FrameworkSolver, ReadMachine
from envbuild.resolver.user_packages import parse_requirement

if TYPE_CHECKING:
    from envbuild.project.readers.findings import DependencyFiles

_MAX_ALTERNATIVES = 2
_MAX_PYTHONS = 3
"""The number of fallback Pythons that are tried for each alternative."""


def on_python(plan: Plan, python: str, matrix: Matrix) -> Plan | None:
    """Return a plan with the same frameworks and CUDA on another Python, or None if the user's input forbids that."""
    if not plan.options:
        return None
    environment = plan.environment
    for options in dict.fromkeys([plan.options, replace(plan.options, cuda=environment.cuda)]):
        other = _plan_again(plan, options, matrix, kept=replace(environment, python=python))
        if other and other.environment.python == python and other.environment.has_stack_of(environment):
            reason = Reason(
                "python", f"Python {python}: your packages are not available for Python {environment.python}."
            )
            return replace(other, why=tuple(reason if old.topic == "python" else old for old in other.why))
    return None


def on_other_pythons(plan: Plan, matrix: Matrix) -> Iterator[Plan]:
    """Yield the fallback candidates of a plan in order of preference: the same frameworks on each other Python."""
    if plan.options and not plan.options.python:
        pythons = fallback_pythons(plan.environment.python, matrix)
        yield from filter(None, (on_python(plan, python, matrix) for python in pythons))


def working_alternatives(
    error: ResolutionError, plan: Plan, matrix: Matrix, can_lock: Callable[[Plan], bool]
) -> tuple[Options, ...]:
    """Return options to suggest for a plan that failed to lock with `error`. Each has been checked with `can_lock`."""

    def works(options: Options) -> bool:
        other = _plan_again(plan, options, matrix)
        if not other or other.missing:
            return False
        return can_lock(other) or any(map(can_lock, islice(on_other_pythons(other, matrix), _MAX_PYTHONS)))

    found = (next(filter(works, group), None) for group in _changes_to_try(error, plan, matrix))
    return tuple(islice(filter(None, found), _MAX_ALTERNATIVES))


def toolchain_alternatives(plan: Plan, matrix: Matrix) -> tuple[Options, ...]:
    """Return options to suggest for a plan that must compile CUDA code, but whose CUDA version has no nvcc."""
    requests = requests_with_nvcc(matrix, plan.request, plan.request.target(plan.machine))
    alternatives = tuple(to_options(request, matrix) for request in requests)
    if not plan.options:
        return alternatives

    # A request without dependency files should not wait for the readers to load.
    from envbuild.resolver.file_errors import with_files
    from envbuild.resolver.file_search import FileSearch

    solver = FrameworkSolver(matrix, _same_machine(plan))
    return with_files(alternatives, FileSearch(plan.options, _read_again(plan, plan.options), solver))


def _changes_to_try(error: ResolutionError, plan: Plan, matrix: Matrix) -> Iterator[list[Options]]:
    """Yield groups of changed options, the smallest kind of change first. One suggestion from each group is enough."""
    options = plan.options
    if not options or not error.culprits:
        return
    if not next(on_other_pythons(plan, matrix), None):  # otherwise locking has already tried the other Pythons
        yield [replace(options, python=python) for python in fallback_pythons(plan.environment.python, matrix)]

    moved = [_with_release(plan, options, *release) for release in error.suitable]
    yield [*moved, *(replace(other, python=None, cuda=None) for other in moved if other.python or other.cuda)]

    pins = [requirement for requirement in map(parse_requirement, error.culprits) if requirement.versions]
    subsets = [[pin] for pin in pins] + ([pins] if len(pins) > 1 else [])
    unpinned = []
    for subset in subsets:
        names = {pin.name for pin in subset}
        rest = [text for text in options.packages if parse_requirement(text).name not in names]
        unpinned.append(replace(options, packages=(*rest, *(pin.name + pin.extras for pin in subset))))
    yield unpinned

    if options.as_of:
        yield [replace(options, as_of=None)]
    if not plan.environment.gpu:
        yield [replace(options, gpu=True, cpu=False)]


def _with_release(plan: Plan, options: Options, framework: str, version: str) -> Options:
    """Return `options` with a framework added or set to `version`. Companions such as torchvision are unpinned."""
    specs = {spec.framework: spec for spec in plan.request.specs}
    companions = tuple((name, "") for name, _ in specs[framework].companions) if framework in specs else ()
    specs[framework] = Spec(framework, f"=={version}" if version else "", companions)
    words = [word for spec in specs.values() for word in spec.words(spec.framework)]
    return replace(options, specs=tuple(words), gpu=plan.request.gpu)


def _plan_again(plan: Plan, options: Options, matrix: Matrix, kept: Environment | None = None) -> Plan | None:
    """Plan other options for the same machine as `plan`. Return None if they cannot be planned."""
    with suppress(ResolutionError, BadInput):
        files = _read_again(plan, options)
        return plan_request(options, matrix, read_machine=_same_machine(plan), kept=kept, files=files)
    return None


def _read_again(plan: Plan, options: Options) -> "DependencyFiles":
    """Interpret the plan's cached files for other options. --cpu and --cuda can select other optional groups."""
    from envbuild.project.readers.files import read_files

    return read_files(options, file_cache=plan.file_cache)


def _same_machine(plan: Plan) -> ReadMachine | None:
    machine = plan.machine
    return (lambda: machine) if machine else None
