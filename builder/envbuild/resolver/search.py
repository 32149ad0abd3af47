"""The search for the best combination of framework releases, GPU builds and CUDA stack for a request."""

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
    by_cutoff_date,
    candidates,
    device_incompatibility,
    pair_incompatibility,
    python_incompatibility,
    shared_pythons,
    version_incompatibility,
)
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import fit_machine
from envbuild.resolver.incompatibility import Incompatibility, Stage
from envbuild.resolver.python_choice import default_python
from envbuild.resolver.stacks import CudaStack, describe_needs, stacks_for
from envbuild.resolver.user_packages import bound_incompatibility, stack_incompatibility

_MAX_WITHOUT_LOOKAHEAD = 3
"""With more frameworks than this there are too many combinations, so the search looks ahead for dead ends."""


class _Level(NamedTuple):
    """One level of the search tree: the releases to try for one framework, best first."""

    releases: Sequence[Candidate]
    is_open: bool
    """Whether the spec has no upper bound. The cutoff date of the frameworks above then decides the release."""


class _FittedStack(NamedTuple):
    """A CUDA stack that works on the machine."""

    stack: CudaStack
    fit: Fit | None


class _Failure(NamedTuple):
    """An incompatibility, with the GPU builds that it concerns and the releases that those belong to.

    A search can record thousands of failures, so the full message is composed only for the one that is reported.
    """

    problem: Incompatibility
    gpu_releases: Sequence[Candidate] = ()
    builds: Sequence[FrameworkBuild] = ()


def search(
    matrix: Matrix,
    request: Request,
    machine: Machine,
    orders: Mapping[str, Sequence[Candidate]] | None = None,
    *,
    standard_only: bool = False,
) -> Choice | Incompatibility:
    """Return the best choice for a request on a machine, or else the incompatibility that came closest to working.

    `orders` overrides, for some frameworks, which releases are tried and in what order. With `standard_only`, a choice
    must come entirely from PyPI, conda-forge and Debian.
    """
    return _Search(matrix, request, machine, standard_only).run(orders or {})


