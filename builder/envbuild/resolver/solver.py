"""Solving a parsed request: running the search, and turning its result into a plan or an error."""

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
from envbuild.model.request import Request
from envbuild.resolver import reasons
from envbuild.resolver.alternatives import alternatives, standard_source_alternatives
from envbuild.resolver.choice import Choice
from envbuild.resolver.incompatibility import Incompatibility, Stage
from envbuild.resolver.lock_spec import lock_spec_for
from envbuild.resolver.parse import to_options
from envbuild.resolver.search import search

ReadMachine = Callable[[], Machine]


def solve(request: Request, matrix: Matrix, machine: Machine | None = None) -> Plan:
    """Return the best plan for a request. The local `machine` is used only if the request names no GPU or driver."""
    _require_toolkit_alone(matrix, request)
    all_gpus = request.target(machine)
    _require_platform(matrix, request, all_gpus)
    target, choice = _search_for_most_gpus(matrix, request, all_gpus)
    if isinstance(choice, Incompatibility):
        others = tuple(to_options(other, matrix) for other in alternatives(matrix, request, target, choice))
        raise choice.to_error().updated(alternatives=others)
    for release in choice.releases:
        frameworks.require_profile(release.name)

    lock_spec = lock_spec_for(matrix, request, choice, target)
    left_out = dict.fromkeys(named(gpu) for gpu in all_gpus.gpus if gpu not in target.gpus)
    nearest = [] if choice.uses_standard_sources else standard_source_alternatives(matrix, request, target)
    return Plan(
        lock_spec=lock_spec,
        request=request,
        fit=choice.fit,
        warnings=(
            *request.warnings,
            *(
                f"No single plan supports all of this machine's GPUs. This plan does not support {gpu}."
                for gpu in left_out
            ),
            *reasons.warnings(matrix, request, target, choice),
        ),
        why=tuple(reasons.why(matrix, request, machine=target, choice=choice, lock_spec=lock_spec)),
        missing=choice.missing,
        alternatives=tuple(to_options(other, matrix) for other in nearest),
    )


class FrameworkSolver:
    """A memoizing `solve`. With `read_machine`, a GPU request that names no hardware is planned for this machine."""

    def __init__(self, matrix: Matrix, read_machine: ReadMachine | None = None) -> None:
        self.matrix = matrix
        self._read_machine = read_machine
        self._results: dict[Request, Plan | ResolutionError] = {}

    def solve(self, request: Request) -> Plan:
        if request not in self._results:
            try:
                self._results[request] = self._solve(request)
            except ResolutionError as error:
                self._results[request] = error
        result = self._results[request]
        if isinstance(result, ResolutionError):
            raise result
        return result

    def _solve(self, request: Request) -> Plan:
        if not self._read_machine or not request.gpu or request.names_hardware:
            return solve(request, self.matrix)
        machine = self._read_machine()
        try:
            plan = solve(request, self.matrix, machine)
        except ResolutionError as error:
            if machine.gpus:
                raise error.updated(machine_note=_describe_machine(machine)) from None
            raise
        unknown = dict.fromkeys(gpu.name for gpu in machine.gpus if not gpu.capability)
        warnings = [f"The compute capability of the {name} is not known. Give it with --card." for name in unknown]
        if machine.problem:
            warnings.append(
                f"nvidia-smi does not work ({machine.problem}). Fix the driver, or name the GPU with --card."
            )
        why = (Reason("hardware", _describe_machine(machine)), *plan.why)
        return replace(plan, machine=machine, why=why, warnings=(*warnings, *plan.warnings))


def _require_toolkit_alone(matrix: Matrix, request: Request) -> None:
    toolkit = next((spec for spec in request.specs if matrix.frameworks[spec.framework].toolkit), None)
    if toolkit and len(request.specs) > 1:
        version = ".".join(map(str, numbers(toolkit.versions)[:2])) or "VERSION"
        others = " ".join(spec.framework for spec in request.specs if spec is not toolkit)
        raise BadInput(
            f"The spec {toolkit.framework} installs CUDA alone, so it cannot be combined with a framework. "
            f"Write `{others} --cuda {version}`."
        )


def _require_platform(matrix: Matrix, request: Request, machine: Machine) -> None:
    """Raise an error if the GPU is attached to a processor architecture that the image would not run on."""
    for gpu in machine.gpus:
        if machine.processor or comes_with_arm(matrix, gpu):
            processor = (
                f"this machine's processor is {machine.processor}"
                if machine.processor
                else "it comes with an Arm processor"
            )
            elsewhere = replace(request, gpu_model=None, driver=None, any_gpu=True)
            works_elsewhere = isinstance(search(matrix, elsewhere, Machine()), Choice)
            raise Conflict(
                f"No image can use the {gpu.name}: {processor}, and envbuild's images run on "
                f"{request.platform.title} only. To check an environment that you installed on that machine yourself, "
                "run `envbuild verify --interpreter PATH`.",
                topic="hardware",
                alternatives=(to_options(elsewhere, matrix),) if works_elsewhere else (),
            )


def _describe_machine(machine: Machine) -> str:
    if not machine.gpus:
        return "This machine has no working NVIDIA GPU. To plan for another machine, use --card and --driver."
    counts = Counter(gpu.name for gpu in machine.gpus)
    gpus = ", ".join(name if count == 1 else f"{count} x {name}" for name, count in counts.items())
    driver = f"{'Windows ' if machine.wsl else ''}driver {machine.driver}"
    return f"This machine has {gpus} and {driver}. To ignore its hardware, use `--card any`."


def _search_for_most_gpus(
    matrix: Matrix, request: Request, machine: Machine
) -> tuple[Machine, Choice | Incompatibility]:
    """Search for a choice that supports every GPU, or else one for the newest kind of GPU that can be supported.

    Return the machine, reduced to the GPUs that were searched for, and the result of the search.
    """
    result = search(matrix, request, machine)
    capabilities = sorted({gpu.capability or "" for gpu in machine.gpus}, key=numbers, reverse=True)
    if isinstance(result, Choice) or len(capabilities) < 2 or result.stage < Stage.GPU:
        return machine, result
    for capability in capabilities:
        subset = replace(machine, gpus=tuple(gpu for gpu in machine.gpus if gpu.capability == capability))
        if isinstance(choice := search(matrix, request, subset), Choice):
            return subset, choice
    subset = replace(machine, gpus=tuple(gpu for gpu in machine.gpus if gpu.capability == capabilities[0]))
    return subset, search(matrix, request, subset)
