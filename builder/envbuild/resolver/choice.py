"""What the search found, before it is turned into packages and reasons."""

from typing import NamedTuple

from envbuild.matrix.schema import FrameworkBuild
from envbuild.model.machine import Gpu
from envbuild.model.plan import Fit
from envbuild.resolver.candidates import Candidate
from envbuild.resolver.stacks import CudaStack


class Choice(NamedTuple):
    """One answer to a query: the releases, with their builds, Python and CUDA."""

    releases: tuple[Candidate, ...]
    """In the matrix's order."""
    builds: dict[str, FrameworkBuild]
    stack: CudaStack | None
    fit: Fit | None
    python: str
    backend: str | None
    passed_over: str | None = None
    """Why the first thing tried would not do."""
    has_base: bool = False
    gpus: tuple[Gpu, ...] = ()
    """The GPUs that it was chosen for, if any are known."""

    def needs(self, part: str) -> bool:
        """Whether a framework needs this part of CUDA beside its libraries, as it runs."""
        return any(part in rule.needs for release in self.releases for rule in release.rules)

    @property
    def pytorch_build(self) -> str | None:
        """The path on PyTorch's index that this needs."""
        found = [build.index for build in self.builds.values()]
        found += [rule.index for release in self.releases for rule in release.rules]
        return next(filter(None, found), None)

    @property
    def missing(self) -> str | None:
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
        """Whether the driver must compile PTX, and so be as new as the toolkit."""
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
    def ordinary(self) -> bool:
        """Whether PyPI, conda-forge and Debian hold all of it."""
        return not (self.pytorch_build or self.missing or self.from_nvidia)
