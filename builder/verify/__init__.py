"""Checks that prove an environment trains."""

from builder.verify.image import verify_image
from builder.verify.suite import verify_target

__all__ = ["verify_image", "verify_target"]
