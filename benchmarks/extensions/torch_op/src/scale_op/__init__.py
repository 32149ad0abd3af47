import torch  # noqa: F401  (it loads the libraries that _C needs)

from scale_op._C import scale

__all__ = ["scale"]
