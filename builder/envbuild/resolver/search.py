"""Finding the best releases, builds, CUDA stack and Python for a request, or the reason that there are none."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from envbuild.errors import Conflict
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_floor
from envbuild.matrix.flaws import Affected, cuda_flaws
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.versions import numbers, reaches
from envbuild.model.machine import Machine
from envbuild.model.plan import Fit
from envbuild.model.request import Request, Spec
from envbuild.resolver.candidates import (
    Candidate,
    by_era,
    candidates,
    clash,
    device_miss,
    python_miss,
    shared_pythons,
    usual_python,
    version_miss,
)
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import Incompatibility, Stage, fit_machine
from envbuild.resolver.stacks import CudaStack, needs, stacks_for
from envbuild.resolver.user_packages import bound_miss, stack_miss

_FEW = 3
"""With more frameworks than this, there are too many combinations to try each."""


class _Level(NamedTuple):
    """The releases to try for one framework."""

    options: Sequence[Candidate]
    open: bool
    """Whether the spec has no upper end, so that the frameworks chosen before it decide which release suits."""


class _Failure(NamedTuple):
    """A miss, with the builds that it is about. Thousands are noted, so only the one that is told is worded."""

    miss: Incompatibility
    users: Sequence[Candidate] = ()
    builds: Sequence[FrameworkBuild] = ()


def search(
    matrix: Matrix,
    request: Request,
    machine: Machine,
    orders: Mapping[str, Sequence[Candidate]] | None = None,
    *,
    ordinary_only: bool = False,
) -> Choice | Incompatibility:
    """Find the best choice for a query on a machine, or the nearest miss.

    `orders` gives, for some frameworks, the releases to try in place of those that their specs admit.
    """
    return _Search(matrix, request, machine, ordinary_only).run(orders or {})


class _Search:
    """Depth first, with one level for each framework. It remembers how near its failures came."""

    def __init__(self, matrix: Matrix, request: Request, machine: Machine, ordinary_only: bool) -> None:
        self._matrix, self._request, self._machine, self._ordinary_only = matrix, request, machine, ordinary_only
        self._order = {name: position for position, name in enumerate(matrix.frameworks)}
        self._failures: list[_Failure] = []
        self._stacks: dict[tuple[FrameworkBuild, ...], tuple[CudaStack, Fit | None] | list[Incompatibility]] = {}

    def run(self, orders: Mapping[str, Sequence[Candidate]]) -> Choice | Incompatibility:
        levels = []
        for spec in self._request.specs:
            levels.append(_Level(orders[spec.framework], False) if spec.framework in orders else self._level(spec))
            if not levels[-1].options:
                return version_miss(self._matrix, spec)
        # A framework that cannot work even alone is the better explanation, and spares the search.
        if len(levels) > 1:
            for level in levels:
                if miss := self._miss_alone(level):
                    return miss
        # Pinned specs set the era that open ones are chosen from, and Keras follows its back end.
        levels.sort(key=lambda level: (level.open, bool(level.options[0].framework.backends)))
        misses = []
        for attempt in self._with_backend(levels):
            if choice := self._first_choice(attempt):
                return choice
            misses.append(self._nearest())
            self._failures.clear()
        # Of back ends that came equally far, the usual one is told.
        return max(misses, key=lambda miss: miss.stage)

    def _miss_alone(self, level: _Level) -> Incompatibility | None:
        works = any(self._complete([option], pypi_only=False) for option in level.options)
        miss = None if works else self._nearest()
        self._failures.clear()
        return miss

    def _first_choice(self, levels: list[_Level]) -> Choice | None:
        rounds = [self._ordinary_only]
        # For a pair, an earlier release from PyPI is worth more than the newest from PyTorch's index.
        if not self._ordinary_only and len([level for level in levels if level.options[0].builds]) > 1:
            rounds = [True, False]
        for pypi_only in rounds:
            if choice := next(self._descend(levels, [], pypi_only), None):
                first = next((found for found in self._failures if found.miss.stage != Stage.CUDA), None)
                return choice._replace(passed_over=self._passed_over(first, choice) if first else None)
        return None

    def _level(self, spec: Spec) -> _Level:
        options = candidates(self._matrix, spec, gpu=self._request.gpu)
        newest = self._matrix.frameworks[spec.framework].releases[-1]
        is_open = bool(options) and options[0].release is newest and "==" not in spec.versions
        if self._matrix.frameworks[spec.framework].toolkit and (driver := self._machine.driver):
            # Whatever the user adds may produce PTX, which only a driver as new as the toolkit can compile.
            floor = partial(driver_floor, self._matrix, windows=self._machine.wsl, own=True)
            options = tuple(sorted(options, key=lambda option: not reaches(driver, floor(option.version))))
        if as_of := self._request.as_of:
            later = [option for option in reversed(options) if option.release.date > as_of]
            return _Level([option for option in options if option.release.date <= as_of] + later, False)
        return _Level(options, is_open)

    def _with_backend(self, levels: list[_Level]) -> Iterator[list[_Level]]:
        fronts = [level.options[0] for level in levels if level.options[0].runs_on]
        backends = [name for front in fronts for name in front.framework.backends]
        if not backends or any(level.options[0].name in backends for level in levels):
            yield levels
            return
        hopeless = []  # tried last, and only for their explanation
        for backend in (self._level(Spec(name)) for name in backends):
            if self._miss_alone(backend):
                hopeless.append([*levels, backend])
            else:
                yield [*levels, backend]
        yield from hopeless

    def _descend(self, levels: list[_Level], chosen: list[Candidate], pypi_only: bool) -> Iterator[Choice]:
        level, last = levels[len(chosen)], len(chosen) + 1 == len(levels)
        options = by_era(level.options, chosen) if chosen and level.open else level.options
        settles_stack = not any(later.options[0].builds for later in levels[len(chosen) + 1 :])
        for option in options:
            together = [*chosen, option]
            miss = next(filter(None, (clash(earlier, option) for earlier in chosen)), None)
            if last and not miss:
                miss = self._backend_miss(together)
            if len(levels) > _FEW and not miss:
                miss = _dead_end(together, levels[len(together) :])
            if miss:
                self._failures.append(_Failure(miss))
                continue
            choice = self._complete(together, pypi_only)
            if not choice or (self._ordinary_only and settles_stack and not choice.ordinary):
                continue
            if last:
                yield choice
            else:
                yield from self._descend(levels, together, pypi_only)

    def _backend(self, chosen: Sequence[Candidate]) -> str | None:
        """Return the first framework named that the front end, such as Keras, can run on."""
        runs_on = [name for release in chosen for name in release.runs_on]
        names = [spec.framework for spec in self._request.specs] + [release.name for release in chosen]
        return next((name for name in names if name in runs_on), None) if runs_on else None

    def _backend_miss(self, chosen: Sequence[Candidate]) -> Incompatibility | None:
        front = next((release for release in chosen if release.runs_on), None)
        if front is None or self._backend(chosen):
            return None
        titles = " or ".join(self._matrix.frameworks[name].title for name in front.runs_on)
        return Incompatibility(
            Conflict, f"{front} runs on {titles} only", Stage.NO_BACKEND, frameworks=(front.name, *front.runs_on)
        )

    def _complete(self, chosen: list[Candidate], pypi_only: bool) -> Choice | None:
        """Give releases that do not clash a Python, builds and a stack. All but the last have passed here before."""
        request = self._request
        miss = (
            device_miss(chosen[-1])
            or python_miss(chosen[-1], request.python)
            or bound_miss(chosen[-1], request.user_packages)
        )
        if not miss and len(chosen) > 2 and not shared_pythons(chosen):
            miss = _no_python(chosen)
        if not miss and not request.gpu:
            miss = stack_miss(None, request.user_packages)
        if miss:
            self._failures.append(_Failure(miss))
            return None
        choices = self._with_builds(chosen, pypi_only)
        first = next(choices, None)
        return self._without_flaws(first, choices) if first else None

    def _without_flaws(self, first: Choice, others: Iterator[Choice]) -> Choice | None:
        """Take another build of the same releases, if its later CUDA mends a flaw of the first."""
        flaws = self._flaws(first.stack)
        if not first.stack or not flaws:
            return first
        noted = len(self._failures)
        later = (other for other in others if other.stack and numbers(other.stack.cuda) > numbers(first.stack.cuda))
        sound = next((other for other in later if not self._flaws(other.stack)), None)
        del self._failures[noted:]  # they tell nothing of why the first was taken or not
        if not sound and not self._ordinary_only:  # an alternative that is offered has no flaw
            return first
        users = [release for release in first.releases if release.builds]
        miss = Incompatibility(Conflict, f"has a flaw: {flaws[0]}", Stage.CARD)
        self._failures.append(_Failure(miss, users, tuple(first.builds.values())))
        return sound

    def _flaws(self, stack: CudaStack | None) -> list[Affected]:
        return cuda_flaws(self._matrix, stack.cuda, self._machine.gpus) if stack else []

    def _silent_flaw(self, stack: CudaStack) -> Incompatibility | None:
        """Rule out a stack that can give wrong results on this machine, unless the request names that very CUDA."""
        found = next((found for found in self._flaws(stack) if found.flaw.silent), None)
        if not found or self._request.cuda == stack.cuda:
            return None
        cause = f"is not safe with CUDA {stack.cuda}: {found}. To accept that risk, give --cuda {stack.cuda}"
        return Incompatibility(Conflict, cause, Stage.FLAW)

    def _with_builds(self, chosen: list[Candidate], pypi_only: bool) -> Iterator[Choice]:
        """Yield each choice of builds that has a stack for this machine, best first."""
        releases = tuple(sorted(chosen, key=lambda release: self._order[release.name]))
        users = [release for release in releases if release.builds]
        for builds in product(*(release.pypi_builds if pypi_only else release.builds for release in users)):
            if builds and builds not in self._stacks:
                self._stacks[builds] = self._stack(builds)
            found = self._stacks[builds] if builds else (None, None)
            if isinstance(found, tuple):
                named = {release.name: build for release, build in zip(users, builds, strict=True)}
                python, backend = self._request.python or usual_python(chosen), self._backend(chosen)
                stack, fit = found
                has_base, cards = bool(self._request.options.base), self._machine.gpus
                yield Choice(releases, named, stack, fit, python, backend, has_base=has_base, gpus=cards)
            else:
                self._failures += [_Failure(miss, users, builds) for miss in found]

    def _stack(self, builds: tuple[FrameworkBuild, ...]) -> tuple[CudaStack, Fit | None] | list[Incompatibility]:
        """The best stack for this machine, or the first and the nearest miss."""
        stacks = stacks_for(self._matrix, builds)
        if not stacks:
            return [Incompatibility(Conflict, "", Stage.STACK)]
        misses = []
        flawed: tuple[CudaStack, Fit | None] | None = None
        for stack in stacks:
            if not self._request.allows_cuda(stack.cuda):
                continue
            fit = stack_miss(stack, self._request.user_packages) or fit_machine(
                self._matrix, builds, stack, self._machine
            )
            if isinstance(fit, Incompatibility):
                misses.append(fit)
            elif miss := self._silent_flaw(stack):
                misses.append(miss)
            elif self._flaws(stack):
                flawed = flawed or (stack, fit)
            elif not flawed or numbers(stack.cuda) > numbers(flawed[0].cuda):
                return stack, fit
        if flawed:
            return flawed
        return (
            [misses[0], max(misses, key=lambda miss: miss.nearness)]
            if misses
            else [Incompatibility(Conflict, "", Stage.CUDA)]
        )

    def _passed_over(self, failure: _Failure, choice: Choice) -> str:
        """Say why the first try would not do, and which build that was if the same release was taken in another."""
        cause = self._worded(failure).cause
        if len(failure.users) == 1 and failure.users[0] in choice.releases and failure.builds[0].cuda not in cause:
            return f"with CUDA {failure.builds[0].cuda}, {cause}"
        return cause

    def _nearest(self) -> Incompatibility:
        nothing = _Failure(
            Incompatibility(Conflict, "Nothing fits that PyPI, conda-forge and Debian hold", Stage.RELEASE)
        )
        return self._worded(max(self._failures, key=lambda failure: failure.miss.nearness, default=nothing))

    def _worded(self, failure: _Failure) -> Incompatibility:
        miss, users, builds = failure
        if miss.culprits or not users:
            return miss
        miss = miss._replace(frameworks=_names(users))
        if miss.stage == Stage.STACK:
            sides = (f"{release} {needs(self._matrix, build)}" for release, build in zip(users, builds, strict=True))
            return miss._replace(cause=f"No one CUDA stack suits them all: {'; '.join(sides)}")
        if miss.stage == Stage.CUDA:
            every = product(*(release.builds for release in users))
            offered = sorted({stack.cuda for some in every for stack in stacks_for(self._matrix, some)}, key=numbers)
            miss = miss._replace(cause=f"can have CUDA {', '.join(offered)}, not {self._request.cuda}")
        return miss._replace(cause=f"{_subject(users)} {miss.cause}")


def _dead_end(chosen: Sequence[Candidate], later: Sequence[_Level]) -> Incompatibility | None:
    """Look ahead for a framework of which no release can join those that are chosen."""
    pythons = set(shared_pythons(chosen))
    for level in later:
        misses = []
        for option in level.options:
            miss = next(filter(None, (clash(earlier, option) for earlier in chosen)), None)
            if not miss and not pythons.isdisjoint(option.pythons):
                break
            misses.append(miss or _no_python([*chosen, option]))
        else:
            return max(misses, key=lambda miss: miss.nearness)
    return None


def _no_python(chosen: Sequence[Candidate]) -> Incompatibility:
    return Incompatibility(
        Conflict, f"{_subject(chosen)} have no Python in common", Stage.PYTHON, frameworks=_names(chosen)
    )


def _names(releases: Sequence[Candidate]) -> tuple[str, ...]:
    return tuple(release.name for release in releases)


def _subject(releases: Sequence[Candidate]) -> str:
    return " with ".join(map(str, releases))
