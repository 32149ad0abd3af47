"""Which faults of a local package show that the package itself is broken."""

import re

from envbuild.checks.packages.causes import Attempt
from envbuild.model.report import PackageFault, is_gpu_library

_DEPENDS_ON_THE_JOB = {"OSError", "KeyError", "SystemExit", "ValidationError"}
"""Verification gives an import none of the job's files, variables and arguments."""
_ABOUT_THE_JOB = re.compile(r"(?i:environ|getenv|\benv\b[ _-]?var|not set|must be set)|\b[Ss]et [A-Z_]{3}")
_ABOUT_THE_GPU = re.compile(r"(?i:cuda|gpu|nvidia)|\b_(C|ext)\b")


def is_broken_in_itself(fault: PackageFault, attempt: Attempt, *, has_cuda: bool) -> bool:
    """Return whether a failed import would also fail in the job, because of the package's own code."""
    if fault.raised_in not in (None, fault.package) or fault.kind == "timeout":
        return False
    types = set(attempt.errors[0].types) if attempt.errors else set()
    if fault.kind == "undefined-symbol" or "SyntaxError" in types:
        return True
    if fault.kind == "missing-library":
        return has_cuda or not is_gpu_library(fault.missing or "")
    if fault.kind == "missing-module" and fault.about != fault.package:
        return False  # it may be beside the job's script; the check of the code's imports decides
    if _ABOUT_THE_GPU.search(fault.detail) and not (has_cuda and fault.missing):
        return False
    return not (types & _DEPENDS_ON_THE_JOB or attempt.exit_status is not None or _ABOUT_THE_JOB.search(attempt.log))
