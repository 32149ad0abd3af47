"""A query in, a plan or a refusal out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from envbuild import frameworks
from envbuild.errors import BadInput, Conflict, ResolutionError
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import named
from envbuild.matrix.gpus import comes_with_arm
from envbuild.matrix.versions import numbers
from envbuild.model.machine import Machine
from envbuild.model.plan import Plan, Reason
from envbuild.model.platform import LINUX_AMD64
from envbuild.model.request import Request
from envbuild.resolver import reasons
from envbuild.resolver.alternatives import alternatives, ordinary_alternatives
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import Incompatibility, Stage
from envbuild.resolver.lock_spec import lock_spec_for
from envbuild.resolver.parse import to_options
from envbuild.resolver.search import search

ReadMachine = Callable[[], Machine]


def solve(request: Request, matrix: Matrix, machine: Machine | None = None) -> Plan:
    """Return the best plan. `machine` is this one, and counts only if the query names no card and no driver."""
    _require_toolkit_alone(matrix, request)
    whole = request.target(machine)
    _require_platform(matrix, request, whole)
    target, choice = _for_most_cards(matrix, request, whole)
    if isinstance(choice, Incompatibility):
        others = tuple(to_options(other, matrix) for other in alternatives(matrix, request, target, choice))
        raise choice.refusal().updated(alternatives=others)
    for release in choice.releases:
        frameworks.require_profile(release.name)

    lock_spec = lock_spec_for(matrix, request, choice, target)
    left_out = dict.fromkeys(named(card) for card in whole.gpus if card not in target.gpus)
    nearest = [] if choice.ordinary else ordinary_alternatives(matrix, request, target)
    return Plan(
        lock_spec=lock_spec,
        request=request,
        fit=choice.fit,
        warnings=(
            *request.warnings,
            *(f"No plan suits every card here, so this one leaves out {card}." for card in left_out),
            *reasons.warnings(matrix, request, target, choice),
        ),
        why=tuple(reasons.why(matrix, request, machine=target, choice=choice, lock_spec=lock_spec)),
        missing=choice.missing,
        alternatives=tuple(to_options(other, matrix) for other in nearest),
    )


class FrameworkSolver:
    """Solves each query once. With `read_machine`, a GPU query that names no hardware is planned for this machine."""

    def __init__(self, matrix: Matrix, read_machine: ReadMachine | None = None) -> None:
        self.matrix = matrix
        self._read_machine = read_machine
        self._answers: dict[Request, Plan | ResolutionError] = {}

    def solve(self, request: Request) -> Plan:
        if request not in self._answers:
            try:
                self._answers[request] = self._solve(request)
            except ResolutionError as refusal:
                self._answers[request] = refusal
        answer = self._answers[request]
        if isinstance(answer, ResolutionError):
            raise answer
        return answer

    def _solve(self, request: Request) -> Plan:
        if not self._read_machine or not request.gpu or request.names_hardware:
            return solve(request, self.matrix)
        machine = self._read_machine()
        try:
            plan = solve(request, self.matrix, machine)
        except ResolutionError as refusal:
            if machine.gpus:
                raise refusal.updated(machine_note=_describe(machine)) from None
            raise
        unknown = dict.fromkeys(card.name for card in machine.gpus if not card.capability)
        warnings = [f"The capability of the {name} is not known. Give it with --card." for name in unknown]
        if machine.problem:
            warnings.append(
                f"nvidia-smi does not work ({machine.problem}). Fix the driver, or name the card with --card."
            )
        why = (Reason("hardware", _describe(machine)), *plan.why)
        return replace(plan, machine=machine, why=why, warnings=(*warnings, *plan.warnings))


def _require_toolkit_alone(matrix: Matrix, request: Request) -> None:
    toolkit = next((spec for spec in request.specs if matrix.frameworks[spec.framework].toolkit), None)
    if toolkit and len(request.specs) > 1:
        version = ".".join(map(str, numbers(toolkit.versions)[:2])) or "VERSION"
        others = " ".join(spec.framework for spec in request.specs if spec is not toolkit)
        raise BadInput(f"The spec {toolkit.framework} is for CUDA alone. Write `{others} --cuda {version}`.")


def _require_platform(matrix: Matrix, request: Request, machine: Machine) -> None:
    """Refuse to plan for cards that sit beside a processor on which no image runs."""
    for card in machine.gpus:
        if machine.processor or comes_with_arm(matrix, card):
            processor = (
                f"this machine's processor is {machine.processor}"
                if machine.processor
                else "it comes with an Arm processor"
            )
            elsewhere = replace(request, gpu_model=None, driver=None, any_gpu=True)
            works_elsewhere = isinstance(search(matrix, elsewhere, Machine()), Choice)
            raise Conflict(
                f"No image can use the {card.name}: {processor}, and envbuild's images run on {LINUX_AMD64.title} only. "
                "`envbuild verify --interpreter PATH` checks an environment that was installed there.",
                topic="hardware",
                alternatives=(to_options(elsewhere, matrix),) if works_elsewhere else (),
            )


def _describe(machine: Machine) -> str:
    if not machine.gpus:
        return "Read this machine and found no working NVIDIA card; --card and --driver plan for another."
    counts = Counter(card.name for card in machine.gpus)
    cards = ", ".join(name if count == 1 else f"{count} x {name}" for name, count in counts.items())
    driver = f"{'Windows ' if machine.wsl else ''}driver {machine.driver}"
    return f"Read this machine: {cards}, {driver}; `--card any` ignores it."


def _for_most_cards(matrix: Matrix, request: Request, machine: Machine) -> tuple[Machine, Choice | Incompatibility]:
    """Plan for every card; failing that, for the newest kind of card that can be served."""
    result = search(matrix, request, machine)
    capabilities = sorted({card.capability or "" for card in machine.gpus}, key=numbers, reverse=True)
    if isinstance(result, Choice) or len(capabilities) < 2 or result.stage < Stage.CARD:
        return machine, result
    for capability in capabilities:
        some = replace(machine, gpus=tuple(card for card in machine.gpus if card.capability == capability))
        if isinstance(choice := search(matrix, request, some), Choice):
            return some, choice
    some = replace(machine, gpus=tuple(card for card in machine.gpus if card.capability == capabilities[0]))
    return some, search(matrix, request, some)
