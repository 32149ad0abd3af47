"""The checks of one framework: importing it, training with it, and the CUDA libraries that it depends on.

A framework that runs by itself is called a back end. Front ends such as Keras are checked together with their back end.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from envbuild.checks import architectures, cuda_compilers, gpus, libraries, training
from envbuild.checks.inventory import Inventory
from envbuild.checks.libraries import FrameworkBinaries
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import TrainingRun
from envbuild.checks.versions import imported_version_problem
from envbuild.frameworks import profile, release_of
from envbuild.matrix import Matrix
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework, GpuSupport
from envbuild.model.machine import Gpu
from envbuild.model.report import Check, GpuCode
from envbuild.util.reporter import Reporter


@dataclass(frozen=True, kw_only=True)
class BackendResults:
    """The facts about one framework and its front ends that were collected without a GPU."""

    framework: Framework
    cpu_runs: dict[str, TrainingRun]
    """The results of training on the CPU, keyed by the name of the framework or front end."""
    binaries: FrameworkBinaries | None
    """The framework's native code. None for a CPU-only lock, and on systems other than Linux."""
    gpu_code: GpuCode | None
    matrix_build: FrameworkBuild | None
    """The matrix's entry for the installed build, if the version alone identifies the build."""
    stub: tuple[str, ...] | None
    """The symbols for a stub of the NVIDIA driver, if the framework cannot be imported without a driver."""
    matrix_allows: Callable[[str], bool]
    """Whether the matrix allows a GPU compute capability.

    Some GPUs fail even though the binaries have code for them.
    """
    version_problems: dict[str, str]
    """An error message for each framework whose imported version differs from the lock, keyed by name."""

    @property
    def name(self) -> str:
        return self.framework.name

    @property
    def is_importable(self) -> bool:
        return bool(self.cpu_runs[self.name].version)

    @property
    def is_cuda_build(self) -> bool:
        reported = self.cpu_runs[self.name].cuda_build
        return reported if reported is not None else bool(self.binaries and self.binaries.use_cuda)

    @property
    def may_have_cuda_libraries(self) -> bool:
        """False only if every CUDA library that the framework needs is known to be missing."""
        needed = self.binaries.libraries if self.binaries else ()
        return not needed or any(library.path for library in needed)

    def supports(self, gpu: Gpu) -> bool:
        """Return whether the framework can run on a GPU. A GPU of unknown compute capability is assumed to work."""
        if not gpu.capability:
            return True
        has_code = not self.gpu_code or architectures.support(self.gpu_code.targets, gpu.capability).runs != "none"
        return has_code and self.matrix_allows(gpu.capability)

    def newest_supported(self, capabilities: Sequence[str]) -> str | None:
        """Return the newest of the given GPU compute capabilities that the framework supports, or None.

        If none are given, choose among all the capabilities for which the framework has machine code.
        """
        if not self.gpu_code:
            return None
        candidates = capabilities or [row.capability for row in self.gpu_code.cards if row.runs == "native"]
        supported = (capability for capability in candidates if self.supports(Gpu(capability, capability)))
        return max(supported, key=numbers, default=None)


class SecondaryResults(NamedTuple):
    """The results of checking the secondary frameworks without a GPU."""

    checks: list[Check]
    gpu_backends: tuple[BackendResults, ...]
    """The frameworks that passed and are worth trying on a GPU."""


def inspect_and_train_on_cpu(
    target: Target, inventory: Inventory, backend: Framework, matrix: Matrix
) -> BackendResults:
    """Read a framework's binaries and train with the framework on the CPU, collecting the facts for its checks."""
    build = _matrix_build(backend, matrix)
    read_binaries = partial(
        libraries.read_binaries,
        target,
        backend.name,
        cudnn=build.cudnn if build else None,
        have_driver=inventory.driver is not None,
    )
    may_use_gpu = inventory.locked_gpu_support or not inventory.lock
    binaries = read_binaries() if inventory.system == "Linux" and may_use_gpu else None
    # A framework that links the driver cannot be imported without it, so a stub library provides the driver's symbols.
    stub = binaries.driver_symbols if binaries and binaries.links_driver and not inventory.driver else None
    runs = training.train(target, backend, front_ends=_front_ends(inventory, backend), device=None, stub=stub)
    if binaries and runs[backend.name].cuda_build and profile(backend.name).runs_nvcc(release_of(backend.version)):
        binaries = read_binaries(runs_nvcc=True)  # the run showed that nvcc is there to compile the native code

    def matrix_allows(capability: str) -> bool:
        if inventory.lock:
            return gpus.lock_supports(inventory.lock, capability, matrix)
        return not (build and build.cards) or capability in build.cards

    problems = {name: imported_version_problem(target, inventory, name, run.version) for name, run in runs.items()}
    return BackendResults(
        framework=backend,
        cpu_runs=runs,
        binaries=binaries,
        gpu_code=architectures.gpu_code(backend.name, binaries, matrix.architectures) if binaries else None,
        matrix_build=build,
        stub=stub,
        matrix_allows=matrix_allows,
        version_problems={name: problem for name, problem in problems.items() if problem},
    )


