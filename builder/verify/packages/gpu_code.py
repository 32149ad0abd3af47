"""That the added packages carry GPU code for the planned cards."""

from collections.abc import Sequence

from builder.model.report import PackageFault
from builder.verify.architectures import runs
from builder.verify.packages.binaries import Found
from builder.verify.packages.selection import Selection
from builder.verify.packages.verdicts import Problem, Verdicts, judge


def check(selection: Selection, found: Found, capabilities: Sequence[str]) -> Verdicts:
    """Hold each package's kernels against some cards, or with none against all the cards of the lock.

    A lock lists every card that its framework serves, and many packages serve fewer on purpose. So only a package
    that serves none of the cards has an essential fault.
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

    problems, whole = [], 0
    for name, code in carried.items():
        unserved = [capability for capability in planned if runs(code, capability) == "none"]
        serves_none = unserved == planned
        if not unserved:
            whole += 1
        elif serves_none or name in selection.named:
            detail = f"it has no GPU code for capability {', '.join(unserved)}, only {' '.join(code)}"
            fault = PackageFault(name, "gpu-code", ",".join(unserved), raised_in=name, detail=detail)
            problems.append(Problem((fault,), detail, is_essential=serves_none))
    cards = f"capability {', '.join(planned)}" if capabilities else "every card of the lock"
    return Verdicts.total("gpu-code", whole, len(carried), f"with GPU code serve {cards}") + judge(
        selection, "gpu-code", problems
    )
