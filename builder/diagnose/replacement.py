"""The request nearest to an environment that someone has. Every request given here has been planned."""

from dataclasses import replace

from builder.errors import BadInput, Refusal, UnknownVersion
from builder.matrix import Matrix
from builder.matrix.versions import minor
from builder.request import Request
from builder.resolve.parse import to_request
from builder.resolve.planner import plan_request


def replacement(request: Request, matrix: Matrix, *, native: bool = False) -> Request | None:
    """Return the nearest request that can be built. `native` rules out a plan that serves its card by PTX.

    The Python is given up first, then the patch, and the card and driver never.
    """
    specs = [spec.partition("==") for spec in request.specs]
    any_python = replace(request, python=None)
    any_patch = replace(any_python, specs=tuple(f"{name}{sign}{minor(version)}" for name, sign, version in specs))

    offered: list[Request] = []
    for attempt in (request, any_python, any_patch):
        try:
            plan = plan_request(attempt, matrix)
        except (BadInput, UnknownVersion):
            continue
        except Refusal as refusal:
            if not attempt.python:
                offered += refusal.alternatives
            continue
        if not plan.missing and not (native and plan.fit == "jit"):
            return to_request(plan.query, matrix)
        offered += plan.alternatives

    # An alternative that takes the CPU, or supposes a newer driver, is another cure than the one offered here.
    for other in offered:
        if other.gpu == request.gpu and request.driver in (None, other.driver):
            return other
    names = tuple(name for name, _, _ in specs)
    if native and names != request.specs:
        return replacement(replace(any_python, specs=names, cuda=None), matrix, native=True)
    return None