def cpu_checks(backend: BackendResults) -> Iterator[Check]:
    """Yield the checks of importing and of training on the CPU, for a framework and for each of its front ends."""
    for name, run in backend.cpu_runs.items():
        traits = profile(name)
        if name in backend.version_problems:
            yield Check(f"{name}.import", "failed", backend.version_problems[name])
        elif traits.module or run.error:
            used_stub = backend.stub is not None and name == backend.name
            yield _prefixed(name, training.check_import(run, used_stub=used_stub))
        yield _prefixed(name, training.check_cpu(run, traits))


def check_front_ends(inventory: Inventory, backends: Sequence[BackendResults]) -> Iterator[Check]:
    """Yield a failed check for each front end, such as Keras, whose configured back end is not installed."""
    installed = [backend.name for backend in backends]
    for framework in inventory.frameworks:
        variable = profile(framework.name).backend_variable
        if variable and framework.backend not in installed:
            problem = f"the back end of {framework.name}, {framework.backend}, is not installed"
            yield Check(f"{framework.name}.import", "failed", f"{problem}. Set {variable} to an installed framework")


def gpu_support_checks(
    target: Target, inventory: Inventory, backend: BackendResults, *, gpu: Gpu | None, matrix: Matrix
) -> list[Check]:
    """Check as much of a framework's GPU support as is possible without a GPU. `gpu` is a model that must work."""
    checks = [_check_cuda_build(backend)]
    if checks[0].status != "failed":
        checks += _cuda_checks(target, inventory, backend, gpu, matrix)
    return [_prefixed(backend.name, check) for check in checks]


def gpu_checks(
    target: Target, backend: BackendResults, device: str, gpu: Gpu, *, share_memory: bool
) -> Iterator[Check]:
    """Train on a GPU with a framework and its front ends, and compare the results with those from the CPU."""
    front_ends = [name for name in backend.cpu_runs if name != backend.name]
    runs = training.train(target, backend.framework, front_ends=front_ends, device=device, share_memory=share_memory)
    for name, run in runs.items():
        if profile(name).trains:
            yield _prefixed(name, training.check_gpu(run, backend.cpu_runs[name], gpu.name))
        else:
            yield _prefixed(name, training.check_results(run, gpu.name))


def check_secondary(
    target: Target, inventory: Inventory, *, for_gpu: bool, gpu: Gpu | None, matrix: Matrix, reporter: Reporter
) -> SecondaryResults:
    """Check frameworks such as CuPy that are installed next to a primary framework in an environment with no lock.

    The user may never use these frameworks, so their failures become warnings.
    """
    checks: list[Check] = []
    gpu_backends = []
    for framework in (framework for framework in inventory.secondary_frameworks if not framework.backend):
        with reporter.step(f"Checking {framework.name}"):
            backend = inspect_and_train_on_cpu(target, inventory, framework, matrix)
            new_checks = list(cpu_checks(backend))
            if for_gpu and backend.is_cuda_build:
                new_checks += gpu_support_checks(target, inventory, backend, gpu=gpu, matrix=matrix)
                if all(check.status != "failed" for check in new_checks):
                    gpu_backends.append(backend)
        checks += map(_failure_as_warning, new_checks)
    return SecondaryResults(checks, tuple(gpu_backends))


def check_secondary_on_gpu(
    target: Target, backends: Iterable[BackendResults], device: str, gpu: Gpu
) -> Iterator[Check]:
    """Train on a GPU with each secondary framework, reporting any failure as a warning."""
    for backend in backends:
        yield from map(_failure_as_warning, gpu_checks(target, backend, device, gpu, share_memory=False))


