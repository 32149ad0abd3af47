"""The result of the search, before it is turned into a lock spec and reasons."""

from typing import NamedTuple

from envbuild.matrix.schema import FrameworkBuild
from envbuild.model.machine import Gpu
from envbuild.model.plan import Fit
from envbuild.resolver.candidates import Candidate
from envbuild.resolver.stacks import CudaStack


class Choice(NamedTuple):
    """A combination of framework releases, GPU builds, CUDA and Python that satisfies a request."""

    releases: tuple[Candidate, ...]
    """The framework releases, in the order in which the matrix lists the frameworks."""
    builds: dict[str, FrameworkBuild]
    """The GPU build of each framework that has one, by the framework's name."""
    stack: CudaStack | None
    fit: Fit | None
    python: str
    backend: str | None
    first_rejection: str | None = None
    """The reason that the search rejected its preferred combination, if it did."""
    has_base: bool = False
    gpus: tuple[Gpu, ...] = ()
    """The GPUs that the choice was made for. Empty if no GPU is known."""

    def needs(self, part: str) -> bool:
        """Return whether a framework needs this part of CUDA, such as `compiler` or `headers`, at run time."""
        return any(part in rule.needs for release in self.releases for rule in release.rules)

    @property
    def pytorch_build(self) -> str | None:
        """The build to take from PyTorch's package index, such as `cu113`, or None if that index is not needed."""
        found = [build.index for build in self.builds.values()]
        found += [rule.index for release in self.releases for rule in release.rules]
        return next(filter(None, found), None)

    @property
    def missing(self) -> str | None:
        """A description of something that the choice needs and no package source supplies, or None."""
        found = [rule.missing for release in self.releases for rule in release.rules]
        found += [build.missing for build in self.builds.values()]
        if not self.has_base:
            found += [rule.base_lacks for release in self.releases for rule in release.rules]
        return next(filter(None, found), None)

    @property
    def runs_nvcc(self) -> bool:
        return any(build.runs_nvcc for build in self.builds.values())

    @property
    def uses_ptx(self) -> bool:
        """Whether the driver must compile PTX, which requires a driver at least as new as the CUDA toolkit."""
        return self.fit == "jit" or any(build.emits_ptx for build in self.builds.values())

    @property
    def is_toolkit(self) -> bool:
        return self.releases[0].framework.toolkit

    @property
    def runs_xla(self) -> bool:
        return self.needs("compiler") and not self.is_toolkit

    @property
    def from_nvidia(self) -> bool:
        return bool(self.stack and self.stack.packages and self.stack.packages[0].origin.startswith("nvidia"))

    @property
    def uses_standard_sources(self) -> bool:
        """Whether everything comes from the standard sources, which are PyPI, conda-forge and Debian."""
        return not (self.pytorch_build or self.missing or self.from_nvidia)
