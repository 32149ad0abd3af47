"""What is compatible with what."""

from envbuild.matrix.loading import load
from envbuild.matrix.schema import Matrix

__all__ = ["Matrix", "load"]
