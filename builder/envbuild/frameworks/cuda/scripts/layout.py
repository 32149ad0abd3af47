"""The list of CUDA toolkit libraries that an ordinary program must be able to load."""

import os

from ...scripts.layouts import Layout, Opened
from ...scripts.toolkit import sonames

LAYOUT = Layout(
    package=None,
    files=(),
    opened=lambda site, files, cudnn_major: Opened(list(sonames(os.environ["CUDA_VERSION"]).values())),
)
