"""The profile of plain CUDA: Python and the CUDA libraries, with no framework.

There is no module to detect, so an environment is treated as plain CUDA only if its lock says so.
"""

from envbuild.frameworks import Profile

PROFILE = Profile(
    name="cuda",
    title="CUDA",
    module=None,
    is_secondary=True,
    distributions=(),
    trains=False,
    needs_gpu=True,
    probe=lambda release: "nvvm" if release >= (11, 2) else None,
)
