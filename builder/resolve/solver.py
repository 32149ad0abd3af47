"""A query in, a plan or a refusal out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from builder import frameworks
from builder.errors import BadInput, Conflict, Refusal
from builder.matrix import Matrix
from builder.matrix.cards import comes_with_arm
from builder.matrix.misfit import named
from builder.matrix.versions import numbers
from builder.model.machine import Machine
from builder.model.plan import Plan, Reason
from builder.model.platform import PLATFORM
from builder.model.query import Query
from builder.resolve import reasons
from builder.resolve.alternatives import alternatives, ordinary_alternatives
from builder.resolve.choice import Choice
from builder.resolve.fit import Miss, Stage
from builder.resolve.parse import to_request
from builder.resolve.recipe import recipe_for
from builder.resolve.search import search

ReadMachine = Callable[[], Machine]


def solve(query: Query, matrix: Matrix, machine: Machine | None = None) -> Plan:
    """Return the best plan. `machine` is this one, and counts only if the query names no card and no driver."""
    _require_toolkit_alone(matrix, query)
    whole = query.target(machine)
    _require_platform(matrix, query, whole)
    target, choice = _for_most_cards(matrix, query, whole)
    if isinstance(choice, Miss):
        refusal = choice.refusal()
        refusal.alternatives = tuple(to_request(other, matrix) for other in alternatives(matrix, query, target, choice))
        raise refusal
    for release in choice.releases:
        frameworks.require_profile(release.name)

    recipe = recipe_for(matrix, query, choice, target)
    left_out = dict.fromkeys(named(card) for card in whole.cards if card not in target.cards)
    nearest = [] if choice.ordinary else ordinary_alternatives(matrix, query, target)
    return Plan(
        recipe=recipe,
        query=query,
        fit=choice.fit,
        warnings=(
            *query.warnings,
            *(f"No plan suits every card here, so this one leaves out {card}." for card in left_out),
            *reasons.warnings(matrix, query, target, choice),
        ),
        why=tuple(reasons.why(matrix, query, machine=target, choice=choice, recipe=recipe)),
        missing=choice.missing,
        alternatives=tuple(to_request(other, matrix) for other in nearest),
    )


class Solver:
    """Solves each query once. With `read_machine`, a GPU query that names no hardware is planned for this machine."""

    def __init__(self, matrix: Matrix, read_machine: ReadMachine | None = None) -> None:
        self.matrix = matrix
        self._read_machine = read_machine
        self._answers: dict[Query, Plan | Refusal] = {}

    def solve(self, query: Query) -> Plan:
        if query not in self._answers:
            try:
                self._answers[query] = self._solve(query)
            except Refusal as refusal:
                self._answers[query] = refusal
        answer = self._answers[query]
        if isinstance(answer, Refusal):
            raise answer
        return answer

    def _solve(self, query: Query) -> Plan:
        if not self._read_machine or not query.gpu or query.names_hardware:
            return solve(query, self.matrix)
        machine = self._read_machine()
        try:
            plan = solve(query, self.matrix, machine)
        except Refusal as refusal:
            if machine.cards:
                refusal.machine_note = _describe(machine)
            raise
        unknown = dict.fromkeys(card.name for card in machine.cards if not card.capability)
        warnings = [f"The capability of the {name} is not known. Give it with --card." for name in unknown]
        if machine.problem:
            warnings.append(
                f"nvidia-smi does not work ({machine.problem}). Fix the driver, or name the card with --card."
            )
        why = (Reason("hardware", _describe(machine)), *plan.why)
        return replace(plan, for_this_machine=True, why=why, warnings=(*warnings, *plan.warnings))


def _require_toolkit_alone(matrix: Matrix, query: Query) -> None:
    toolkit = next((spec for spec in query.specs if matrix.frameworks[spec.framework].toolkit), None)
    if toolkit and len(query.specs) > 1:
        version = ".".join(map(str, numbers(toolkit.versions)[:2])) or "VERSION"
        others = " ".join(spec.framework for spec in query.specs if spec is not toolkit)
        raise BadInput(f"The spec {toolkit.framework} is for CUDA alone. Write `{others} --cuda {version}`.")


def _require_platform(matrix: Matrix, query: Query, machine: Machine) -> None:
    """Refuse to plan for cards that sit beside a processor on which no image runs."""
    for card in machine.cards:
        if machine.processor or comes_with_arm(matrix, card):
            processor = (
                f"this machine's processor is {machine.processor}"
                if machine.processor
                else "it comes with an Arm processor"
            )
            refusal = Conflict(
                f"No image can use the {card.name}: {processor}, and envbuild's images run on {PLATFORM.title} only. "
                "`envbuild verify --interpreter PATH` checks an environment that was installed there."
            )
            refusal.topic = "hardware"
            elsewhere = replace(query, card=None, driver=None, any_card=True)
            if isinstance(search(matrix, elsewhere, Machine()), Choice):
                refusal.alternatives = (to_request(elsewhere, matrix),)
            raise refusal


def _describe(machine: Machine) -> str:
    if not machine.cards:
        return "Read this machine and found no working NVIDIA card; --card and --driver plan for another."
    counts = Counter(card.name for card in machine.cards)
    cards = ", ".join(name if count == 1 else f"{count} x {name}" for name, count in counts.items())
    driver = f"{'Windows ' if machine.wsl else ''}driver {machine.driver}"
    return f"Read this machine: {cards}, {driver}; `--card any` ignores it."


def _for_most_cards(matrix: Matrix, query: Query, machine: Machine) -> tuple[Machine, Choice | Miss]:
    """Plan for every card; failing that, for the newest kind of card that can be served."""
    result = search(matrix, query, machine)
    capabilities = sorted({card.capability or "" for card in machine.cards}, key=numbers, reverse=True)
    if isinstance(result, Choice) or len(capabilities) < 2 or result.stage < Stage.CARD:
        return machine, result
    for capability in capabilities:
        some = replace(machine, cards=tuple(card for card in machine.cards if card.capability == capability))
        if isinstance(choice := search(matrix, query, some), Choice):
            return some, choice
    some = replace(machine, cards=tuple(card for card in machine.cards if card.capability == capabilities[0]))
    return some, search(matrix, query, some)