class _Search:
    """A depth-first search with one level for each framework. It records each failure, in order to explain an error."""

    def __init__(self, matrix: Matrix, request: Request, machine: Machine, standard_only: bool) -> None:
        self._matrix, self._request, self._machine, self._standard_only = matrix, request, machine, standard_only
        self._order = {name: position for position, name in enumerate(matrix.frameworks)}
        self._failures: list[_Failure] = []
        self._stacks: dict[tuple[FrameworkBuild, ...], _FittedStack | list[Incompatibility]] = {}

    def run(self, orders: Mapping[str, Sequence[Candidate]]) -> Choice | Incompatibility:
        levels = []
        for spec in self._request.specs:
            levels.append(
                _Level(orders[spec.framework], is_open=False) if spec.framework in orders else self._level(spec)
            )
            if not levels[-1].releases:
                return version_incompatibility(self._matrix, spec)
        # If a framework fails even on its own, that is the clearest explanation, and no search is needed.
        if len(levels) > 1:
            for level in levels:
                if problem := self._problem_alone(level):
                    return problem
        # Pinned frameworks go first, since they set the cutoff date for the others. Keras goes after its back end.
        levels.sort(key=lambda level: (level.is_open, bool(level.releases[0].framework.backends)))
        problems = []
        for attempt in self._with_backend(levels):
            if choice := self._first_choice(attempt):
                return choice
            problems.append(self._closest_failure())
            self._failures.clear()
        # If several back ends failed at the same stage, report the default one, which was tried first.
        return max(problems, key=lambda problem: problem.stage)

    def _problem_alone(self, level: _Level) -> Incompatibility | None:
        """Return why no release of one framework works even without the others, or None if a release does work."""
        works = any(self._complete([release], pypi_only=False) for release in level.releases)
        problem = None if works else self._closest_failure()
        self._failures.clear()
        return problem

    def _first_choice(self, levels: list[_Level]) -> Choice | None:
        rounds = [self._standard_only]  # each round says whether only builds from PyPI may be used
        # With several frameworks, an older release from PyPI is preferred to a newer one from PyTorch's index.
        if not self._standard_only and len([level for level in levels if level.releases[0].builds]) > 1:
            rounds = [True, False]
        for pypi_only in rounds:
            if choice := next(self._descend(levels, [], pypi_only), None):
                first = next((found for found in self._failures if found.problem.stage != Stage.CUDA), None)
                return choice._replace(first_rejection=self._describe_rejection(first, choice) if first else None)
        return None

    def _level(self, spec: Spec) -> _Level:
        releases = candidates(self._matrix, spec, gpu=self._request.gpu)
        newest = self._matrix.frameworks[spec.framework].releases[-1]
        is_open = bool(releases) and releases[0].release is newest and "==" not in spec.versions
        if self._matrix.frameworks[spec.framework].toolkit and (driver := self._machine.driver):
            # The user's packages may produce PTX, which only a driver as new as the toolkit can compile.
            floor = partial(driver_floor, self._matrix, windows=self._machine.wsl, own=True)
            releases = tuple(sorted(releases, key=lambda release: not reaches(driver, floor(release.version))))
        if as_of := self._request.as_of:
            later = [release for release in reversed(releases) if release.released > as_of]
            return _Level([release for release in releases if release.released <= as_of] + later, is_open=False)
        return _Level(releases, is_open)

    def _with_backend(self, levels: list[_Level]) -> Iterator[list[_Level]]:
        """Yield the levels once for each back end to try, if a front end such as Keras was requested without one."""
        fronts = [level.releases[0] for level in levels if level.releases[0].runs_on]
        backends = [name for front in fronts for name in front.framework.backends]
        if not backends or any(level.releases[0].name in backends for level in levels):
            yield levels
            return
        hopeless = []  # these fail, and are tried last only to explain the error
        for backend in (self._level(Spec(name)) for name in backends):
            if self._problem_alone(backend):
                hopeless.append([*levels, backend])
            else:
                yield [*levels, backend]
        yield from hopeless

    def _descend(self, levels: list[_Level], chosen: list[Candidate], pypi_only: bool) -> Iterator[Choice]:
        """Yield each choice that extends `chosen` with one release from every remaining level."""
        level, last = levels[len(chosen)], len(chosen) + 1 == len(levels)
        releases = by_cutoff_date(level.releases, chosen) if chosen and level.is_open else level.releases
        decides_stack = not any(later.releases[0].builds for later in levels[len(chosen) + 1 :])
        for release in releases:
            together = [*chosen, release]
            problem = next(filter(None, (pair_incompatibility(earlier, release) for earlier in chosen)), None)
            if last and not problem:
                problem = self._backend_problem(together)
            if len(levels) > _MAX_WITHOUT_LOOKAHEAD and not problem:
                problem = _look_ahead(together, levels[len(together) :])
            if problem:
                self._failures.append(_Failure(problem))
                continue
            choice = self._complete(together, pypi_only)
            if not choice or (self._standard_only and decides_stack and not choice.uses_standard_sources):
                continue
            if last:
                yield choice
            else:
                yield from self._descend(levels, together, pypi_only)

    def _backend(self, chosen: Sequence[Candidate]) -> str | None:
        """Return the first requested framework that a front end such as Keras can run on, if there is a front end."""
        runs_on = [name for release in chosen for name in release.runs_on]
        names = [spec.framework for spec in self._request.specs] + [release.name for release in chosen]
        return next((name for name in names if name in runs_on), None) if runs_on else None

    def _backend_problem(self, chosen: Sequence[Candidate]) -> Incompatibility | None:
        front = next((release for release in chosen if release.runs_on), None)
        if front is None or self._backend(chosen):
            return None
        titles = " or ".join(self._matrix.frameworks[name].title for name in front.runs_on)
        return Incompatibility(
            Conflict, f"{front} runs on {titles} only", Stage.NO_BACKEND, frameworks=(front.name, *front.runs_on)
        )

    def _complete(self, chosen: list[Candidate], pypi_only: bool) -> Choice | None:
        """Find a Python, GPU builds and a CUDA stack for compatible releases, or record a failure and return None.

        Only the last release is checked individually, because earlier calls have checked the others.
        """
        request = self._request
        problem = (
            device_incompatibility(chosen[-1])
            or python_incompatibility(chosen[-1], request.python)
            or bound_incompatibility(chosen[-1], request.user_packages)
        )
        if not problem and len(chosen) > 2 and not shared_pythons(chosen):
            problem = _no_python(chosen)
        if not problem and not request.gpu:
            problem = stack_incompatibility(None, request.user_packages)
        if problem:
            self._failures.append(_Failure(problem))
            return None
        choices = self._with_builds(chosen, pypi_only)
        first = next(choices, None)
        return self._without_flaws(first, choices) if first else None

    def _without_flaws(self, first: Choice, others: Iterator[Choice]) -> Choice | None:
        """Return `first`, or another build of the same releases whose newer CUDA fixes a known problem on this GPU."""
        flaws = self._flaws(first.stack)
        if not first.stack or not flaws:
            return first
        noted = len(self._failures)
        later = (other for other in others if other.stack and numbers(other.stack.cuda) > numbers(first.stack.cuda))
        flawless = next((other for other in later if not self._flaws(other.stack)), None)
        del self._failures[noted:]  # failures of the other builds do not explain the result
        if not flawless and not self._standard_only:  # a suggested alternative must have no flaw
            return first
        gpu_releases = [release for release in first.releases if release.builds]
        problem = Incompatibility(Conflict, f"has a known problem: {flaws[0]}", Stage.GPU)
        self._failures.append(_Failure(problem, gpu_releases, tuple(first.builds.values())))
        return flawless

    def _flaws(self, stack: CudaStack | None) -> list[Affected]:
        return cuda_flaws(self._matrix, stack.cuda, self._machine.gpus) if stack else []

    def _silent_flaw(self, stack: CudaStack) -> Incompatibility | None:
        """Reject a stack that can silently give wrong results on this GPU, unless its exact CUDA was requested."""
        found = next((found for found in self._flaws(stack) if found.flaw.silent), None)
        if not found or self._request.cuda == stack.cuda:
            return None
        cause = f"is not safe with CUDA {stack.cuda}: {found}. To accept that risk, use --cuda {stack.cuda}"
        return Incompatibility(Conflict, cause, Stage.FLAW)

    def _with_builds(self, chosen: list[Candidate], pypi_only: bool) -> Iterator[Choice]:
        """Yield a choice for each combination of GPU builds that works on this machine, best first."""
        releases = tuple(sorted(chosen, key=lambda release: self._order[release.name]))
        gpu_releases = [release for release in releases if release.builds]
        for builds in product(*(release.pypi_builds if pypi_only else release.builds for release in gpu_releases)):
            if builds and builds not in self._stacks:
                self._stacks[builds] = self._best_stack(builds)
            found = self._stacks[builds] if builds else (None, None)
            if isinstance(found, tuple):
                named = {release.name: build for release, build in zip(gpu_releases, builds, strict=True)}
                python, backend = self._request.python or default_python(chosen), self._backend(chosen)
                stack, fit = found
                has_base, gpus = bool(self._request.options.base), self._machine.gpus
                yield Choice(releases, named, stack, fit, python, backend, has_base=has_base, gpus=gpus)
            else:
                self._failures += [_Failure(problem, gpu_releases, builds) for problem in found]

    def _best_stack(self, builds: tuple[FrameworkBuild, ...]) -> _FittedStack | list[Incompatibility]:
        """Return the best CUDA stack for these builds on this machine, or else the first and the closest failure."""
        stacks = stacks_for(self._matrix, builds)
        if not stacks:
            return [Incompatibility(Conflict, "", Stage.STACK)]
        problems = []
        flawed: _FittedStack | None = None
        for stack in stacks:
            if not self._request.allows_cuda(stack.cuda):
                continue
            fit = stack_incompatibility(stack, self._request.user_packages) or fit_machine(
                self._matrix, builds, stack, self._machine
            )
            if isinstance(fit, Incompatibility):
                problems.append(fit)
            elif problem := self._silent_flaw(stack):
                problems.append(problem)
            elif self._flaws(stack):
                flawed = flawed or _FittedStack(stack, fit)
            elif not flawed or numbers(stack.cuda) > numbers(flawed.stack.cuda):
                return _FittedStack(stack, fit)
        if flawed:
            return flawed
        if not problems:
            return [Incompatibility(Conflict, "", Stage.CUDA)]
        return [problems[0], max(problems, key=lambda problem: problem.closeness)]

    def _describe_rejection(self, failure: _Failure, choice: Choice) -> str:
        """Describe why the preferred combination failed, naming its CUDA if another build of the release was chosen."""
        cause = self._with_message(failure).cause
        if (
            len(failure.gpu_releases) == 1
            and failure.gpu_releases[0] in choice.releases
            and failure.builds[0].cuda not in cause
        ):
            return f"with CUDA {failure.builds[0].cuda}, {cause}"
        return cause

    def _closest_failure(self) -> Incompatibility:
        nothing = _Failure(
            Incompatibility(Conflict, "PyPI, conda-forge and Debian have no suitable release", Stage.RELEASE)
        )
        return self._with_message(max(self._failures, key=lambda failure: failure.problem.closeness, default=nothing))

    def _with_message(self, failure: _Failure) -> Incompatibility:
        problem, gpu_releases, builds = failure
        if problem.culprits or not gpu_releases:
            return problem
        problem = problem._replace(frameworks=_names(gpu_releases))
        if problem.stage == Stage.STACK:
            pairs = zip(gpu_releases, builds, strict=True)
            needs = "; ".join(f"{release} {describe_needs(self._matrix, build)}" for release, build in pairs)
            return problem._replace(cause=f"The frameworks cannot share one version of CUDA and cuDNN: {needs}")
        if problem.stage == Stage.CUDA:
            every = product(*(release.builds for release in gpu_releases))
            versions = {stack.cuda for combination in every for stack in stacks_for(self._matrix, combination)}
            supported = ", ".join(sorted(versions, key=numbers))
            problem = problem._replace(cause=f"supports CUDA {supported}, not {self._request.cuda}")
        return problem._replace(cause=f"{_subject(gpu_releases)} {problem.cause}")


def _look_ahead(chosen: Sequence[Candidate], later: Sequence[_Level]) -> Incompatibility | None:
    """Return an incompatibility if a later framework has no release that can join the releases already chosen."""
    pythons = set(shared_pythons(chosen))
    for level in later:
        problems = []
        for release in level.releases:
            problem = next(filter(None, (pair_incompatibility(earlier, release) for earlier in chosen)), None)
            if not problem and not pythons.isdisjoint(release.pythons):
                break
            problems.append(problem or _no_python([*chosen, release]))
        else:
            return max(problems, key=lambda problem: problem.closeness)
    return None


def _no_python(chosen: Sequence[Candidate]) -> Incompatibility:
    return Incompatibility(
        Conflict, f"{_subject(chosen)} have no Python version in common", Stage.PYTHON, frameworks=_names(chosen)
    )


def _names(releases: Sequence[Candidate]) -> tuple[str, ...]:
    return tuple(release.name for release in releases)


def _subject(releases: Sequence[Candidate]) -> str:
    return " with ".join(map(str, releases))
