"""Finding, pulling or building an image, verifying it, and naming it."""

from builder.make.image import Made, make
from builder.make.options import MakeOptions

__all__ = ["Made", "MakeOptions", "make"]
