"""Making a survey's draft agree with itself, with the card and with the indexes.

Of the evidence that takes part in a refusal the weakest gives way, and the draft says so. The user's word never does.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from envbuild.detection import Detection, Evidence
from envbuild.detection.local_packages import withdraw_unbuildable
from envbuild.detection.releases import conclude_date, frameworks_used, incompatibilities
from envbuild.errors import EnvbuildError, NetworkError, NoWheelForPython, ResolutionError
from envbuild.locking import lacking_in_debian, try_packages
from envbuild.matrix.versions import numbers
from envbuild.model.lock import name_in
from envbuild.model.options import Options
from envbuild.model.plan import PackageLine, Plan
from envbuild.project.readers.known import known
from envbuild.resolver.candidates import release_date
from envbuild.resolver.fallbacks import on_other_pythons
from envbuild.resolver.user_packages import UserRequirement, parse_requirement
from envbuild.services import Services

_MOST_MOVES = 40
_NEAREST = "the nearest that works; see the warning"
_STACK = ("specs", "python", "cuda", "without")


def reconcile(detection: Detection, evidence: Evidence, services: Services) -> Plan:
    """Change a draft until it can be planned and its packages can be had, and return the plan."""
    settler = _Settler(detection, evidence, services)
    settler.prefer_usual_sources()
    conclude_date(detection, evidence, settler.planned(), services.matrix)
    try:
        plan = settler.tried() if services.sources else settler.planned()
    except NetworkError as error:
        plan = settler.planned()
        detection.is_cut_short = True
        detection.doubts.append(f"Whether the packages agree is left to the lock. {_first_sentence(error)}.")
    if withdraw_unbuildable(detection, plan):
        plan = settler.planned()
    detection.doubts += incompatibilities(evidence, plan)
    return plan


class _Settler:
    def __init__(self, detection: Detection, evidence: Evidence, services: Services) -> None:
        self._draft, self._evidence, self._services = detection, evidence, services
        self._seen: list[Options] = []

    def planned(self) -> Plan:
        """Settle what the matrix refuses."""
        while True:
            try:
                return self._plan(self._draft.options)
            except ResolutionError as refusal:
                self._give_way(refusal)

    def prefer_usual_sources(self) -> None:
        """Move a guessed release to the nearest whose CUDA is on conda-forge or PyPI, if the code can run on that."""
        plan = self.planned()
        is_guessed = {one.name for one in plan.environment.frameworks} <= self._draft.guessed
        if plan.lock_spec.pytorch_build or not is_guessed or (self._draft.release_from and not plan.missing):
            return
        for options, other in self._restated(plan.alternatives).items():
            if not other.alternatives and not any(incompatibilities(self._evidence, other)):
                why = "; ".join(one.evidence for one in self._draft.concluded("specs")[:1])
                self._adopt(options, f"{why}; from there, the nearest whose CUDA is on conda-forge or PyPI")
                return

    def tried(self) -> Plan:
        """Settle what the indexes refuse too."""
        detection, services = self._draft, self._services
        assert services.sources
        if apt := [one.value for one in detection.concluded("apt")]:
            for name in lacking_in_debian(apt, services.sources):
                detection.withdraw("apt", name)
                detection.questions.append(
                    f"The repository installs {name}, which Debian lacks. Does --apt need another?"
                )
        while (plan := self.planned()).lock_spec.user_packages.packages and not plan.missing:
            others = (other.lock_spec for other in on_other_pythons(plan, services.matrix))
            try:
                with services.cache.in_use(), services.reporter.step("Try the packages"):
                    python = try_packages(plan.lock_spec, services.sources, services.cache, services.matrix, others)
            except ResolutionError as refusal:
                self._give_way(refusal)
                continue
            if python != plan.environment.python:
                detection.conclude("python", python, f"the packages cannot be had for {plan.environment.python}")
            break
        return self.planned()

    def _give_way(self, refusal: ResolutionError) -> None:
        """Make one change against a refusal, or raise it."""
        before = self._draft.options
        self._seen.append(before)
        moves = (
            self._drop_python,
            self._move_release,
            self._move_package,
            self._drop_date,
            self._move_stack,
            self._other_python,
        )
        for move in moves if len(self._seen) < _MOST_MOVES else ():
            move(refusal)
            if self._draft.options != before:
                break
        if self._draft.options in self._seen:
            raise refusal

    def _drop_python(self, refusal: ResolutionError) -> None:
        if isinstance(refusal, NoWheelForPython) or refusal.topic == "python":
            self._drop("python", "Python", refusal)

    def _drop_date(self, refusal: ResolutionError) -> None:
        if not refusal.topic:  # the frameworks' own dependencies cannot be had as of that day
            self._drop("as_of", "The date", refusal)

    def _drop(self, option: str, label: str, refusal: ResolutionError) -> None:
        for one in self._draft.concluded(option):
            self._draft.doubts.append(f"{label} {one.value} ({one.evidence}) is not used: {_first_sentence(refusal)}.")
        self._draft.withdraw(option)

    def _move_package(self, refusal: ResolutionError) -> None:
        """Open the least of the culprits' pins; or, if none is pinned, do without the least of them."""
        detection = self._draft
        given = {parse_requirement(text).name for text in (*detection.given.packages, *detection.given.also)}
        guesses = {parse_requirement(one.value).name: one.value for one in detection.concluded("also")}
        culprits = [one for one in map(parse_requirement, refusal.culprits) if one.name and one.name not in given]
        if detection.given.files:  # a file that the user names is taken at its word
            culprits = [one for one in culprits if one.name in guesses]
        if not culprits:
            return
        least = min(culprits, key=lambda one: (not one.versions, one.name not in guesses, *self._weight(one)))
        cause = _first_sentence(refusal)
        detection.withdraw("also", guesses.get(least.name, ""))
        if least.versions:
            detection.conclude("also", least.name + least.extras, f"in place of {least.text}")
            detection.doubts.append(f"{least.text} is left open: {cause}.")
            return
        if least.name in (line.name for line in self._plan_lines()):
            detection.conclude("without", least.name, "it cannot be installed here")
        detection.doubts.append(f"{least.name} is left out: {cause}.")

    def _weight(self, wanted: UserRequirement) -> tuple[bool, bool]:
        """Sort first foundations such as numpy, whose later releases run older code; then what is not imported."""
        is_imported = any(one.top.lower().replace("_", "-") == wanted.name for one in self._evidence.code.outside)
        return wanted.name not in known()["wheels"], is_imported

    def _plan_lines(self) -> tuple[PackageLine, ...]:
        try:
            return self._plan(self._draft.options).package_lines
        except ResolutionError:
            return ()

    def _move_release(self, refusal: ResolutionError) -> None:
        """Give the files' packages the release of a framework that they ask for, in place of a guessed one."""
        detection, matrix = self._draft, self._services.matrix
        if detection.given.specs or {*refusal.culprits} & {one.value for one in detection.concluded("also")}:
            return
        for name, version in refusal.suitable:
            if version and name not in detection.guessed:
                continue
            word = matrix.frameworks[name].short or name
            ours = [text for text in detection.options.specs if name_in(text) in (name, word)]
            word += f"=={version}" if version else ""
            specs = (*(text for text in detection.options.specs if text not in ours), word)
            with suppress(ResolutionError):
                moved = replace(detection.options, specs=specs)
                if not any(incompatibilities(self._evidence, plan := self._plan(moved))) and self._is_of_its_time(
                    plan, name
                ):
                    self._adopt(moved, f"{' and '.join(refusal.culprits)} needs it")
                    detection.guessed.discard(name)

    def _is_of_its_time(self, plan: Plan, name: str) -> bool:
        written = self._evidence.written
        version = next(one.version for one in plan.environment.frameworks if one.name == name)
        return not written or (release_date(self._services.matrix, name, version) - written.day).days < 365

    def _move_stack(self, refusal: ResolutionError) -> None:
        """Take the nearest other frameworks, Python or CUDA: one that the code can run on, if there is one."""
        given = self._draft.given
        if refusal.drops_files or given.specs or given.files or not (plans := self._restated(refusal.alternatives)):
            return
        best = min(plans, key=lambda other: any(incompatibilities(self._evidence, plans[other])))
        self._adopt(best, _NEAREST)
        environment = plans[best].environment
        self._draft.doubts.append(
            f"{_first_sentence(refusal)}. The nearest that works is {environment.title} on Python {environment.python}."
        )

    def _restated(self, alternatives: Iterable[Options]) -> dict[Options, Plan]:
        """Plan the draft with the stack of each alternative that keeps its main framework and the user's word."""
        given, main = self._draft.given, list(frameworks_used(self._evidence, []))[:1]
        plans = {}
        for alternative in alternatives:
            least = replace(self._draft.options, specs=alternative.specs, without=alternative.without)
            whole = replace(least, python=given.python or alternative.python, cuda=given.cuda or alternative.cuda)
            for other in (least, whole):
                with suppress(EnvbuildError):
                    plan = self._plan(other)
                    if {*main} <= {one.name for one in plan.environment.frameworks}:
                        plans[other] = plan
                    break
        return plans

    def _adopt(self, options: Options, evidence: str) -> None:
        for name in _STACK:
            for value in {*self._draft.options.values(name)} - {*options.values(name)}:
                self._draft.withdraw(name, value)
            for value in options.values(name):
                self._draft.conclude(name, value, evidence)

    def _other_python(self, refusal: ResolutionError) -> None:
        """Overrule the files' Python with the oldest that works, as for a repository of Python 2."""
        if self._draft.options.python or self._draft.given.files or not isinstance(refusal, NoWheelForPython):
            return
        for python in sorted(self._services.matrix.pythons, key=numbers):
            with suppress(ResolutionError):
                self._plan(replace(self._draft.options, python=python))
                self._draft.conclude("python", python, _NEAREST)
                self._draft.doubts.append(f"{_first_sentence(refusal)}. The plan has Python {python}.")
                return

    def _plan(self, options: Options) -> Plan:
        return self._draft.plan(self._services.matrix, options)


def _first_sentence(error: EnvbuildError) -> str:
    return error.message.partition("\n")[0].partition(". ")[0].rstrip(".")
