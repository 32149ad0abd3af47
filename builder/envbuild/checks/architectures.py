"""Works out which GPUs a framework can run on, from the GPU code in its binaries and in its CUDA libraries."""

from collections.abc import Callable, Iterable, Mapping

from envbuild.checks.libraries import FrameworkBinaries
from envbuild.frameworks import profile
from envbuild.matrix.code import parse_target, runs
from envbuild.matrix.versions import numbers
from envbuild.model.environment import GpuSupport
from envbuild.model.machine import Gpu, Runs
from envbuild.model.report import Check, GpuCode, Support

# Other libraries, such as NCCL and cuSPARSELt, deliberately support fewer GPUs, and training works without them.
_COMPONENTS = {
    "cuBLAS": ("cublas",),
    "cuDNN": ("cudnn_ops", "cudnn_ops_infer", "cudnn"),
    "cuFFT": ("cufft",),
    "cuRAND": ("curand",),
    "cuSOLVER": ("cusolver",),
    "cuSPARSE": ("cusparse",),
}
_BUILT_IN = "built-in cuDNN"
# The fast kernels of these libraries exist only as machine code. On newer GPUs their PTX gives errors or wrong results.
_NO_PTX = ("cuBLAS", "cuDNN", _BUILT_IN)
_WORST_FIRST: tuple[Runs, ...] = ("none", "ptx", "native")


def support(targets: Mapping[str, Iterable[str]], capability: str, generation: str = "") -> Support:
    """Return how a GPU runs a set of libraries: natively, through PTX or not at all. The worst library decides."""
    modes = {component: runs(code, capability) for component, code in targets.items()}
    modes |= {component: "none" for component in _NO_PTX if modes.get(component) == "ptx"}
    worst = min(modes.values(), key=_WORST_FIRST.index)
    limits = tuple(component for component, mode in modes.items() if mode == worst != "native")
    return Support(generation, capability, worst, limits)


def gpu_code(framework: str, binaries: FrameworkBinaries, generations: Mapping[str, Iterable[str]]) -> GpuCode | None:
    """Return the GPU code of a framework and its libraries, with the GPUs that can run it, or None if there is none."""
    found = {framework: binaries.code}
    for component, stems in _COMPONENTS.items():
        library = binaries.library(*stems)
        found[component] = library.code if library else ()
    if profile(framework).may_embed_cudnn and not binaries.library("cudnn"):
        found[_BUILT_IN] = binaries.embedded_code
    targets = {component: tuple(sorted(code, key=_sort_key)) for component, code in found.items() if code}
    if not targets:
        return None
    rows = [support(targets, capability, name) for name, members in generations.items() for capability in members]
    return GpuCode(framework, targets, tuple(rows))


def check_architectures(code: GpuCode, locked: GpuSupport | None) -> Check:
    """Check that the binaries support at least one GPU, and every GPU that the lock lists as supported."""
    rows = sorted(code.cards, key=lambda row: numbers(row.capability))
    native, ptx = ([row.capability for row in rows if row.runs == kind] for kind in ("native", "ptx"))
    if not native and not ptx:
        return Check(
            "architectures",
            "failed",
            f"no GPU is supported by the framework and all of its CUDA libraries: {_list_targets(code, code.targets)}",
        )
    summary = f"machine code for compute capability {', '.join(native)}" if native else "no machine code"
    summary += f"; PTX for {', '.join(ptx)}" if ptx else ""
    if not locked:
        return Check("architectures", "passed", summary)
    unmet = [row for row in (support(code.targets, capability) for capability in locked.native) if row.runs != "native"]
    unmet += [row for row in (support(code.targets, capability) for capability in locked.jit) if row.runs == "none"]
    if unmet:
        components = dict.fromkeys(component for row in unmet for component in row.limited_by)
        return Check(
            "architectures",
            "failed",
            f"the lock claims support for compute capability {', '.join(row.capability for row in unmet)}, based on "
            f"matrix.yaml, but the binaries lack that code: {_list_targets(code, components)}",
        )
    return Check("architectures", "passed", f"{summary}, which agrees with matrix.yaml")


def check_gpu_model(code: GpuCode, gpu: Gpu, matrix_allows: Callable[[str], bool]) -> Check:
    """Check that the binaries have code for a particular GPU model, and that the matrix allows that GPU."""
    if not gpu.capability:
        return Check("card", "skipped", f"the compute capability of the {gpu.name} is not known")
    name = (
        f"compute capability {gpu.capability}" if gpu.name == gpu.capability else f"the {gpu.name} ({gpu.capability})"
    )
    row = support(code.targets, gpu.capability)
    if row.runs == "none":
        oldest = max(
            min(parse_target(target).version for target in code.targets[component]) for component in row.limited_by
        )
        age = "old" if numbers(gpu.capability) < oldest else "new"
        return Check("card", "failed", f"{name} is too {age} for these binaries: {_list_targets(code, row.limited_by)}")
    if not matrix_allows(gpu.capability):
        return Check(
            "card",
            "failed",
            f"the binaries have code for {name}, but matrix.yaml lists this combination as unsupported. "
            f"Run `envbuild resolve` with `--card {gpu.capability}` to see why",
        )
    if row.runs == "ptx":
        warning = (
            f"On {name}, the driver must first compile the PTX of {' and '.join(row.limited_by)}, which can take many "
            "minutes. To compile only once, keep ~/.nv/ComputeCache between runs and set CUDA_CACHE_MAXSIZE=4294967296."
        )
        return Check(
            "card", "passed", f"{name} is supported through PTX, which the driver compiles on first use", warning
        )
    return Check("card", "passed", f"{name} is supported natively")


def _list_targets(code: GpuCode, components: Iterable[str]) -> str:
    return "; ".join(f"{component} has {' '.join(code.targets[component])}" for component in components)


def _sort_key(name: str) -> tuple[bool, tuple[int, int], str]:
    target = parse_target(name)
    return target.has_ptx, target.version, target.suffix
