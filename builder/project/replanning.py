"""Planning again, for what shows only while locking: the packages need another Python, or another framework."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from builder.errors import BadInput, Refusal
from builder.model.environment import Environment
from builder.model.plan import Plan, Reason
from builder.model.query import Spec
from builder.request import Request
from builder.resolve.extras import parse_requirement
from builder.resolve.planner import plan_request
from builder.services import Services

_OFFERED = 2
_MOST_PYTHONS = 3
"""How many others are tried for each alternative."""


def on_python(plan: Plan, python: str, services: Services) -> Plan | None:
    """Return the plan with another Python and the same stack, if its request and its files leave that open."""
    if not plan.request:
        return None
    environment = plan.environment
    for request in dict.fromkeys([plan.request, replace(plan.request, cuda=environment.cuda)]):
        other = _planned(request, plan, services, kept=replace(environment, python=python))
        if other and other.environment.python == python and other.environment.has_stack_of(environment):
            reason = Reason("python", f"Python {python}: your packages cannot be had for {environment.python}.")
            return replace(other, why=tuple(reason if old.topic == "python" else old for old in other.why))
    return None


def on_other_pythons(plan: Plan, services: Services) -> Iterator[Plan]:
    """Yield the plan on each other Python that is open to it, nearest first, and earlier ones before later."""
    if plan.request and not plan.request.python:
        yield from filter(None, (on_python(plan, python, services) for python in _other_pythons(plan, services)))


def working_alternatives(
    refusal: Refusal, plan: Plan, services: Services, can_lock: Callable[[Plan], bool]
) -> tuple[Request, ...]:
    """Return requests near to one whose packages could not be locked. Each has been tried."""

    def works(request: Request) -> bool:
        other = _planned(request, plan, services)
        if not other or other.missing:
            return False
        return can_lock(other) or any(map(can_lock, islice(on_other_pythons(other, services), _MOST_PYTHONS)))

    found = (next(filter(works, kind), None) for kind in _nearby(refusal, plan, services))
    return tuple(islice(filter(None, found), _OFFERED))


def _nearby(refusal: Refusal, plan: Plan, services: Services) -> Iterator[list[Request]]:
    """Yield kinds of change, the smallest first. Of each kind, one is enough."""
    request = plan.request
    if not request or not refusal.culprits:
        return
    if not next(on_other_pythons(plan, services), None):  # or else they have been tried
        yield [replace(request, python=python) for python in _other_pythons(plan, services)]

    moved = [_with_release(plan, request, *release) for release in refusal.suitable]
    yield [*moved, *(replace(other, python=None, cuda=None) for other in moved if other.python or other.cuda)]

    culprits = [wanted for wanted in map(parse_requirement, refusal.culprits) if wanted.versions]
    choices = [[wanted] for wanted in culprits] + ([culprits] if len(culprits) > 1 else [])
    loosened = []
    for chosen in choices:
        names = {wanted.name for wanted in chosen}
        rest = [text for text in request.packages if parse_requirement(text).name not in names]
        loosened.append(replace(request, packages=(*rest, *(wanted.name + wanted.extras for wanted in chosen))))
    yield loosened

    if request.as_of:
        yield [replace(request, as_of=None)]
    if not plan.environment.gpu:
        yield [replace(request, gpu=True, cpu=False)]


def _with_release(plan: Plan, request: Request, framework: str, version: str) -> Request:
    """Return the request with a framework added or moved. Its companions follow it."""
    specs = {spec.framework: spec for spec in plan.query.specs}
    companions = tuple((name, "") for name, _ in specs[framework].companions) if framework in specs else ()
    specs[framework] = Spec(framework, f"=={version}" if version else "", companions)
    words = [word for spec in specs.values() for word in spec.words(spec.framework)]
    return replace(request, specs=tuple(words), gpu=plan.query.gpu)


def _other_pythons(plan: Plan, services: Services) -> list[str]:
    every = services.matrix.pythons
    at = every.index(plan.environment.python)
    return [*reversed(every[:at]), *every[at + 1 :]]


def _planned(request: Request, like: Plan, services: Services, kept: Environment | None = None) -> Plan | None:
    read_machine = (lambda: services.machine) if like.for_this_machine else None
    with suppress(Refusal, BadInput):
        return plan_request(request, services.matrix, read_machine=read_machine, kept=kept)
    return None
