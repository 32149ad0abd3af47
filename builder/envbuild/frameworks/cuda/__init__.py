"""Python and CUDA's libraries, with no framework. Only a lock can say that an environment is meant as this."""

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
