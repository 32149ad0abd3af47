"""The request nearest to an environment that someone has. Every request given here has been planned."""

from dataclasses import replace

from envbuild.errors import BadInput, ResolutionError, UnknownVersion
from envbuild.matrix import Matrix
from envbuild.matrix.versions import minor
from envbuild.model.options import Options
from envbuild.resolver.parse import to_options
from envbuild.resolver.planner import plan_request


def replacement(options: Options, matrix: Matrix, *, native: bool = False) -> Options | None:
    """Return the nearest request that can be built. `native` rules out a plan that serves its card by PTX.

    The Python is given up first, then the patch, and the card and driver never.
    """
    specs = [spec.partition("==") for spec in options.specs]
    any_python = replace(options, python=None)
    any_patch = replace(any_python, specs=tuple(f"{name}{sign}{minor(version)}" for name, sign, version in specs))

    offered: list[Options] = []
    for attempt in (options, any_python, any_patch):
        try:
            plan = plan_request(attempt, matrix)
        except (BadInput, UnknownVersion):
            continue
        except ResolutionError as refusal:
            if not attempt.python:
                offered += refusal.alternatives
            continue
        if not plan.missing and not (native and plan.fit == "jit"):
            return to_options(plan.request, matrix)
        offered += plan.alternatives

    # An alternative that takes the CPU, or supposes a newer driver, is another cure than the one offered here.
    for other in offered:
        if other.gpu == options.gpu and options.driver in (None, other.driver):
            return other
    names = tuple(name for name, _, _ in specs)
    if native and names != options.specs:
        return replacement(replace(any_python, specs=names, cuda=None), matrix, native=True)
    return None
