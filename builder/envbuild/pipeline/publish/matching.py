"""Whether an image that was made elsewhere will do for a goal."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from envbuild.errors import EnvbuildError
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.versions import numbers
from envbuild.model import labels
from envbuild.model.environment import Environment, Framework
from envbuild.model.lock_spec import UserPackages
from envbuild.model.machine import Machine
from envbuild.model.plan import Plan
from envbuild.model.request import Request, Spec
from envbuild.pipeline import Goal
from envbuild.resolver.naming import environment_name, release_word
from envbuild.resolver.solver import solve
from envbuild.services import Services


@dataclass(frozen=True)
class Matcher:
    """Judges images by their labels. For a plan, other releases that its request allows will do too, unless `exact`."""

    goal: Goal
    services: Services
    exact: bool = False

    @property
    def takes_substitutes(self) -> bool:
        return not (self.exact or self.goal.lock or self.goal.local_directories or self.goal.packed)

    def choices(self, names: Collection[str]) -> list["Matcher"]:
        """Return the environments among these that will do: the planned one, then native ones, newest first."""
        found = [self] if self.goal.environment.name in names else []
        if self.takes_substitutes and self.goal.plan:
            others = sorted(self._substitutes(self.goal.plan, names), key=_preference, reverse=True)
            found += [replace(self, goal=Goal(plan, contents=self.goal.contents)) for plan in others]
        return found

    def objection(self, found: Mapping[str, str]) -> str | None:
        """Say why an image with these labels will not do, or return None if it will."""
        goal, matrix = self.goal, self.services.matrix
        if not (held := labels.environment_in(found)):
            return "its labels are not those of an image that this envbuild reads"
        if not goal.accepts_builds(found):
            return "its packages were built from other code, or for other cards"
        if goal.lock or not goal.plan:
            return None if goal.is_labelled(found) else "it was built from another lock"
        if _identity(held) != _identity(goal.environment):
            return f"it holds {held.description}"

        # Another release of envbuild may word a plain recipe otherwise. What the user adds must be there to the letter.
        lock_spec = goal.plan.lock_spec
        if (self.exact or lock_spec.user_packages != UserPackages() or lock_spec.base) and not goal.is_labelled(found):
            return "it was made from another recipe"
        target = Machine() if self.exact else goal.plan.request.target(self.services.machine)
        if incompatibility(goal.environment, target, matrix):  # nothing would do better
            return None
        problem = incompatibility(held, target, matrix)
        return problem.rstrip(".") if problem else None

    def _substitutes(self, plan: Plan, names: Collection[str]) -> Iterator[Plan]:
        """Yield the plans, other than this one, that its query allows and that have one of these names."""
        matrix, request, planned = self.services.matrix, plan.request, plan.environment
        releases = [self._published_releases(framework, names) for framework in planned.frameworks]
        pythons = [request.python] if request.python else matrix.pythons
        toolkits: list[str | None] = [None]
        if planned.gpu:
            toolkits = [toolkit.version for toolkit in matrix.cuda.toolkits if request.allows_cuda(toolkit.version)]

        for frameworks, python, cuda in product(product(*releases), pythons, toolkits):
            name = environment_name(matrix, request, frameworks, python=python, cuda=cuda)
            if name in names and name != planned.name:
                with suppress(EnvbuildError):
                    narrowed = replace(request, specs=_narrowed(request, frameworks), python=python, cuda=cuda)
                    other = solve(narrowed, matrix, self.services.machine)
                    if other.environment.name == name:
                        yield other

    def _published_releases(self, framework: Framework, names: Collection[str]) -> list[Framework]:
        """Return the releases that occur in any of the names. It only keeps the combinations few: labels decide."""
        matrix, listed = self.services.matrix, " ".join(names)
        releases = (replace(framework, version=one.version) for one in matrix.frameworks[framework.name].releases)
        return [release for release in releases if release_word(matrix, release) in listed]


def _narrowed(request: Request, frameworks: Sequence[Framework]) -> tuple[Spec, ...]:
    specs = {spec.framework: spec for spec in request.specs}
    for framework in frameworks:
        spec = specs.get(framework.name, Spec(framework.name))
        specs[framework.name] = spec._replace(versions=f"{spec.versions},=={framework.version}".lstrip(","))
    return tuple(specs.values())


def _identity(environment: Environment) -> tuple[object, ...]:
    """Return what labels tell of an environment, its cards aside."""
    return environment.name, environment.title, environment.python, environment.cuda


def _preference(plan: Plan) -> tuple[object, ...]:
    environment = plan.environment
    versions = [
        *(framework.version for framework in environment.frameworks),
        environment.cuda or "",
        environment.python,
    ]
    return plan.fit != "jit", *map(numbers, versions)
