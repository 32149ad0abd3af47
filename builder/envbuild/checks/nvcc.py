"""That nvcc compiles for the planned card: alone where an environment keeps it, and for a framework that runs it."""

from collections.abc import Sequence

from envbuild.checks.target import SCRIPTS, Target
from envbuild.frameworks import profile, release_of
from envbuild.matrix.code import runs
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework
from envbuild.model.lock import Lock
from envbuild.model.report import Check

# The first release's --devel gave CUDA 11 headers alone, so a devel layer does not tell.
_PACKAGES = {"nvidia-cuda-toolkit", "cuda-nvcc-tools", "nvidia-cuda-nvcc"}


def check_nvcc(target: Target, lock: Lock | None, planned: Sequence[str], *, in_image: bool) -> list[Check]:
    """Build a library for the newest planned card; with none, for the newest that the lock serves and nvcc knows."""
    gpu = lock.environment.gpu if lock else None
    if not (lock and gpu and any(file.name in _PACKAGES for file in lock.layers.get("devel", ()))):
        return []
    card = max(planned, key=numbers, default=None)
    served = [one for one in gpu.native if not card or numbers(one) < numbers(card)]
    capabilities = [*filter(None, [card]), *sorted(served, key=numbers, reverse=True)]
    outcome = target.run_script(SCRIPTS / "nvcc.py", {"capabilities": capabilities})
    capability = outcome.facts.get("capability")
    problem = outcome.facts.get("problem") or outcome.error
    if not problem and runs(outcome.facts["code"], outcome.facts["capability"]) != "native":
        problem = f"what it built has no machine code for {capability}"
    if problem and in_image:
        return [Check("nvcc", "failed", f"nvcc does not work: {problem}", log=outcome.log)]
    if problem:  # in a directory, the C++ compiler is not of envbuild's choosing
        return [Check("nvcc", "skipped", "nvcc does not work here", f"nvcc cannot build extensions: {problem}.")]
    detail = f"nvcc built a library with a CUB kernel for {capability}, which loads"
    if card not in (None, capability):
        warning = f"nvcc does not know capability {card}. Compile for {capability} with PTX."
        return [Check("nvcc", "passed", f"{detail}, but cannot for {card}", warning)]
    return [Check("nvcc", "passed", detail)]


def check_convolution(target: Target, backend: Framework, capability: str) -> list[Check]:
    """Have a framework that runs nvcc compile a convolution for a card."""
    if not profile(backend.name).runs_nvcc(release_of(backend.version)):
        return []
    name = f"{backend.name}.convolution"
    outcome = target.run_script(SCRIPTS / "kernels.py", {"framework": backend.name, "capability": capability})
    if outcome.error:
        return [Check(name, "failed", f"it cannot be compiled for {capability}: {outcome.error}", log=outcome.log)]
    operation, code = outcome.facts["operation"], outcome.facts["code"]
    if runs(code, capability) != "native":
        found = " ".join(code) or "no GPU code"
        return [Check(name, "failed", f"{operation} has {found}, and no machine code for {capability}")]
    return [
        Check(name, "passed", f"{backend.name} compiled and loaded {operation}, with machine code for {capability}")
    ]
