"""What one of doctor's checks gives."""

from typing import Literal

from envbuild.diagnose.logs.catalog import load_catalog

Status = Literal["passed", "warning", "failed", "skipped"]
Result = tuple[Status, str] | tuple[Status, str, str]
"""The status, what was found, and for a fault its fix."""


def fix_for(cause: str) -> str:
    """The fix that `explain` gives for a cause."""
    return load_catalog().causes[cause].fix
