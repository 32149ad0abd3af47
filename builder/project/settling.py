"""Making a survey's draft agree with itself, with the card and with the indexes.

Of the evidence that takes part in a refusal the weakest gives way, and the draft says so. The user's word never does.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from builder.errors import EnvbuildError, NetworkError, NoWheelForPython, Refusal
from builder.inputs.known import known
from builder.lock import lacking_in_debian, try_packages
from builder.matrix.versions import numbers
from builder.model.lock import name_in
from builder.model.plan import PackageLine, Plan
from builder.project.replanning import on_other_pythons
from builder.request import Request
from builder.resolve.extras import UserRequirement, parse_requirement
from builder.resolve.planner import plan_request
from builder.services import Services
from builder.survey import Draft, Evidence
from builder.survey.own import withdraw_unbuildable
from builder.survey.releases import conclude_date, frameworks_used, misfits, release_day

_MOST_MOVES = 40
_NEAREST = "the nearest that works; see the warning"
_STACK = ("specs", "python", "cuda", "without")


def settle(draft: Draft, evidence: Evidence, services: Services) -> Plan:
    """Change a draft until it can be planned and its packages can be had, and return the plan."""
    settler = _Settler(draft, evidence, services)
    settler.prefer_usual_sources()
    conclude_date(draft, evidence, settler.planned(), services.matrix)
    try:
        plan = settler.tried() if services.sources else settler.planned()
    except NetworkError as error:
        plan = settler.planned()
        draft.is_cut_short = True
        draft.doubts.append(f"Whether the packages agree is left to the lock. {_first_sentence(error)}.")
    if withdraw_unbuildable(draft, plan):
        plan = settler.planned()
    draft.doubts += misfits(evidence, plan)
    return plan


class _Settler:
    def __init__(self, draft: Draft, evidence: Evidence, services: Services) -> None:
        self._draft, self._evidence, self._services = draft, evidence, services
        self._seen: list[Request] = []

    def planned(self) -> Plan:
        """Settle what the matrix refuses."""
        while True:
            try:
                return self._plan(self._draft.request)
            except Refusal as refusal:
                self._give_way(refusal)

    def prefer_usual_sources(self) -> None:
        """Move a guessed release to the nearest whose CUDA is on conda-forge or PyPI, if the code can run on that."""
        plan = self.planned()
        is_guessed = {one.name for one in plan.environment.frameworks} <= self._draft.guessed
        if plan.recipe.pytorch_build or not is_guessed or (self._draft.release_from and not plan.missing):
            return
        for request, other in self._restated(plan.alternatives).items():
            if not other.alternatives and not any(misfits(self._evidence, other)):
                why = "; ".join(one.evidence for one in self._draft.concluded("specs")[:1])
                self._adopt(request, f"{why}; from there, the nearest whose CUDA is on conda-forge or PyPI")
                return

    def tried(self) -> Plan:
        """Settle what the indexes refuse too."""
        draft, services = self._draft, self._services
        assert services.sources
        if apt := [one.value for one in draft.concluded("apt")]:
            for name in lacking_in_debian(apt, services.sources):
                draft.withdraw("apt", name)
                draft.questions.append(f"The repository installs {name}, which Debian lacks. Does --apt need another?")
        while (plan := self.planned()).recipe.extras.packages and not plan.missing:
            others = (other.recipe for other in on_other_pythons(plan, services))
            try:
                with services.store.in_use(), services.reporter.step("Try the packages"):
                    python = try_packages(plan.recipe, services.sources, services.store, services.matrix, others)
            except Refusal as refusal:
                self._give_way(refusal)
                continue
            if python != plan.environment.python:
                draft.conclude("python", python, f"the packages cannot be had for {plan.environment.python}")
            break
        return self.planned()

    def _give_way(self, refusal: Refusal) -> None:
        """Make one change against a refusal, or raise it."""
        before = self._draft.request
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
            if self._draft.request != before:
                break
        if self._draft.request in self._seen:
            raise refusal

    def _drop_python(self, refusal: Refusal) -> None:
        if isinstance(refusal, NoWheelForPython) or refusal.topic == "python":
            self._drop("python", "Python", refusal)

    def _drop_date(self, refusal: Refusal) -> None:
        if not refusal.topic:  # the frameworks' own dependencies cannot be had as of that day
            self._drop("as_of", "The date", refusal)

    def _drop(self, option: str, label: str, refusal: Refusal) -> None:
        for one in self._draft.concluded(option):
            self._draft.doubts.append(f"{label} {one.value} ({one.evidence}) is not used: {_first_sentence(refusal)}.")
        self._draft.withdraw(option)

    def _move_package(self, refusal: Refusal) -> None:
        """Open the least of the culprits' pins; or, if none is pinned, do without the least of them."""
        draft = self._draft
        given = {parse_requirement(text).name for text in (*draft.given.packages, *draft.given.also)}
        guesses = {parse_requirement(one.value).name: one.value for one in draft.concluded("also")}
        culprits = [one for one in map(parse_requirement, refusal.culprits) if one.name and one.name not in given]
        if draft.given.files:  # a file that the user names is taken at its word
            culprits = [one for one in culprits if one.name in guesses]
        if not culprits:
            return
        least = min(culprits, key=lambda one: (not one.versions, one.name not in guesses, *self._weight(one)))
        cause = _first_sentence(refusal)
        draft.withdraw("also", guesses.get(least.name, ""))
        if least.versions:
            draft.conclude("also", least.name + least.extras, f"in place of {least.text}")
            draft.doubts.append(f"{least.text} is left open: {cause}.")
            return
        if least.name in (line.name for line in self._plan_lines()):
            draft.conclude("without", least.name, "it cannot be installed here")
        draft.doubts.append(f"{least.name} is left out: {cause}.")

    def _weight(self, wanted: UserRequirement) -> tuple[bool, bool]:
        """Sort first foundations such as numpy, whose later releases run older code; then what is not imported."""
        is_imported = any(one.top.lower().replace("_", "-") == wanted.name for one in self._evidence.code.outside)
        return wanted.name not in known()["wheels"], is_imported

    def _plan_lines(self) -> tuple[PackageLine, ...]:
        try:
            return self._plan(self._draft.request).package_lines
        except Refusal:
            return ()

    def _move_release(self, refusal: Refusal) -> None:
        """Give the files' packages the release of a framework that they ask for, in place of a guessed one."""
        draft, matrix = self._draft, self._services.matrix
        if draft.given.specs or {*refusal.culprits} & {one.value for one in draft.concluded("also")}:
            return
        for name, version in refusal.suitable:
            if version and name not in draft.guessed:
                continue
            word = matrix.frameworks[name].short or name
            ours = [text for text in draft.request.specs if name_in(text) in (name, word)]
            word += f"=={version}" if version else ""
            specs = (*(text for text in draft.request.specs if text not in ours), word)
            with suppress(Refusal):
                moved = replace(draft.request, specs=specs)
                if not any(misfits(self._evidence, plan := self._plan(moved))) and self._is_of_its_time(plan, name):
                    self._adopt(moved, f"{' and '.join(refusal.culprits)} needs it")
                    draft.guessed.discard(name)

    def _is_of_its_time(self, plan: Plan, name: str) -> bool:
        written = self._evidence.written
        version = next(one.version for one in plan.environment.frameworks if one.name == name)
        return not written or (release_day(self._services.matrix, name, version) - written.day).days < 365

    def _move_stack(self, refusal: Refusal) -> None:
        """Take the nearest other frameworks, Python or CUDA: one that the code can run on, if there is one."""
        given = self._draft.given
        if refusal.drops_files or given.specs or given.files or not (plans := self._restated(refusal.alternatives)):
            return
        best = min(plans, key=lambda other: any(misfits(self._evidence, plans[other])))
        self._adopt(best, _NEAREST)
        environment = plans[best].environment
        self._draft.doubts.append(
            f"{_first_sentence(refusal)}. The nearest that works is {environment.title} on Python {environment.python}."
        )

    def _restated(self, alternatives: Iterable[Request]) -> dict[Request, Plan]:
        """Plan the draft with the stack of each alternative that keeps its main framework and the user's word."""
        given, main = self._draft.given, list(frameworks_used(self._evidence, []))[:1]
        plans = {}
        for alternative in alternatives:
            least = replace(self._draft.request, specs=alternative.specs, without=alternative.without)
            whole = replace(least, python=given.python or alternative.python, cuda=given.cuda or alternative.cuda)
            for other in (least, whole):
                with suppress(EnvbuildError):
                    plan = self._plan(other)
                    if {*main} <= {one.name for one in plan.environment.frameworks}:
                        plans[other] = plan
                    break
        return plans

    def _adopt(self, request: Request, evidence: str) -> None:
        for name in _STACK:
            for value in {*self._draft.request.values(name)} - {*request.values(name)}:
                self._draft.withdraw(name, value)
            for value in request.values(name):
                self._draft.conclude(name, value, evidence)

    def _other_python(self, refusal: Refusal) -> None:
        """Overrule the files' Python with the oldest that works, as for a repository of Python 2."""
        if self._draft.request.python or self._draft.given.files or not isinstance(refusal, NoWheelForPython):
            return
        for python in sorted(self._services.matrix.pythons, key=numbers):
            with suppress(Refusal):
                self._plan(replace(self._draft.request, python=python))
                self._draft.conclude("python", python, _NEAREST)
                self._draft.doubts.append(f"{_first_sentence(refusal)}. The plan has Python {python}.")
                return

    def _plan(self, request: Request) -> Plan:
        return plan_request(request, self._services.matrix)


def _first_sentence(error: EnvbuildError) -> str:
    return error.message.partition("\n")[0].partition(". ")[0].rstrip(".")
