"""Deciding from an image's labels whether it can be used in place of building one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from envbuild.errors import EnvbuildError
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.versions import numbers
from envbuild.model import labels
from envbuild.model.environment import Environment, Framework
from envbuild.model.lock import covers
from envbuild.model.lock_spec import UserPackages
from envbuild.model.machine import Machine
from envbuild.model.plan import Plan
from envbuild.model.request import Request, Spec
from envbuild.pipeline.packing import NO_ARCHIVES, Archives
from envbuild.pipeline.resolution import Locked, Planned, Resolution
from envbuild.resolver.naming import environment_name, release_word
from envbuild.resolver.solver import solve
from envbuild.services import Services


@dataclass(frozen=True)
class ImageQuery:
    """A description of the image that is wanted.

    A lock accepts only its own image. A plan also accepts a substitute, unless `exact` is set: a published image with
    other releases that the user's options allow.
    """

    resolution: Resolution
    archives: Archives = NO_ARCHIVES
    exact: bool = False

    @property
    def services(self) -> Services:
        return self.resolution.project.services

    @property
    def accepts_substitutes(self) -> bool:
        is_general = isinstance(self.resolution, Planned) and not self.resolution.local_packages
        return is_general and not (self.exact or self.archives.application)

    def without_application(self) -> "ImageQuery":
        """Return the query for the environment's image, on which the application layer is built."""
        return ImageQuery(self.resolution.without_application(), self.archives.without_application(), exact=True)

    def matches_exactly(self, image_labels: Mapping[str, str]) -> bool:
        """Return whether the labels are those of an image of this very lock or plan."""
        key, value = self.resolution.identity_label
        environment = labels.environment_in(image_labels)
        if not environment or environment.name != self.resolution.environment.name:
            return False
        return image_labels[key] == value and self.matches_sources_and_gpus(image_labels)

    def matches_sources_and_gpus(self, image_labels: Mapping[str, str]) -> bool:
        """Return whether an image was built from the project's present files and commits, for the wanted GPUs."""
        if bool(image_labels.get(labels.CARRIES)) != bool(self.archives.application):
            return False
        if self.archives.label and image_labels.get(labels.CODE) != self.archives.label:
            return False
        if isinstance(self.resolution, Locked):  # the lock's digest covers its commits and GPUs
            return True
        has_commits = self.resolution.urls.ids.issubset(image_labels.get(labels.CONTENTS, "").split(","))
        compiled_for = image_labels.get(labels.ARCHITECTURES, "").replace(",", " ").split()
        return has_commits and covers(compiled_for, self.resolution.plan.lock_spec.architectures)

    def mismatch(self, image_labels: Mapping[str, str]) -> str | None:
        """Return the reason why an image with these labels cannot be used, or None if it can."""
        resolution, matrix = self.resolution, self.services.matrix
        if not (environment := labels.environment_in(image_labels)):
            return "this version of envbuild cannot read its labels"
        if not self.matches_sources_and_gpus(image_labels):
            return "its packages were built from other code, or for other GPUs"
        if isinstance(resolution, Locked):
            return None if self.matches_exactly(image_labels) else "it was built from another lock"
        if _versions(environment) != _versions(resolution.environment):
            return f"it holds {environment.description}"

        # Another envbuild release may pin the frameworks differently, but the user's own additions must be identical.
        spec = resolution.plan.lock_spec
        must_be_exact = self.exact or spec.user_packages != UserPackages() or spec.base
        if must_be_exact and not self.matches_exactly(image_labels):
            return "it was built from other requirements"
        target = Machine() if self.exact else resolution.plan.request.target(self.services.machine)
        if incompatibility(resolution.environment, target, matrix):  # a new build would not support the GPU either
            return None
        problem = incompatibility(environment, target, matrix)
        return problem.rstrip(".") if problem else None

    def candidates(self, names: Collection[str]) -> list["ImageQuery"]:
        """Return a query for each acceptable environment among `names`: the planned one, then the best substitutes."""
        resolution = self.resolution
        found = [self] if resolution.environment.name in names else []
        if self.accepts_substitutes and isinstance(resolution, Planned):
            plans = sorted(_substitutes(resolution.plan, names, self.services), key=_preference, reverse=True)
            found += [replace(self, resolution=replace(resolution, plan=plan, added_warnings=())) for plan in plans]
        return found


def _substitutes(plan: Plan, names: Collection[str], services: Services) -> Iterator[Plan]:
    """Yield the other plans that the same request allows and whose names are among `names`."""
    matrix, request, planned = services.matrix, plan.request, plan.environment
    releases = [_releases_in(names, framework, matrix) for framework in planned.frameworks]
    pythons = [request.python] if request.python else matrix.pythons
    toolkits: list[str | None] = [None]
    if planned.gpu:
        toolkits = [toolkit.version for toolkit in matrix.cuda.toolkits if request.allows_cuda(toolkit.version)]

    for frameworks, python, cuda in product(product(*releases), pythons, toolkits):
        name = environment_name(matrix, request, frameworks, python=python, cuda=cuda)
        if name in names and name != planned.name:
            with suppress(EnvbuildError):
                pinned = replace(request, specs=_pinned_specs(request, frameworks), python=python, cuda=cuda)
                other = solve(pinned, matrix, services.machine)
                if other.environment.name == name:
                    yield other


def _releases_in(names: Collection[str], framework: Framework, matrix: Matrix) -> list[Framework]:
    """Return the framework's releases that appear in any of the names, to limit the combinations that are tried."""
    text = " ".join(names)
    releases = (replace(framework, version=release.version) for release in matrix.frameworks[framework.name].releases)
    return [release for release in releases if release_word(matrix, release) in text]


def _pinned_specs(request: Request, frameworks: Sequence[Framework]) -> tuple[Spec, ...]:
    specs = {spec.framework: spec for spec in request.specs}
    for framework in frameworks:
        spec = specs.get(framework.name, Spec(framework.name))
        specs[framework.name] = spec._replace(versions=f"{spec.versions},=={framework.version}".lstrip(","))
    return tuple(specs.values())


def _versions(environment: Environment) -> tuple[object, ...]:
    return environment.name, environment.title, environment.python, environment.cuda


def _preference(plan: Plan) -> tuple[object, ...]:
    """Rank plans with native GPU code first, and then the newest frameworks, CUDA and Python."""
    environment = plan.environment
    frameworks = (framework.version for framework in environment.frameworks)
    return plan.fit != "jit", *map(numbers, [*frameworks, environment.cuda or "", environment.python])
