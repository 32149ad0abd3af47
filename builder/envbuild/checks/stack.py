"""The checks of one back end, of the front ends on it, and of the CUDA libraries under it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from envbuild.checks import architectures, compilers, libraries, planned, training
from envbuild.checks.imported_version import why_not_as_locked
from envbuild.checks.inventory import Inventory
from envbuild.checks.libraries import Binaries
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import Run
from envbuild.frameworks import profile, release_of
from envbuild.matrix import Matrix
from envbuild.matrix.schema import FrameworkBuild
from envbuild.model.environment import Framework, GpuSupport
from envbuild.model.machine import Gpu
from envbuild.model.report import Check, GpuCode


@dataclass(frozen=True)
class BackendChecks:
    """What was learnt of a back end without a GPU."""

    backend: Framework
    runs: dict[str, Run]
    binaries: Binaries | None
    """None where they were not read."""
    code: GpuCode | None
    build: FrameworkBuild | None
    stub: tuple[str, ...] | None
    """The driver's symbols, if it can be imported only with a stand-in for them."""
    admits: Callable[[str], bool]
    """Whether matrix.yaml allows a capability. Some pairings have the code, and still fail."""
    not_as_locked: dict[str, str] = field(default_factory=dict)
    """For each framework that reported another version than the lock's, the detail of its failed check."""

    @property
    def imports(self) -> bool:
        return bool(self.runs[self.backend.name].version)

    @property
    def cuda_build(self) -> bool:
        said = self.runs[self.backend.name].cuda_build
        return said if said is not None else bool(self.binaries and self.binaries.use_cuda)

    @property
    def may_have_libraries(self) -> bool:
        """False only if every CUDA library that it needs is known to be absent."""
        needed = self.binaries.libraries if self.binaries else ()
        return not needed or any(library.path for library in needed)

    def serves(self, card: Gpu) -> bool:
        if not card.capability:
            return True
        has_code = not self.code or architectures.support(self.code.targets, card.capability).runs != "none"
        return has_code and self.admits(card.capability)


def examine(target: Target, inventory: Inventory, backend: Framework, matrix: Matrix) -> BackendChecks:
    """Read a back end's binaries, and train with it on the CPU."""
    build = _build_in_matrix(backend, matrix)
    binaries = None
    read = partial(
        libraries.read_binaries,
        target,
        backend.name,
        cudnn=build.cudnn if build else None,
        have_driver=inventory.driver is not None,
    )
    if inventory.system == "Linux" and (inventory.planned or not inventory.lock):
        binaries = read()
    stub = binaries.driver_symbols if binaries and binaries.links_driver and not inventory.driver else None
    runs = training.train(target, backend, front_ends=_front_ends(inventory, backend), device=None, stub=stub)
    if binaries and runs[backend.name].cuda_build and profile(backend.name).runs_nvcc(release_of(backend.version)):
        binaries = read(runs_nvcc=True)  # only now is it known to have an nvcc to compile them with
    code = architectures.gpu_code(backend.name, binaries, matrix.architectures) if binaries else None

    def admits(capability: str) -> bool:
        if inventory.lock:
            return planned.admits(inventory.lock, capability, matrix)
        return not (build and build.cards) or capability in build.cards

    wrong = {
        name: why for name, run in runs.items() if (why := why_not_as_locked(target, inventory, name, run.version))
    }
    return BackendChecks(backend, runs, binaries, code, build, stub=stub, admits=admits, not_as_locked=wrong)


def cpu_checks(stack: BackendChecks) -> Iterator[Check]:
    """The import and the training of the back end and of each front end."""
    for name, run in stack.runs.items():
        stub = stack.stub is not None and name == stack.backend.name
        known = profile(name)
        imported = [training.check_import(run, stub=stub)] if known.module or run.error else []
        if name in stack.not_as_locked:
            imported = [Check("import", "failed", stack.not_as_locked[name])]
        yield from _of(name, [*imported, training.check_cpu(run, known)])


def gpu_path_checks(
    target: Target, inventory: Inventory, stack: BackendChecks, *, card: Gpu | None, matrix: Matrix
) -> Iterator[Check]:
    """All that can be proven of the GPU path without a GPU."""
    return _of(stack.backend.name, _gpu_path(target, inventory, stack, card, matrix))


