"""Which cards the binaries can run on, from the GPU code that they carry."""

from collections.abc import Callable, Iterable, Mapping

from envbuild.checks.libraries import Binaries
from envbuild.frameworks import profile
from envbuild.matrix.code import parse_target, runs
from envbuild.matrix.versions import numbers
from envbuild.model.environment import GpuSupport
from envbuild.model.machine import Gpu
from envbuild.model.report import Check, GpuCode, Runs, Support

# Other libraries, such as NCCL and cuSPARSELt, serve fewer cards on purpose, and training does without them.
_COMPONENTS = {
    "cuBLAS": ("cublas",),
    "cuDNN": ("cudnn_ops", "cudnn_ops_infer", "cudnn"),
    "cuFFT": ("cufft",),
    "cuRAND": ("curand",),
    "cuSOLVER": ("cusolver",),
    "cuSPARSE": ("cusparse",),
}
_BUILT_IN = "built-in cuDNN"
# Their fast kernels exist only as machine code. On a later generation their PTX gives errors or wrong numbers.
_NO_PTX = ("cuBLAS", "cuDNN", _BUILT_IN)
_WORST_FIRST: tuple[Runs, ...] = ("none", "ptx", "native")


def support(targets: Mapping[str, Iterable[str]], capability: str, generation: str = "") -> Support:
    """How a card runs several components together, which is as it runs the worst of them."""
    verdicts = {component: runs(code, capability) for component, code in targets.items()}
    verdicts |= {component: "none" for component in _NO_PTX if verdicts.get(component) == "ptx"}
    worst = min(verdicts.values(), key=_WORST_FIRST.index)
    limits = tuple(component for component, verdict in verdicts.items() if verdict == worst != "native")
    return Support(generation, capability, worst, limits)


def gpu_code(framework: str, binaries: Binaries, generations: Mapping[str, Iterable[str]]) -> GpuCode | None:
    """The targets of a framework and its libraries, and how each card runs them. None if there is no GPU code."""
    found = {framework: binaries.code}
    for component, stems in _COMPONENTS.items():
        library = binaries.library(*stems)
        found[component] = library.code if library else ()
    if profile(framework).may_embed_cudnn and not binaries.library("cudnn"):
        found[_BUILT_IN] = binaries.embedded_code
    targets = {component: tuple(sorted(code, key=_order)) for component, code in found.items() if code}
    if not targets:
        return None
    cards = [support(targets, capability, name) for name, members in generations.items() for capability in members]
    return GpuCode(framework, targets, tuple(cards))


def check_architectures(code: GpuCode, gpu: GpuSupport | None) -> Check:
    """That some card is served, and every card that the lock promises. The lock may promise fewer on purpose."""
    cards = sorted(code.cards, key=lambda card: numbers(card.capability))
    native, ptx = ([card.capability for card in cards if card.runs == kind] for kind in ("native", "ptx"))
    if not native and not ptx:
        return Check("architectures", "failed", f"no card can run all of it: {_carried(code, code.targets)}")
    summary = f"machine code for {', '.join(native) or 'no card'}" + (f"; PTX for {', '.join(ptx)}" if ptx else "")
    if not gpu:
        return Check("architectures", "passed", summary)
    broken = [fit for fit in (support(code.targets, card) for card in gpu.native) if fit.runs != "native"]
    broken += [fit for fit in (support(code.targets, card) for card in gpu.jit) if fit.runs == "none"]
    if broken:
        components = dict.fromkeys(component for card in broken for component in card.limited_by)
        return Check(
            "architectures",
            "failed",
            f"the lock, from matrix.yaml, promises more for {', '.join(card.capability for card in broken)} than the "
            f"binaries hold: {_carried(code, components)}",
        )
    return Check("architectures", "passed", f"{summary}, which bears out matrix.yaml")


def check_card(code: GpuCode, card: Gpu, admits: Callable[[str], bool]) -> Check:
    """That the binaries serve one card, and that the matrix `admits` its capability."""
    if not card.capability:
        return Check("card", "skipped", f"the compute capability of the {card.name} is not known")
    name = f"capability {card.capability}" if card.name == card.capability else f"the {card.name} ({card.capability})"
    fit = support(code.targets, card.capability)
    if fit.runs == "none":
        oldest = max(
            min(parse_target(target).version for target in code.targets[component]) for component in fit.limited_by
        )
        age = "old" if numbers(card.capability) < oldest else "new"
        return Check("card", "failed", f"{name} is too {age} for these binaries: {_carried(code, fit.limited_by)}")
    if not admits(card.capability):
        return Check(
            "card",
            "failed",
            f"the binaries have code for {name}, but matrix.yaml rules the pairing out. "
            f"`envbuild resolve` with `--card {card.capability}` gives the reason",
        )
    if fit.runs == "ptx":
        warning = (
            f"On {name}, the driver must first compile the PTX of {' and '.join(fit.limited_by)}, which can take many "
            "minutes. Keep ~/.nv/ComputeCache between runs, with CUDA_CACHE_MAXSIZE=4294967296."
        )
        return Check("card", "passed", f"{name} runs it by PTX", warning)
    return Check("card", "passed", f"{name} runs it natively")


def _carried(code: GpuCode, components: Iterable[str]) -> str:
    return "; ".join(f"{component} has {' '.join(code.targets[component])}" for component in components)


def _order(name: str) -> tuple[bool, tuple[int, int], str]:
    target = parse_target(name)
    return target.has_ptx, target.version, target.suffix
