"""Verification: the checks that show whether an environment can really train.

A check runs a script from `scripts/` in the environment under test, which is called the target. The script only
collects facts, and the host decides whether the check passes.

Start reading at `suite`, which runs the checks in order, and `levels`, which turns their results into a report.
`image` runs the suite in containers, and `target` runs the scripts. Most other modules hold one group of checks.
"""

from envbuild.checks.image import verify_image
from envbuild.checks.suite import verify_target

__all__ = ["verify_image", "verify_target"]