def gpu_checks(target: Target, stack: BackendChecks, device: str, card: Gpu, *, share: bool) -> Iterator[Check]:
    """Train on the card with all that trained on the CPU. `share` is for an environment whose jobs share a card."""
    front_ends = [name for name in stack.runs if name != stack.backend.name]
    runs = training.train(target, stack.backend, front_ends=front_ends, device=device, share=share)
    for name, run in runs.items():
        if profile(name).trains:
            yield from _of(name, [training.check_gpu(run, stack.runs[name], card.name)])
        else:
            yield from _of(name, [training.check_results(run, card.name)])


def _gpu_path(
    target: Target, inventory: Inventory, stack: BackendChecks, card: Gpu | None, matrix: Matrix
) -> Iterator[Check]:
    binaries, run = stack.binaries, stack.runs[stack.backend.name]
    build = _check_build(stack)
    yield build
    if build.status == "failed":
        return
    if not binaries:
        for name in ("libraries", "cuda-generation", "cudnn", "architectures", "card", "compilers"):
            if card or name != "card":
                yield Check(name, "skipped", inventory.why_unread)
        return
    yield libraries.check_loading(binaries)
    yield libraries.check_generation(binaries)
    known = profile(stack.backend.name)
    yield libraries.check_cudnn(binaries, run, stack.build, None if known.has_own_cudnn else inventory.planned)
    yield from _card_checks(stack, card, inventory.planned)
    served = [row.capability for row in stack.code.cards if row.runs != "none"] if stack.code else []
    capability = card.capability if card and stack.serves(card) else None
    compiled = compilers.check_compilers(
        target, stack.backend, binaries, capabilities=served or matrix.hardware.capabilities, card=capability
    )
    yield from compiled.checks
    if stack.imports and (probe := known.probe(release_of(stack.backend.version))):
        stub = binaries.driver_symbols if binaries.driver_symbols and not inventory.driver else None
        yield _probe(target, stack, probe, compiled.capability or capability or matrix.hardware.capabilities[-1], stub)


def _probe(target: Target, stack: BackendChecks, name: str, capability: str, stub: Sequence[str] | None) -> Check:
    arguments = {"framework": stack.backend.name, "capability": capability, "stub": stub}
    variables = training.device_variables(stack.backend, None)
    outcome = target.run_script(SCRIPTS / "probe.py", arguments, variables=variables)
    if outcome.error:
        return Check(name, "failed", outcome.error, log=outcome.log)
    return Check(name, "passed", outcome.facts["detail"])


def _check_build(stack: BackendChecks) -> Check:
    if stack.cuda_build:
        return Check("gpu-build", "passed", "built with CUDA")
    if stack.binaries and stack.binaries.error:
        return Check("gpu-build", "skipped", "the binaries could not be read")
    backend = stack.backend
    what = profile(backend.name).without_cuda
    return Check("gpu-build", "failed", f"{backend.name} {backend.version} {what}, so it cannot use a GPU")


def _card_checks(stack: BackendChecks, card: Gpu | None, gpu: GpuSupport | None) -> Iterator[Check]:
    checks = []
    if stack.code:
        checks.append(architectures.check_architectures(stack.code, gpu))
        checks += [architectures.check_card(stack.code, card, stack.admits)] if card else []
    else:
        names = ["architectures", "card"] if card else ["architectures"]
        checks += [Check(name, "skipped", "no GPU code was found") for name in names]
    for check in checks:
        if check.status == "passed" and stack.binaries and stack.binaries.incomplete:
            yield Check(check.name, "skipped", "not all of the libraries could be read")
        else:
            yield check


def _front_ends(inventory: Inventory, backend: Framework) -> list[str]:
    """Those that run on a back end. One that is part of it counts, unless it is set to run on another."""
    names = [one.name for one in (*inventory.frameworks, *inventory.secondary) if one.backend == backend.name]
    bundled = profile(backend.name).bundled_front_end(release_of(backend.version))
    if not bundled or any(framework.name == bundled for framework in inventory.frameworks):
        return names
    return [*names, bundled] if inventory.backends.get(bundled) in (None, backend.name) else names


def _build_in_matrix(backend: Framework, matrix: Matrix) -> FrameworkBuild | None:
    """The build that a version stands for, if it is a plain release of a framework that has just one of each."""
    is_plain = backend.version.replace(".", "").replace("post", "").isdigit()
    if not (is_plain and profile(backend.name).one_build_per_release and backend.name in matrix.frameworks):
        return None
    return next(iter(matrix.frameworks[backend.name].builds_of(backend.version)), None)


def _of(framework: str, checks: Iterable[Check]) -> Iterator[Check]:
    return (replace(check, name=f"{framework}.{check.name}") for check in checks)
