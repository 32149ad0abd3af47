"""The compatibility matrix: which framework releases, CUDA versions, Python versions and GPUs work together."""

from envbuild.matrix.loading import load
from envbuild.matrix.schema import Matrix

__all__ = ["Matrix", "load"]
