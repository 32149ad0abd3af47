"""Checks that NVIDIA's compilers (ptxas, NVRTC and nvcc) work and can target the GPU. None of them needs a GPU."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from envbuild.checks.libraries import FrameworkBinaries
from envbuild.checks.target import SCRIPTS, ScriptResult, Target
from envbuild.frameworks import Xla, profile, release_of
from envbuild.matrix.code import runs
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework
from envbuild.model.lock import Lock
from envbuild.model.report import Check

_TITLES = {"ptxas": "ptxas", "nvrtc": "NVRTC"}
# The packages that provide nvcc. A devel layer without any of them has only CUDA's headers.
_NVCC_PACKAGES = {"nvidia-cuda-toolkit", "cuda-nvcc-tools", "nvidia-cuda-nvcc"}


class CompilerChecks(NamedTuple):
    """The results of testing the compilers that a framework calls at run time."""

    checks: Sequence[Check] = ()
    nvrtc_capability: str | None = None
    """The GPU compute capability for which NVRTC compiled the test kernel, if NVRTC was tested."""


def check_runtime_compilers(
    target: Target,
    framework: Framework,
    binaries: FrameworkBinaries,
    *,
    capabilities: Sequence[str],
    wanted: str | None,
) -> CompilerChecks:
    """Test the CUDA compilers that a framework calls at run time: ptxas and libdevice with XLA, and otherwise NVRTC.

    The test kernel targets the compute capability `wanted`, or else the newest supported one in `capabilities`.
    """
    arguments: dict[str, Any] = {"capabilities": _in_order_to_try(wanted, capabilities)}
    nvrtc = binaries.library("nvrtc")
    if xla := _xla(framework):
        tools = ["ptxas", "libdevice"]
        arguments["xla_search"] = {
            "site": binaries.site,
            "toolkit": binaries.toolkit,
            "finds_wheels": xla.finds_wheels,
            "directories": xla.directories,
        }
    elif nvrtc and not nvrtc.problem:
        tools = ["nvrtc"]
        arguments["nvrtc"] = nvrtc.path
    else:
        return CompilerChecks()
    result = target.run_script(SCRIPTS / "cuda_compilers.py", arguments)
    checks = [_check_tool(tool, result, framework, wanted) for tool in tools]
    return CompilerChecks(checks, result.facts.get("nvrtc", {}).get("capability"))


def check_nvcc(target: Target, lock: Lock | None, capabilities: Sequence[str], *, in_image: bool) -> list[Check]:
    """Build and load a test library with nvcc, if the lock includes nvcc.

    The library targets the newest of `capabilities`, or else the newest GPU that both the lock and nvcc support.
    """
    locked = lock.environment.gpu if lock else None
    if not (lock and locked and any(file.name in _NVCC_PACKAGES for file in lock.layers.get("devel", ()))):
        return []
    wanted = max(capabilities, key=numbers, default=None)
    result = target.run_script(SCRIPTS / "nvcc.py", {"capabilities": _in_order_to_try(wanted, locked.native)})
    capability = result.facts.get("capability")
    problem = result.facts.get("problem") or result.error
    if not problem and runs(result.facts["code"], result.facts["capability"]) != "native":
        problem = f"the test library has no machine code for compute capability {capability}"
    if problem and in_image:
        return [Check("nvcc", "failed", f"nvcc does not work: {problem}", log=result.log)]
    if problem:  # outside an image, nvcc uses the system's C++ compiler, which envbuild does not control
        warning = f"nvcc cannot build CUDA extensions: {problem}."
        return [Check("nvcc", "skipped", "nvcc does not work in this environment", warning)]
    detail = f"nvcc built a test library with a CUB kernel for compute capability {capability}, and the library loads"
    if wanted not in (None, capability):
        warning = f"nvcc does not support compute capability {wanted}. Compile extensions for {capability} with PTX."
        return [Check("nvcc", "passed", f"{detail}, but nvcc cannot compile for {wanted}", warning)]
    return [Check("nvcc", "passed", detail)]


def check_convolution(target: Target, framework: Framework, capability: str) -> list[Check]:
    """If the framework calls nvcc at run time, check that it can compile a convolution for a GPU compute capability."""
    if not profile(framework.name).runs_nvcc(release_of(framework.version)):
        return []
    name, gpu = f"{framework.name}.convolution", f"compute capability {capability}"
    result = target.run_script(SCRIPTS / "kernels.py", {"framework": framework.name, "capability": capability})
    if result.error:
        return [Check(name, "failed", f"a convolution cannot be compiled for {gpu}: {result.error}", log=result.log)]
    operation, code = result.facts["operation"], result.facts["code"]
    if runs(code, capability) != "native":
        found = " ".join(code) or "no GPU code"
        return [Check(name, "failed", f"the compiled {operation} has no machine code for {gpu}; it has {found}")]
    return [Check(name, "passed", f"{framework.name} compiled and loaded {operation}, with machine code for {gpu}")]


def _in_order_to_try(wanted: str | None, capabilities: Sequence[str]) -> list[str]:
    """Return the compute capability `wanted`, if given, followed by the older `capabilities` from newest to oldest."""
    older = [capability for capability in capabilities if not wanted or numbers(capability) < numbers(wanted)]
    return [*filter(None, [wanted]), *sorted(older, key=numbers, reverse=True)]


def _check_tool(tool: str, result: ScriptResult, framework: Framework, wanted: str | None) -> Check:
    facts = result.facts.get(tool) or {"problem": result.error}
    path = facts.get("path")
    if problem := facts.get("problem"):
        return Check(tool, "failed", f"{path}: {problem}" if path and path not in problem else problem, log=result.log)
    if tool == "libdevice":
        return Check(tool, "passed", f"{path} is intact and on XLA's search path")
    detail = f"{path} compiled a kernel for compute capability {facts['capability']}"
    if wanted in (None, facts["capability"]):
        return Check(tool, "passed", detail)
    unsupported = f"{_TITLES[tool]} does not support compute capability {wanted}"
    xla = _xla(framework)
    if xla and xla.essential:
        return Check(tool, "failed", f"{unsupported}, although {detail}. Install a newer nvidia-cuda-nvcc wheel")
    warning = f"{unsupported}, so the kernels that {framework.name} compiles at run time may start slowly or fail."
    return Check(tool, "passed", f"{detail}, but cannot compile for {wanted}", warning)


def _xla(framework: Framework) -> Xla | None:
    return profile(framework.name).xla(release_of(framework.version))
