"""Explains why the user's packages cannot be locked: finds the requirements at fault, and suggests frameworks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from envbuild.errors import Conflict, NoWheelForPython, ResolutionError
from envbuild.locking.direct import parse_direct_reference
from envbuild.locking.names import framework_distributions, framework_of, main_distribution, parse_requirement
from envbuild.locking.pypi.problem import Problem
from envbuild.locking.pypi.rules import DuplicateFramework, RuleEnforcingSolver, RuleViolation, UnrequestedStack
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.pypi.source_releases import WrongPython
from envbuild.locking.pypi.user_packages import UserPackageSolver
from envbuild.locking.pypi.uv import Unsatisfiable
from envbuild.model.environment import Framework
from envbuild.model.lock_spec import UserPackages
from envbuild.model.names import name_in


def explain_conflict(error: ResolutionError, user_packages: UserPackages, solver: UserPackageSolver) -> ResolutionError:
    """Return an error for the user that names the conflicting requirements, and framework releases that may work."""
    lines = list(dict.fromkeys([*user_packages.packages, *user_packages.constraints]))
    errors: dict[frozenset[str], ResolutionError | None] = {frozenset(lines): error}

    def fails(subset: Sequence[str]) -> bool:
        key = frozenset(subset)
        if key not in errors:
            try:
                solver.solve(_only(user_packages.packages, subset), _only(user_packages.constraints, subset))
                errors[key] = None
            except ResolutionError as subset_error:
                errors[key] = subset_error
        return errors[key] is not None

    # Each test runs the solver, so the search starts from the few requirements that uv's explanation mentions.
    mentioned = error.explanation.words if isinstance(error, Unsatisfiable) else frozenset()
    suspects = [text for text in lines if name_in(text) in mentioned]
    culprits = smallest_failing(suspects if suspects and fails(suspects) else lines, fails)
    fails(culprits)
    error = errors[frozenset(culprits)] or error
    explained = _with_advice(error, culprits, solver.solver.indexes.python)
    packages, constraints = _only(user_packages.packages, culprits), _only(user_packages.constraints, culprits)
    releases = _suggest_releases(error, packages, constraints, solver)
    suitable = tuple((release.name, release.version) for release in releases)
    return explained.updated(culprits=tuple(culprits), suitable=suitable)


def fails_on_every_python(error: ResolutionError) -> bool:
    """Return whether an error clearly does not depend on the Python version, so that trying another is pointless."""
    if isinstance(error, Unsatisfiable):
        return bool(error.explanation.unknown)
    return isinstance(error, UnrequestedStack | DuplicateFramework)


def smallest_failing(
    items: Sequence[str], fails: Callable[[Sequence[str]], bool], background: Sequence[str] = ()
) -> list[str]:
    """Return a minimal subset of `items` that fails together with `background`. The full set must fail.

    This is Junker's QuickXplain algorithm. Its number of calls to `fails` grows logarithmically with the items.
    """
    if background and fails(background):
        return []
    if len(items) <= 1:
        return list(items)
    front, back = items[: len(items) // 2], items[len(items) // 2 :]
    from_back = smallest_failing(back, fails, [*background, *front])
    return smallest_failing(front, fails, [*background, *from_back]) + from_back


def _only(lines: Sequence[str], subset: Sequence[str]) -> list[str]:
    return [text for text in lines if text in subset]


def _with_advice(error: ResolutionError, culprits: Sequence[str], python: str) -> ResolutionError:
    """Reword a solver's error so that it names the requirements at fault and says what to try next."""
    subject = " and ".join(culprits)
    is_pinned = any(not parse_direct_reference(text) and parse_requirement(text).specifier for text in culprits)
    relax = ", or relax the pin" if is_pinned else ""
    if isinstance(error, UnrequestedStack):
        if name := next(filter(None, map(framework_of, error.distributions)), None):
            return Conflict(
                f"{subject} needs {name}. Add {name} to the request, so that all the frameworks share one CUDA version."
            )
        return Conflict(
            f"{subject} would install a second CUDA stack ({', '.join(error.distributions)}). "
            "Choose a build of the package that does not depend on its own CUDA libraries."
        )
    if isinstance(error, DuplicateFramework):
        return Conflict(
            f"{subject} would overwrite the files of {error.framework}, because {error.distribution} is another build "
            "of that framework. An image can hold only one build, so leave that package out."
        )
    if isinstance(error, RuleViolation):
        return Conflict(
            f"{subject} would not work here: {error.message}. Choose another release of the framework{relax}."
        )
    if isinstance(error, WrongPython):
        return NoWheelForPython(
            f"{subject} cannot be installed on Python {python}: {error.message}. Choose another --python{relax}."
        )
    if not isinstance(error, Unsatisfiable):
        return error

    explanation = error.explanation
    if explanation.unknown:
        name = explanation.unknown[0]
        return Conflict(f"No Python index has a package named {name}. Check the spelling, or add the package's index.")
    if explanation.missing_version and is_pinned:
        return Conflict(
            f"No Python index has {explanation.missing_version} for this Python. Check the version, or relax the pin."
        )
    return Conflict(
        f"{subject} cannot be installed with this framework on Python {python}. "
        f"Try another release of the framework, another --python or a later --as-of{relax}.\n{explanation.text}"
    )


def _suggest_releases(
    error: ResolutionError, packages: Sequence[str], constraints: Sequence[str], solver: UserPackageSolver
) -> tuple[Framework, ...]:
    """Return framework releases that satisfy the violated rule, or else the newest that work with the packages."""
    facts, indexes = solver.facts, solver.solver.indexes
    if isinstance(error, RuleViolation) and error.rules:
        return facts.releases_satisfying(error.rules)
    if isinstance(error, UnrequestedStack):
        names = dict.fromkeys(filter(None, map(framework_of, error.distributions)))
        return tuple(Framework(name, "") for name in names)
    if fails_on_every_python(error) or any(map(parse_direct_reference, packages)):
        return ()
    if isinstance(error, WrongPython):
        pythons = [python for python in error.pythons if python in facts.matrix.pythons]
        indexes = indexes.for_python(pythons[-1]) if pythons else indexes

    # Solve again with the frameworks unpinned and no cutoff date, to see which releases uv picks.
    distributions, routes = framework_distributions(), solver.problem.routes
    current = {name: version for name, version in facts.framework_versions.items() if name in distributions}
    exclusive = {name: index for name, index in routes.exclusive.items() if name not in distributions}
    requirements = [*packages, *map(main_distribution, current)]
    problem = Problem(requirements, constraints, routes=replace(routes, exclusive=exclusive))
    history = replace(solver.history([*packages, *constraints]), indexes=indexes)
    general_facts = replace(facts, environment=replace(facts.environment, frameworks=(), gpu=None))
    unpinned_solver = RuleEnforcingSolver(PackageSolver(indexes), general_facts, history, framework_packages=None)
    try:
        versions = unpinned_solver.solve(problem, find_sources=True).versions
    except ResolutionError:
        return ()
    releases = [facts.known_release(name, versions[main_distribution(name)]) for name in current]
    return tuple(release for release in releases if release and release.version != current[release.name])
