"""Planning again, for what shows only while locking: the packages need another Python, or another framework."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from envbuild.errors import BadInput, ResolutionError
from envbuild.model.environment import Environment
from envbuild.model.options import Options
from envbuild.model.plan import Plan, Reason
from envbuild.model.request import Spec
from envbuild.resolver.planner import plan_request
from envbuild.resolver.user_packages import parse_requirement
from envbuild.services import Services

_OFFERED = 2
_MOST_PYTHONS = 3
"""How many others are tried for each alternative."""


def on_python(plan: Plan, python: str, services: Services) -> Plan | None:
    """Return the plan with another Python and the same stack, if its request and its files leave that open."""
    if not plan.options:
        return None
    environment = plan.environment
    for options in dict.fromkeys([plan.options, replace(plan.options, cuda=environment.cuda)]):
        other = _planned(options, plan, services, kept=replace(environment, python=python))
        if other and other.environment.python == python and other.environment.has_stack_of(environment):
            reason = Reason("python", f"Python {python}: your packages cannot be had for {environment.python}.")
            return replace(other, why=tuple(reason if old.topic == "python" else old for old in other.why))
    return None


def on_other_pythons(plan: Plan, services: Services) -> Iterator[Plan]:
    """Yield the plan on each other Python that is open to it, nearest first, and earlier ones before later."""
    if plan.options and not plan.options.python:
        yield from filter(None, (on_python(plan, python, services) for python in _other_pythons(plan, services)))


def working_alternatives(
    refusal: ResolutionError, plan: Plan, services: Services, can_lock: Callable[[Plan], bool]
) -> tuple[Options, ...]:
    """Return requests near to one whose packages could not be locked. Each has been tried."""

    def works(options: Options) -> bool:
        other = _planned(options, plan, services)
        if not other or other.missing:
            return False
        return can_lock(other) or any(map(can_lock, islice(on_other_pythons(other, services), _MOST_PYTHONS)))

    found = (next(filter(works, kind), None) for kind in _nearby(refusal, plan, services))
    return tuple(islice(filter(None, found), _OFFERED))


def _nearby(refusal: ResolutionError, plan: Plan, services: Services) -> Iterator[list[Options]]:
    """Yield kinds of change, the smallest first. Of each kind, one is enough."""
    options = plan.options
    if not options or not refusal.culprits:
        return
    if not next(on_other_pythons(plan, services), None):  # or else they have been tried
        yield [replace(options, python=python) for python in _other_pythons(plan, services)]

    moved = [_with_release(plan, options, *release) for release in refusal.suitable]
    yield [*moved, *(replace(other, python=None, cuda=None) for other in moved if other.python or other.cuda)]

    culprits = [wanted for wanted in map(parse_requirement, refusal.culprits) if wanted.versions]
    choices = [[wanted] for wanted in culprits] + ([culprits] if len(culprits) > 1 else [])
    loosened = []
    for chosen in choices:
        names = {wanted.name for wanted in chosen}
        rest = [text for text in options.packages if parse_requirement(text).name not in names]
        loosened.append(replace(options, packages=(*rest, *(wanted.name + wanted.extras for wanted in chosen))))
    yield loosened

    if options.as_of:
        yield [replace(options, as_of=None)]
    if not plan.environment.gpu:
        yield [replace(options, gpu=True, cpu=False)]


def _with_release(plan: Plan, options: Options, framework: str, version: str) -> Options:
    """Return the request with a framework added or moved. Its companions follow it."""
    specs = {spec.framework: spec for spec in plan.request.specs}
    companions = tuple((name, "") for name, _ in specs[framework].companions) if framework in specs else ()
    specs[framework] = Spec(framework, f"=={version}" if version else "", companions)
    words = [word for spec in specs.values() for word in spec.words(spec.framework)]
    return replace(options, specs=tuple(words), gpu=plan.request.gpu)


def _other_pythons(plan: Plan, services: Services) -> list[str]:
    every = services.matrix.pythons
    at = every.index(plan.environment.python)
    return [*reversed(every[:at]), *every[at + 1 :]]


def _planned(options: Options, like: Plan, services: Services, kept: Environment | None = None) -> Plan | None:
    read_machine = (lambda: services.machine) if like.for_this_machine else None
    with suppress(ResolutionError, BadInput):
        return plan_request(options, services.matrix, read_machine=read_machine, kept=kept)
    return None
