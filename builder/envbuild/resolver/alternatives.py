"""Similar requests to suggest when a request fails, or needs a package source that may be unreachable.

Each suggestion is checked by running the same search that would run if the user typed it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import NamedTuple, TypeGuard

from envbuild import frameworks
from envbuild.errors import DriverTooOld
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_floor
from envbuild.matrix.versions import major, numbers
from envbuild.model.machine import Gpu, Machine
from envbuild.model.options import Options
from envbuild.model.request import Request, Spec
from envbuild.resolver.candidates import Candidate, candidates
from envbuild.resolver.choice import Choice
from envbuild.resolver.incompatibility import Incompatibility, Stage
from envbuild.resolver.search import search
from envbuild.resolver.toolchain import toolchain_for
from envbuild.resolver.user_packages import unpinned

_MAX_ALTERNATIVES = 3


def alternatives(matrix: Matrix, request: Request, machine: Machine, problem: Incompatibility) -> list[Request]:
    """Return requests that work and are similar to a failed one. `machine` is the hardware that it was planned for."""
    nearby = _NearbyRequests(matrix, machine)
    requests = nearby.with_smaller_changes(
        request, upgrade_driver=problem.kind is DriverTooOld or problem.stage == Stage.FLAW
    )
    if problem.stage == Stage.DEVICE:
        requests = chain(requests, [replace(_on_cpu(request), gpu=not request.gpu)])
    found = nearby.working(chain(nearby.without_culprits(request, problem), requests), _MAX_ALTERNATIVES)
    found = found or nearby.working(nearby.with_larger_changes(request), _MAX_ALTERNATIVES)
    return found or nearby.working(_single_frameworks(matrix, request), 1)


def standard_source_alternatives(matrix: Matrix, request: Request, machine: Machine) -> list[Request]:
    """Return similar requests that work and need only PyPI, conda-forge and Debian."""
    nearby = _NearbyRequests(matrix, machine, standard_only=True)
    plain = replace(request, cuda=None)
    # PyPI's GPU wheel of torch also runs on the CPU; TensorFlow and Theano need no CUDA there.
    other_device = replace(_on_cpu(plain), gpu=not request.gpu, any_gpu=not request.gpu)
    if not request.gpu:
        nearby = _NearbyRequests(matrix, Machine(), standard_only=True)
        found = nearby.working(nearby.with_smaller_changes(other_device), 1)
    else:
        same_gpu = chain(nearby.with_smaller_changes(plain), nearby.with_newer_driver(plain, any_versions=True))
        found = nearby.working(same_gpu, 1) + nearby.working([other_device], 1)
    return found or nearby.working(chain(nearby.with_larger_changes(plain), _single_frameworks(matrix, request)), 1)


def requests_with_nvcc(matrix: Matrix, request: Request, machine: Machine) -> list[Request]:
    """Return the most similar request whose CUDA version has nvcc.

    If that request needs a source such as PyTorch's index, also return the most similar one that does not.
    """
    request = replace(request, gpu=True)
    found = (
        next(_NearbyRequests(matrix, machine, standard_only=only).with_nvcc(request), None) for only in (False, True)
    )
    return list({_outcome(search(matrix, other, other.target(machine))): other for other in found if other}.values())


def _outcome(choice: Choice | Incompatibility) -> object:
    """Return a key that is equal for two choices with the same releases, Python and CUDA."""
    if isinstance(choice, Incompatibility):
        return None
    return (*map(str, choice.releases), choice.python, choice.stack and choice.stack.cuda)


class _Distance(NamedTuple):
    """How far a release is from what a spec asks for. The fields are in order of importance."""

    is_outside_spec: bool
    minor_versions: int
    is_unbuildable: bool
    patch_versions: int


class _NearbyRequests:
    """Generates variations of a request, starting with the smallest change."""

    def __init__(self, matrix: Matrix, machine: Machine, *, standard_only: bool = False) -> None:
        self._matrix, self._machine, self._standard_only = matrix, machine, standard_only

    def working(self, requests: Iterable[Request], limit: int) -> list[Request]:
        """Return up to `limit` of these requests that work, skipping those that repeat an earlier result."""
        found: dict[object, Request] = {}
        for request in requests:
            choice = search(self._matrix, request, self._machine_of(request))
            if self._is_acceptable(choice):
                found.setdefault(_outcome(choice), request)
            if len(found) == limit:
                break
        return list(found.values())

    def without_culprits(self, request: Request, problem: Incompatibility | Choice) -> Iterator[Request]:
        """Yield the request with more and more of the user's conflicting version pins removed."""
        while isinstance(problem, Incompatibility) and problem.culprits:
            request = replace(request, user_packages=unpinned(request.user_packages, problem.culprits))
            problem = search(self._matrix, request, self._machine_of(request))
            yield request

    def with_smaller_changes(self, request: Request, *, upgrade_driver: bool = False) -> Iterator[Request]:
        """Yield requests for the same frameworks and GPU, with another Python, CUDA, release or driver."""
        loose = replace(request, python=None, cuda=None)
        yield from dict.fromkeys((request, replace(request, python=None), replace(request, cuda=None), loose))
        moved = [
            nearest for spec in reversed(request.specs) for nearest in self._with_nearest_releases(request, [spec])
        ]
        if not moved and len(request.specs) > 1:
            moved = list(self._with_nearest_releases(request, request.specs))
        if not moved and loose != request:
            moved = list(self._with_nearest_releases(loose, request.specs))
        yield from moved
        if upgrade_driver:
            yield from self.with_newer_driver(request)

    def with_newer_driver(self, request: Request, *, any_versions: bool = False) -> Iterator[Request]:
        """Yield the request with the oldest driver that would work. `any_versions` lets the releases change too."""
        if not self._machine.driver:
            return
        # With --driver the machine is not read, so the GPU must be named too.
        capabilities = sorted((gpu.capability for gpu in self._machine.gpus if gpu.capability), key=numbers)
        request = replace(
            request,
            gpu_model=request.gpu_model or (Gpu(capabilities[-1], capabilities[-1]) if capabilities else None),
            driver="9999",
        )
        requests = list(self._with_nearest_releases(request, request.specs)) if any_versions else [request]
        for moved in requests:
            choice = search(self._matrix, moved, self._machine_of(moved))
            if isinstance(choice, Choice) and choice.stack:
                floor = driver_floor(self._matrix, choice.stack.cuda, own=choice.uses_ptx)
                yield replace(moved, driver=major(floor))

    def with_nvcc(self, request: Request) -> Iterator[Request]:
        """Yield requests for the same frameworks and GPU that get nvcc, starting with the oldest major CUDA version."""
        majors = {major(version) for row in self._matrix.cuda.devel if row.nvcc for version in row.versions}
        for cuda, python in product(sorted(majors, key=numbers), dict.fromkeys((request.python, None))):
            for moved in self._with_nearest_releases(replace(request, cuda=cuda, python=python), request.specs):
                for other in (replace(moved, cuda=None), moved):
                    choice = search(self._matrix, other, self._machine_of(other))
                    if self._is_acceptable(choice) and toolchain_for(self._matrix, choice):
                        yield other

    def with_larger_changes(self, request: Request) -> Iterator[Request]:
        """Yield requests with fewer frameworks, for the CPU, or with other frameworks."""
        loose = replace(request, python=None, cuda=None)
        if len(request.specs) > 1:
            for spec in request.specs:
                yield from islice(self._nearest_alone(loose, spec), 1)
        if request.gpu:
            yield from islice(self._nearest_alone(_on_cpu(loose), request.specs[0]), 1)
        named = {spec.framework for spec in request.specs}
        yield from (replace(loose, specs=(Spec(name),)) for name in _trainable(self._matrix) if name not in named)

    def _nearest_alone(self, request: Request, spec: Spec) -> Iterator[Request]:
        return self._with_nearest_releases(replace(request, specs=(spec,)), [spec])

    def _with_nearest_releases(self, request: Request, specs: Sequence[Spec]) -> Iterator[Request]:
        """Yield the request with `specs` pinned to the nearest releases that work. Yield nothing if none works."""
        orders = {spec.framework: self._by_distance(spec, gpu=request.gpu) for spec in specs}
        choice = search(self._matrix, request, self._machine_of(request), orders, standard_only=self._standard_only)
        if isinstance(choice, Choice) and not choice.missing:
            pins = {
                release.name: release.spec._replace(versions=f"=={release.version}")
                for release in choice.releases
                # A back end that was left open could end up needing a non-standard source.
                if release.name in orders or self._standard_only
            }
            yield replace(request, specs=tuple(({spec.framework: spec for spec in request.specs} | pins).values()))

    def _by_distance(self, spec: Spec, *, gpu: bool) -> list[Candidate]:
        """Return all of a framework's releases: those that match the spec first, then the rest, nearest first."""
        anything = Spec(spec.framework, "", tuple((name, "") for name, _ in spec.companions))
        releases = candidates(self._matrix, anything, gpu=gpu)
        admitted = [release.version for release in candidates(self._matrix, spec, gpu=gpu)]
        wanted = numbers(admitted[0] if admitted else spec.versions.partition(",")[0] or releases[0].version)
        minors = sorted({numbers(release.version)[:2] for release in releases} | {wanted[:2]})

        exact = len(wanted) > 2 and len(admitted) < 2

        def distance(release: Candidate) -> _Distance:
            version = numbers(release.version)
            steps = minors.index(version[:2]) - minors.index(wanted[:2])
            patches = sum(version[2:3]) - wanted[2] if exact and not steps else 0
            unbuildable = any(rule.missing or rule.base_lacks for rule in release.rules)
            unbuildable |= bool(release.builds) and all(build.missing for build in release.builds)
            return _Distance(release.version not in admitted, abs(steps), unbuildable, abs(patches))

        return sorted(releases, key=distance)

    def _is_acceptable(self, choice: Choice | Incompatibility) -> TypeGuard[Choice]:
        return isinstance(choice, Choice) and (choice.uses_standard_sources or not self._standard_only)

    def _machine_of(self, request: Request) -> Machine:
        return request.target(self._machine)


def _single_frameworks(matrix: Matrix, request: Request) -> Iterator[Request]:
    """Yield a request for each training framework on its own, keeping only the original request's matrix."""
    return (Request((Spec(name),), options=Options(matrix=request.options.matrix)) for name in _trainable(matrix))


def _trainable(matrix: Matrix) -> list[str]:
    return [name for name in matrix.primary if frameworks.has_profile(name)]


def _on_cpu(request: Request) -> Request:
    return replace(request, gpu=False, cuda=None, gpu_model=None, driver=None, any_gpu=False)