def _failure_as_warning(check: Check) -> Check:
    if check.status != "failed":
        return check
    warning = f"The check {check.name} fails, which matters only if you use that framework: {check.detail.rstrip('.')}."
    return replace(check, status="skipped", detail="this optional check did not pass; see the warning", warning=warning)


def _check_cuda_build(backend: BackendResults) -> Check:
    if backend.is_cuda_build:
        return Check("gpu-build", "passed", "built with CUDA")
    if backend.binaries and backend.binaries.error:
        return Check("gpu-build", "skipped", "the framework's binaries could not be read")
    problem = f"{backend.name} {backend.framework.version} {profile(backend.name).without_cuda}"
    return Check("gpu-build", "failed", f"{problem}, so it cannot use a GPU")


def _cuda_checks(
    target: Target, inventory: Inventory, backend: BackendResults, gpu: Gpu | None, matrix: Matrix
) -> Iterator[Check]:
    binaries, traits = backend.binaries, profile(backend.name)
    if not binaries:
        for name in ("libraries", "cuda-generation", "cudnn", "architectures", "card", "compilers"):
            if gpu or name != "card":
                yield Check(name, "skipped", inventory.linux_only_reason)
        return
    yield libraries.check_loading(binaries)
    yield libraries.check_generation(binaries)
    locked = None if traits.has_own_cudnn else inventory.locked_gpu_support
    yield libraries.check_cudnn(binaries, backend.cpu_runs[backend.name], backend.matrix_build, locked)
    yield from _architecture_checks(backend, gpu, inventory.locked_gpu_support)

    supported = [row.capability for row in backend.gpu_code.cards if row.runs != "none"] if backend.gpu_code else []
    wanted = gpu.capability if gpu and backend.supports(gpu) else None
    compilers = cuda_compilers.check_runtime_compilers(
        target, backend.framework, binaries, capabilities=supported or matrix.hardware.capabilities, wanted=wanted
    )
    yield from compilers.checks
    if backend.is_importable and (probe := traits.probe(release_of(backend.framework.version))):
        stub = binaries.driver_symbols if binaries.driver_symbols and not inventory.driver else None
        capability = compilers.nvrtc_capability or wanted or matrix.hardware.capabilities[-1]
        yield _run_probe(target, backend.framework, probe, capability, stub)


def _architecture_checks(backend: BackendResults, gpu: Gpu | None, locked: GpuSupport | None) -> list[Check]:
    if not backend.gpu_code:
        names = ["architectures", "card"] if gpu else ["architectures"]
        return [Check(name, "skipped", "no GPU code was found in the framework's binaries") for name in names]
    checks = [architectures.check_architectures(backend.gpu_code, locked)]
    if gpu:
        checks.append(architectures.check_gpu_model(backend.gpu_code, gpu, backend.matrix_allows))
    if backend.binaries and backend.binaries.is_incomplete:  # an unread library might support fewer GPUs
        reason = "some of the CUDA libraries could not be read"
        return [Check(check.name, "skipped", reason) if check.status == "passed" else check for check in checks]
    return checks


def _run_probe(target: Target, framework: Framework, name: str, capability: str, stub: Sequence[str] | None) -> Check:
    arguments = {"framework": framework.name, "capability": capability, "stub": stub}
    result = target.run_script(SCRIPTS / "probe.py", arguments, env=training.device_env(framework, None))
    if result.error:
        return Check(name, "failed", result.error, log=result.log)
    return Check(name, "passed", result.facts["detail"])


def _front_ends(inventory: Inventory, backend: Framework) -> list[str]:
    """Return the front ends that run on a framework, including a bundled one unless it is set to another back end."""
    installed = (*inventory.frameworks, *inventory.secondary_frameworks)
    names = [framework.name for framework in installed if framework.backend == backend.name]
    bundled = profile(backend.name).bundled_front_end(release_of(backend.version))
    if not bundled or any(framework.name == bundled for framework in inventory.frameworks):
        return names
    return [*names, bundled] if inventory.backends.get(bundled) in (None, backend.name) else names


def _matrix_build(backend: Framework, matrix: Matrix) -> FrameworkBuild | None:
    is_final_release = backend.version.replace(".", "").replace("post", "").isdigit()
    if not (is_final_release and profile(backend.name).one_build_per_release and backend.name in matrix.frameworks):
        return None
    return next(iter(matrix.frameworks[backend.name].builds_of(backend.version)), None)


def _prefixed(framework: str, check: Check) -> Check:
    return replace(check, name=f"{framework}.{check.name}")
