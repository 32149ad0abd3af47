"""The requests nearest to one that was refused, or that needs a source which may be out of reach.

Each is searched for before it is offered, exactly as it would be if it were typed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import TypeGuard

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
from envbuild.resolver.fit import Incompatibility, Stage
from envbuild.resolver.search import search
from envbuild.resolver.toolchain import toolchain_for
from envbuild.resolver.user_packages import unpinned

_OFFERED = 3


def alternatives(matrix: Matrix, request: Request, machine: Machine, miss: Incompatibility) -> list[Request]:
    """Return queries near to a refused one that resolve. `machine` is what that was planned for."""
    near = _Neighbours(matrix, machine)
    nearby = near.with_smaller_changes(request, upgrade_driver=miss.kind is DriverTooOld or miss.stage == Stage.FLAW)
    if miss.stage == Stage.DEVICE:
        nearby = chain(nearby, [replace(_on_cpu(request), gpu=not request.gpu)])
    found = near.working(chain(near.without_culprits(request, miss), nearby), _OFFERED)
    found = found or near.working(near.with_larger_changes(request), _OFFERED)
    return found or near.working(_plainest(matrix, request), 1)


def ordinary_alternatives(matrix: Matrix, request: Request, machine: Machine) -> list[Request]:
    """Return queries near to this one that resolve, and need only PyPI, conda-forge and Debian."""
    near = _Neighbours(matrix, machine, ordinary_only=True)
    plain = replace(request, cuda=None)
    # PyPI's GPU wheel of torch also runs on the CPU; TensorFlow and Theano need no CUDA there.
    other_device = replace(_on_cpu(plain), gpu=not request.gpu, any_gpu=not request.gpu)
    if not request.gpu:
        near = _Neighbours(matrix, Machine(), ordinary_only=True)
        found = near.working(near.with_smaller_changes(other_device), 1)
    else:
        same_card = chain(near.with_smaller_changes(plain), near.with_newer_driver(plain, any_versions=True))
        found = near.working(same_card, 1) + near.working([other_device], 1)
    return found or near.working(chain(near.with_larger_changes(plain), _plainest(matrix, request)), 1)


def requests_with_nvcc(matrix: Matrix, request: Request, machine: Machine) -> list[Request]:
    """Return the nearest query whose stack has nvcc; and, if that needs PyTorch's index, the nearest that does not."""
    request = replace(request, gpu=True)
    found = (next(_Neighbours(matrix, machine, ordinary_only=only).with_nvcc(request), None) for only in (False, True))
    return list({_outcome(search(matrix, other, other.target(machine))): other for other in found if other}.values())


def _outcome(choice: Choice | Incompatibility) -> object:
    """What tells two answers apart."""
    if isinstance(choice, Incompatibility):
        return None
    return (*map(str, choice.releases), choice.python, choice.stack and choice.stack.cuda)


