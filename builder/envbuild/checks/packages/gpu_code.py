"""That the added packages carry GPU code for the planned cards."""

from collections.abc import Sequence
from dataclasses import replace

from envbuild.checks.packages.binaries import Found
from envbuild.checks.packages.selection import PackageSelection
from envbuild.checks.packages.verdicts import PackageProblem, Verdicts, judge
from envbuild.matrix.code import runs
from envbuild.model.report import PackageFault


def check(selection: PackageSelection, found: Found, capabilities: Sequence[str]) -> Verdicts:
    """Hold each package's kernels against some cards, or with none against all the cards of the lock.

    A lock lists every card that its framework serves, and many packages serve fewer on purpose. So only a package
    that serves none of the cards has an essential fault; or one that was compiled here, for exactly these cards.
    """
    gpu = selection.inventory.planned
    planned = list(capabilities)
    if gpu and not planned:
        planned = [*gpu.native, *gpu.jit]
    if not planned:
        return Verdicts()
    carried = {}
    for name, files in found.files.items():
        if code := sorted({target for file in files if file.is_whole for target in file.code}):
            carried[name] = code

    compiled = selection.compiled
    problems = [_without_kernels(name, found) for name in sorted(compiled & found.files.keys() - carried.keys())]
    whole = 0
    for name, code in carried.items():
        unserved = [capability for capability in planned if runs(code, capability) == "none"]
        serves_none = unserved == planned
        if not unserved:
            whole += 1
        elif serves_none or name in selection.named | compiled:
            detail = f"it has no GPU code for capability {', '.join(unserved)}, only {' '.join(code)}"
            fault = PackageFault(name, "gpu-code", ",".join(unserved), raised_in=name, detail=detail)
            problems.append(PackageProblem((fault,), detail, is_essential=serves_none or name in compiled))
    cards = f"capability {', '.join(planned)}" if capabilities else "every card of the lock"
    strict = replace(selection, named=selection.named | (compiled & carried.keys()))
    total = Verdicts.total("gpu-code", whole, len(carried), f"with GPU code serve {cards}")
    return total + judge(strict, "gpu-code", problems)


def _without_kernels(name: str, found: Found) -> PackageProblem:
    """The problem of CUDA source whose build gave no GPU code. With no binary at all, it may compile as it runs."""
    detail = "its source has CUDA kernels, and its build compiled none"
    fault = PackageFault(name, "no-kernels", raised_in=name, detail=detail)
    return PackageProblem((fault,), detail, is_essential=bool(found.files[name]))
