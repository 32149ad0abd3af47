"""Turning a failure to choose the user's packages into a refusal: who is at fault, and what would suit them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from envbuild.errors import Conflict, NoWheelForPython, ResolutionError
from envbuild.locking.direct import address_in
from envbuild.locking.names import framework_distributions, framework_of, parse, usual_name
from envbuild.locking.problem import Problem
from envbuild.locking.rules import Intrusion, OtherBuild, RuledSolver, Unsuitable
from envbuild.locking.solver import PackageSolver
from envbuild.locking.source_releases import WrongPython
from envbuild.locking.user_packages import Chooser
from envbuild.locking.uv import Unsatisfiable
from envbuild.model.environment import Framework
from envbuild.model.lock import name_in
from envbuild.model.lock_spec import UserPackages


def refusal_for(failure: ResolutionError, extras: UserPackages, chooser: Chooser) -> ResolutionError:
    """The refusal for packages that could not be chosen, with its culprits and the releases that would suit them."""
    texts = list(dict.fromkeys([*extras.packages, *extras.constraints]))
    failures: dict[frozenset[str], ResolutionError | None] = {frozenset(texts): failure}

    def fails(some: Sequence[str]) -> bool:
        key = frozenset(some)
        if key not in failures:
            try:
                chooser.solve(_among(extras.packages, some), _among(extras.constraints, some))
                failures[key] = None
            except ResolutionError as refusal:
                failures[key] = refusal
        return failures[key] is not None

    # Each question is a run of the solver, and of a hundred pins its explanation names few.
    suspects = [
        text for text in texts if isinstance(failure, Unsatisfiable) and name_in(text) in failure.explanation.words
    ]
    culprits = smallest_failing(suspects if suspects and fails(suspects) else texts, fails)
    fails(culprits)
    failure = failures[frozenset(culprits)] or failure
    refusal = _worded(failure, culprits, chooser)
    packages, constraints = _among(extras.packages, culprits), _among(extras.constraints, culprits)
    releases = _better_releases(failure, packages, constraints, chooser)
    suitable = tuple((release.name, release.version) for release in releases)
    return refusal.updated(culprits=tuple(culprits), suitable=suitable)


def is_on_every_python(failure: ResolutionError) -> bool:
    """Whether it is plain that another Python would fail alike."""
    if isinstance(failure, Unsatisfiable):
        return bool(failure.explanation.unknown)
    return isinstance(failure, Intrusion | OtherBuild)


def smallest_failing(
    items: Sequence[str], fails: Callable[[Sequence[str]], bool], beside: Sequence[str] = ()
) -> list[str]:
    """Some of `items`, of which none can be spared, that fail together with `beside`. All of them together do.

    This is Junker's QuickXplain, which asks a number of times that grows with the logarithm of the items.
    """
    if beside and fails(beside):
        return []
    if len(items) <= 1:
        return list(items)
    front, back = items[: len(items) // 2], items[len(items) // 2 :]
    from_back = smallest_failing(back, fails, [*beside, *front])
    return smallest_failing(front, fails, [*beside, *from_back]) + from_back


def _among(texts: Sequence[str], some: Sequence[str]) -> list[str]:
    return [text for text in texts if text in some]


def _worded(failure: ResolutionError, culprits: Sequence[str], chooser: Chooser) -> ResolutionError:
    who = " and ".join(culprits)
    python = chooser.solver.indexes.python
    is_pinned = any(not address_in(text) and parse(text).specifier for text in culprits)
    relax = ", or relax the pin" if is_pinned else ""
    if isinstance(failure, Intrusion):
        if name := next(filter(None, map(framework_of, failure.found)), None):
            return Conflict(f"{who} needs {name}. Add {name} to the request, so that one CUDA stack is chosen for all.")
        return Conflict(
            f"{who} would bring a second CUDA stack ({', '.join(failure.found)}). Choose a build without one."
        )
    if isinstance(failure, OtherBuild):
        return Conflict(
            f"{who} would overwrite the files of {failure.framework}, because {failure.found} is another build of it. "
            "An image can hold only one build, so leave that package out."
        )
    if isinstance(failure, Unsuitable):
        return Conflict(
            f"{who} would not work here: {failure.message}. Choose another release of the framework{relax}."
        )
    if isinstance(failure, WrongPython):
        return NoWheelForPython(
            f"{who} cannot be installed on Python {python}: {failure.message}. Choose another --python{relax}."
        )
    if not isinstance(failure, Unsatisfiable):
        return failure

    explanation = failure.explanation
    if explanation.unknown:
        name = explanation.unknown[0]
        return Conflict(f"No Python index has a package named {name}. Check its spelling, or name its index.")
    if explanation.absent and is_pinned:
        return Conflict(
            f"No Python index has {explanation.absent} for this Python. Check the version, or relax the pin."
        )
    return Conflict(
        f"{who} cannot be installed with this framework on Python {python}. "
        f"Try another release of the framework, another --python or a later --as-of{relax}.\n{explanation.text}"
    )


def _better_releases(
    failure: ResolutionError, packages: Sequence[str], constraints: Sequence[str], chooser: Chooser
) -> tuple[Framework, ...]:
    """Releases that meet the rule that was broken, or else the newest that the culprits can be solved with."""
    facts, indexes = chooser.facts, chooser.solver.indexes
    if isinstance(failure, Unsuitable) and failure.rules:
        return facts.releases_meeting(failure.rules)
    if isinstance(failure, Intrusion):
        return tuple(Framework(name, "") for name in dict.fromkeys(filter(None, map(framework_of, failure.found))))
    if is_on_every_python(failure) or any(map(address_in, packages)):
        return ()
    if isinstance(failure, WrongPython):
        pythons = [python for python in failure.pythons if python in facts.matrix.pythons]
        indexes = indexes.for_python(pythons[-1]) if pythons else indexes

    ours = {one.name: one for one in facts.environment.frameworks if one.name in framework_distributions()}
    routes = chooser.problem.routes
    usual = {name: index for name, index in routes.only.items() if name not in framework_distributions()}
    problem = Problem([*packages, *map(usual_name, ours)], constraints, routes=replace(routes, only=usual))
    calendar = replace(chooser.calendar([*packages, *constraints]), indexes=indexes)
    unbound = replace(facts, environment=replace(facts.environment, frameworks=(), gpu=None))
    solver = RuledSolver(PackageSolver(indexes), unbound, calendar, own=None)
    try:
        versions = solver.solve(problem, find_sources=True).versions
    except ResolutionError:
        return ()
    found = [facts.known_release(name, versions[usual_name(name)]) for name in ours]
    return tuple(release for release in found if release and release.version != ours[release.name].version)
