"""Checks that prove an environment trains."""

from envbuild.checks.image import verify_image
from envbuild.checks.suite import verify_target

__all__ = ["verify_image", "verify_target"]
