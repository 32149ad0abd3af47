"""Finds the buildable options that are closest to an environment that the user already has."""

from dataclasses import replace

from envbuild.errors import BadInput, ResolutionError, UnknownVersion
from envbuild.matrix import Matrix
from envbuild.matrix.versions import minor
from envbuild.model.options import Options
from envbuild.resolver.parse import to_options
from envbuild.resolver.planner import plan_request


def replacement(options: Options, matrix: Matrix, *, native: bool = False) -> Options | None:
    """Return the closest options that resolve and can be built, or None if there are none.

    The Python version is relaxed first, and then the frameworks' patch versions. The GPU and driver are never changed.
    If `native` is true, plans that support the GPU only through PTX are rejected.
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
        except ResolutionError as error:
            if not attempt.python:
                offered += error.alternatives
            continue
        if not plan.missing and not (native and plan.fit == "jit"):
            return to_options(plan.request, matrix)
        offered += plan.alternatives

    # Skip alternatives that fall back to the CPU or need a newer driver: the user wants to keep this machine's GPU.
    for other in offered:
        if other.gpu == options.gpu and options.driver in (None, other.driver):
            return other
    names = tuple(name for name, _, _ in specs)
    if native and names != options.specs:
        return replacement(replace(any_python, specs=names, cuda=None), matrix, native=True)
    return None