class _Neighbours:
    """Proposes queries that differ from a given one, the smallest change first."""

    def __init__(self, matrix: Matrix, machine: Machine, *, ordinary_only: bool = False) -> None:
        self._matrix, self._machine, self._ordinary_only = matrix, machine, ordinary_only

    def working(self, queries: Iterable[Request], limit: int) -> list[Request]:
        """Return the first of these queries that resolve, each to another environment."""
        found: dict[object, Request] = {}
        for request in queries:
            choice = search(self._matrix, request, self._machine_of(request))
            if self._will_do(choice):
                found.setdefault(_outcome(choice), request)
            if len(found) == limit:
                break
        return list(found.values())

    def without_culprits(self, request: Request, miss: Incompatibility | Choice) -> Iterator[Request]:
        while isinstance(miss, Incompatibility) and miss.culprits:
            request = replace(request, user_packages=unpinned(request.user_packages, miss.culprits))
            miss = search(self._matrix, request, self._machine_of(request))
            yield request

    def with_smaller_changes(self, request: Request, *, upgrade_driver: bool = False) -> Iterator[Request]:
        """The same frameworks on the same card."""
        loose = replace(request, python=None, cuda=None)
        yield from dict.fromkeys((request, replace(request, python=None), replace(request, cuda=None), loose))
        moved = [nearest for spec in reversed(request.specs) for nearest in self._moving(request, [spec])]
        if not moved and len(request.specs) > 1:
            moved = list(self._moving(request, request.specs))
        if not moved and loose != request:
            moved = list(self._moving(loose, request.specs))
        yield from moved
        if upgrade_driver:
            yield from self.with_newer_driver(request)

    def with_newer_driver(self, request: Request, *, any_versions: bool = False) -> Iterator[Request]:
        if not self._machine.driver:
            return
        # With --driver the machine is not read, so the card must be named too.
        cards = sorted((card.capability for card in self._machine.gpus if card.capability), key=numbers)
        request = replace(
            request, gpu_model=request.gpu_model or (Gpu(cards[-1], cards[-1]) if cards else None), driver="9999"
        )
        queries = list(self._moving(request, request.specs)) if any_versions else [request]
        for moved in queries:
            choice = search(self._matrix, moved, self._machine_of(moved))
            if isinstance(choice, Choice) and choice.stack:
                floor = driver_floor(self._matrix, choice.stack.cuda, own=choice.uses_ptx)
                yield replace(moved, driver=major(floor))

    def with_nvcc(self, request: Request) -> Iterator[Request]:
        """The same frameworks on the same card, on the earliest major of CUDA that has nvcc for them."""
        majors = {major(version) for row in self._matrix.cuda.devel if row.nvcc for version in row.versions}
        for cuda, python in product(sorted(majors, key=numbers), dict.fromkeys((request.python, None))):
            for moved in self._moving(replace(request, cuda=cuda, python=python), request.specs):
                for other in (replace(moved, cuda=None), moved):
                    choice = search(self._matrix, other, self._machine_of(other))
                    if self._will_do(choice) and toolchain_for(self._matrix, choice):
                        yield other

    def with_larger_changes(self, request: Request) -> Iterator[Request]:
        """Fewer frameworks, other frameworks, or the CPU."""
        loose = replace(request, python=None, cuda=None)
        if len(request.specs) > 1:
            for spec in request.specs:
                yield from islice(self._nearest_alone(loose, spec), 1)
        if request.gpu:
            yield from islice(self._nearest_alone(_on_cpu(loose), request.specs[0]), 1)
        named = {spec.framework for spec in request.specs}
        yield from (replace(loose, specs=(Spec(name),)) for name in _trainable(self._matrix) if name not in named)

    def _nearest_alone(self, request: Request, spec: Spec) -> Iterator[Request]:
        return self._moving(replace(request, specs=(spec,)), [spec])

    def _moving(self, request: Request, specs: Sequence[Spec]) -> Iterator[Request]:
        """The request with `specs` moved to the nearest releases that work, if any do."""
        orders = {spec.framework: self._by_distance(spec, gpu=request.gpu) for spec in specs}
        choice = search(self._matrix, request, self._machine_of(request), orders, ordinary_only=self._ordinary_only)
        if isinstance(choice, Choice) and not choice.missing:
            pins = {
                release.name: release.spec._replace(versions=f"=={release.version}")
                for release in choice.releases
                # A back end that was left open could fall back on a source that is out of reach.
                if release.name in orders or self._ordinary_only
            }
            yield replace(request, specs=tuple(({spec.framework: spec for spec in request.specs} | pins).values()))

    def _by_distance(self, spec: Spec, *, gpu: bool) -> list[Candidate]:
        """Every release: first those that the spec admits, then minor by minor away from it, best patch first."""
        anything = Spec(spec.framework, "", tuple((name, "") for name, _ in spec.companions))
        options = candidates(self._matrix, anything, gpu=gpu)
        admitted = [option.version for option in candidates(self._matrix, spec, gpu=gpu)]
        wanted = numbers(admitted[0] if admitted else spec.versions.partition(",")[0] or options[0].version)
        minors = sorted({numbers(option.version)[:2] for option in options} | {wanted[:2]})

        exact = len(wanted) > 2 and len(admitted) < 2

        def distance(option: Candidate) -> tuple[bool, int, bool, int]:
            own = numbers(option.version)
            steps = minors.index(own[:2]) - minors.index(wanted[:2])
            patches = sum(own[2:3]) - wanted[2] if exact and not steps else 0
            unbuildable = any(rule.missing or rule.base_lacks for rule in option.rules)
            unbuildable |= bool(option.builds) and all(build.missing for build in option.builds)
            return option.version not in admitted, abs(steps), unbuildable, abs(patches)

        return sorted(options, key=distance)

    def _will_do(self, choice: Choice | Incompatibility) -> TypeGuard[Choice]:
        return isinstance(choice, Choice) and (choice.ordinary or not self._ordinary_only)

    def _machine_of(self, request: Request) -> Machine:
        return request.target(self._machine)


def _plainest(matrix: Matrix, request: Request) -> Iterator[Request]:
    """Yield each framework alone, with nothing of the query but its matrix."""
    return (Request((Spec(name),), options=Options(matrix=request.options.matrix)) for name in _trainable(matrix))


def _trainable(matrix: Matrix) -> list[str]:
    return [name for name in matrix.primary if frameworks.has_profile(name)]


def _on_cpu(request: Request) -> Request:
    return replace(request, gpu=False, cuda=None, gpu_model=None, driver=None, any_gpu=False)
