"""Resolving conflicts between the detected options, the GPU and what the package indexes offer.

When planning fails, the value with the weakest evidence is changed, and a warning says so. Options that the user gave
are never changed.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from envbuild.detection import Detection, Evidence
from envbuild.detection.local_packages import withdraw_unbuildable
from envbuild.detection.releases import conclude_date, frameworks_used, incompatibilities
from envbuild.errors import EnvbuildError, NetworkError, NoWheelForPython, ResolutionError
from envbuild.locking import missing_from_debian, try_packages
from envbuild.model.names import name_in
from envbuild.model.options import Options
from envbuild.model.plan import PackageLine, Plan
from envbuild.project.readers.known import known
from envbuild.resolver.candidates import release_date
from envbuild.resolver.fallbacks import on_other_pythons
from envbuild.resolver.user_packages import UserRequirement, parse_requirement
from envbuild.services import Services

_MAX_CHANGES = 40
_NEAREST = "the closest that works; see the warning"
_STACK_OPTIONS = ("specs", "python", "cuda", "without")


def reconcile(detection: Detection, evidence: Evidence, services: Services) -> Plan:
    """Adjust `detection` until it can be planned and its packages can be installed, and return the plan."""
    reconciler = _Reconciler(detection, evidence, services)
    reconciler.prefer_standard_sources()
    conclude_date(detection, evidence, reconciler.plan_with_matrix(), services.matrix)
    try:
        plan = reconciler.check_packages() if services.sources else reconciler.plan_with_matrix()
    except NetworkError as error:
        plan = reconciler.plan_with_matrix()
        detection.network_failed = True
        detection.warnings.append(f"The packages were not checked for conflicts yet. {_first_sentence(error)}.")
    if withdraw_unbuildable(detection, plan):
        plan = reconciler.plan_with_matrix()
    detection.warnings += incompatibilities(evidence, plan)
    return plan


class _Importance(NamedTuple):
    """The reasons to leave a conflicting requirement alone, the strongest first. The lowest value is relaxed."""

    is_unpinned: bool
    is_in_file: bool
    may_break_code: bool
    """False for a foundation such as numpy, whose later releases usually run older code."""
    is_imported: bool


class _Reconciler:
    def __init__(self, detection: Detection, evidence: Evidence, services: Services) -> None:
        self._detection, self._evidence, self._services = detection, evidence, services
        self._seen: list[Options] = []

    def plan_with_matrix(self) -> Plan:
        """Adjust the detection until the resolver accepts it, and return the plan. This uses no network."""
        while True:
            try:
                return self._plan(self._detection.options)
            except ResolutionError as error:
                self._relax(error)

    def prefer_standard_sources(self) -> None:
        """Change a guessed release to the nearest one whose CUDA is on conda-forge or PyPI, if the code allows."""
        plan = self.plan_with_matrix()
        is_guessed = {framework.name for framework in plan.environment.frameworks} <= self._detection.guessed
        if plan.lock_spec.pytorch_build or not is_guessed or (self._detection.release_from and not plan.missing):
            return
        for options, other in self._plan_alternatives(plan.alternatives).items():
            if not other.alternatives and not any(incompatibilities(self._evidence, other)):
                why = "; ".join(conclusion.evidence for conclusion in self._detection.concluded("specs")[:1])
                self._adopt(options, f"{why}; changed to the nearest release whose CUDA is on conda-forge or PyPI")
                return

    def check_packages(self) -> Plan:
        """Adjust the detection until the package indexes can supply its packages, and return the plan."""
        detection, services = self._detection, self._services
        assert services.sources
        if apt := [conclusion.value for conclusion in detection.concluded("apt")]:
            for name in missing_from_debian(apt, services.sources, self.plan_with_matrix().environment.platform):
                detection.withdraw("apt", name)
                detection.questions.append(
                    f"The repository installs {name}, which is not in Debian. If it has another name, use --apt."
                )
        while (plan := self.plan_with_matrix()).lock_spec.user_packages.packages and not plan.missing:
            others = (other.lock_spec for other in on_other_pythons(plan, services.matrix))
            try:
                with services.cache.in_use(), services.reporter.step("Check for conflicts"):
                    python = try_packages(plan.lock_spec, services.sources, services.cache, services.matrix, others)
            except ResolutionError as error:
                self._relax(error)
                continue
            if python != plan.environment.python:
                detection.conclude(
                    "python", python, f"the packages are not available for Python {plan.environment.python}"
                )
            break
        return self.plan_with_matrix()

    def _relax(self, error: ResolutionError) -> None:
        """Make the first change to the detection that addresses `error`. Raise the error if no new change is left."""
        before = self._detection.options
        self._seen.append(before)
        fixes = (
            self._drop_python,
            self._change_guessed_release,
            self._relax_package,
            self._drop_date,
            self._take_alternative,
            self._override_python,
        )
        for fix in fixes if len(self._seen) < _MAX_CHANGES else ():
            fix(error)
            if self._detection.options != before:
                break
        if self._detection.options in self._seen:
            raise error

    def _drop_python(self, error: ResolutionError) -> None:
        if isinstance(error, NoWheelForPython) or error.topic == "python":
            self._drop("python", "Python", error)

    def _drop_date(self, error: ResolutionError) -> None:
        if not error.topic:  # the frameworks' own dependencies were not available on that date
            self._drop("as_of", "The date", error)

    def _drop(self, option: str, label: str, error: ResolutionError) -> None:
        for conclusion in self._detection.concluded(option):
            self._detection.warnings.append(
                f"{label} {conclusion.value} ({conclusion.evidence}) is not used: {_first_sentence(error)}."
            )
        self._detection.withdraw(option)

    def _relax_package(self, error: ResolutionError) -> None:
        """Unpin the least important of the conflicting packages. If none of them is pinned, leave that one out."""
        detection = self._detection
        given = {parse_requirement(text).name for text in (*detection.given.packages, *detection.given.also)}
        guesses = {parse_requirement(added.value).name: added.value for added in detection.concluded("also")}
        parsed = map(parse_requirement, error.culprits)
        culprits = [culprit for culprit in parsed if culprit.name and culprit.name not in given]
        if detection.given.files:  # the requirements in a file that the user named are never changed
            culprits = [culprit for culprit in culprits if culprit.name in guesses]
        if not culprits:
            return
        imported = {module.top_level.lower().replace("_", "-") for module in self._evidence.code.external_imports}

        def importance(culprit: UserRequirement) -> _Importance:
            return _Importance(
                is_unpinned=not culprit.versions,
                is_in_file=culprit.name not in guesses,
                may_break_code=culprit.name not in known()["wheels"],
                is_imported=culprit.name in imported,
            )

        least, cause = min(culprits, key=importance), _first_sentence(error)
        detection.withdraw("also", guesses.get(least.name, ""))
        if least.versions:
            detection.conclude("also", least.name + least.extras, f"in place of {least.text}")
            detection.warnings.append(f"The pin {least.text} is ignored: {cause}.")
            return
        if least.name in (line.name for line in self._plan_lines()):
            detection.conclude("without", least.name, "it cannot be installed in this environment")
        detection.warnings.append(f"{least.name} is left out: {cause}.")

    def _plan_lines(self) -> tuple[PackageLine, ...]:
        try:
            return self._plan(self._detection.options).package_lines
        except ResolutionError:
            return ()

    def _change_guessed_release(self, error: ResolutionError) -> None:
        """Replace a guessed framework release with the release that the project's packages require."""
        detection, matrix = self._detection, self._services.matrix
        if detection.given.specs or {*error.culprits} & {
            conclusion.value for conclusion in detection.concluded("also")
        }:
            return
        for name, version in error.suitable:
            if version and name not in detection.guessed:
                continue
            word = matrix.frameworks[name].short or name
            ours = [text for text in detection.options.specs if name_in(text) in (name, word)]
            word += f"=={version}" if version else ""
            specs = (*(text for text in detection.options.specs if text not in ours), word)
            with suppress(ResolutionError):
                moved = replace(detection.options, specs=specs)
                plan = self._plan(moved)
                if not any(incompatibilities(self._evidence, plan)) and self._is_contemporary(plan, name):
                    self._adopt(moved, f"{' and '.join(error.culprits)} needs it")
                    detection.guessed.discard(name)

    def _is_contemporary(self, plan: Plan, name: str) -> bool:
        """Return whether the planned release of a framework came out before the code, or less than a year after."""
        written = self._evidence.written
        version = next(framework.version for framework in plan.environment.frameworks if framework.name == name)
        return not written or (release_date(self._services.matrix, name, version) - written.day).days < 365

    def _take_alternative(self, error: ResolutionError) -> None:
        """Adopt one of the error's alternatives, preferring one that has all the APIs that the code uses."""
        given = self._detection.given
        if (
            error.drops_files
            or given.specs
            or given.files
            or not (plans := self._plan_alternatives(error.alternatives))
        ):
            return
        best = min(plans, key=lambda other: any(incompatibilities(self._evidence, plans[other])))
        self._adopt(best, _NEAREST)
        environment = plans[best].environment
        self._detection.warnings.append(
            f"{_first_sentence(error)}. The closest that works is {environment.title} on Python {environment.python}."
        )

    def _plan_alternatives(self, alternatives: Iterable[Options]) -> dict[Options, Plan]:
        """Plan the detection with each alternative's frameworks, skipping those that lose the main framework."""
        given, main = self._detection.given, list(frameworks_used(self._evidence, []))[:1]
        plans = {}
        for alternative in alternatives:
            minimal = replace(self._detection.options, specs=alternative.specs, without=alternative.without)
            complete = replace(minimal, python=given.python or alternative.python, cuda=given.cuda or alternative.cuda)
            for other in (minimal, complete):
                with suppress(EnvbuildError):
                    plan = self._plan(other)
                    if {*main} <= {framework.name for framework in plan.environment.frameworks}:
                        plans[other] = plan
                    break
        return plans

    def _adopt(self, options: Options, evidence: str) -> None:
        for name in _STACK_OPTIONS:
            for value in {*self._detection.options.values(name)} - {*options.values(name)}:
                self._detection.withdraw(name, value)
            for value in options.values(name):
                self._detection.conclude(name, value, evidence)

    def _override_python(self, error: ResolutionError) -> None:
        """Replace a Python version that the files ask for, such as 2.7, with the oldest one that works."""
        if self._detection.options.python or self._detection.given.files or not isinstance(error, NoWheelForPython):
            return
        for python in self._services.matrix.pythons:
            with suppress(ResolutionError):
                self._plan(replace(self._detection.options, python=python))
                self._detection.conclude("python", python, _NEAREST)
                self._detection.warnings.append(f"{_first_sentence(error)}. The plan has Python {python}.")
                return

    def _plan(self, options: Options) -> Plan:
        return self._detection.plan(self._services.matrix, options)


def _first_sentence(error: EnvbuildError) -> str:
    return error.message.partition("\n")[0].partition(". ")[0].rstrip(".")
