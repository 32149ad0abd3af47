"""The toolkit's libraries, as any program would find them."""

import os

from ...scripts.layouts import Layout, Opened
from ...scripts.toolkit import sonames

LAYOUT = Layout(
    package=None,
    files=(),
    opened=lambda site, files, cudnn_major: Opened(list(sonames(os.environ["CUDA_VERSION"]).values())),
)
