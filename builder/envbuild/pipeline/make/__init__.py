"""Finding, pulling or building an image, verifying it, and naming it."""

from envbuild.pipeline.make.image import Made, make
from envbuild.pipeline.make.options import MakeOptions

__all__ = ["Made", "MakeOptions", "make"]
