"""The CUDA libraries behind a framework: that each loads, that all are of one generation, and that cuDNN suits."""

import re
from dataclasses import dataclass, field

import msgspec

from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import Run
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.versions import numbers
from envbuild.model.environment import GpuSupport
from envbuild.model.report import Check


@dataclass(frozen=True)
class LoadedLibrary:
    """A CUDA library that a framework needs, found or not."""

    name: str
    needed_by: str
    path: str | None = None
    problem: str | None = None
    code: tuple[str, ...] = ()
    cuda: str | None = None
    """The CUDA version that it says it belongs to."""
    version: str | None = None

    @property
    def stem(self) -> str:
        """`nvrtc` for libnvrtc.so.12, and for a wheel's own copy, libnvrtc-08c4863f.so.10.2."""
        return re.split("[-.]", self.name)[0].removeprefix("lib")


@dataclass(frozen=True)
class Binaries:
    """A framework's native code and the CUDA libraries behind it."""

    site: str = ""
    """The directory that holds the framework's package."""
    code: tuple[str, ...] = ()
    """What the framework's own kernels were compiled for."""
    embedded_code: tuple[str, ...] = ()
    """The same, with the libraries that are linked into it statically."""
    libraries: tuple[LoadedLibrary, ...] = ()
    built_cudnn: str | None = None
    toolkit: str | None = None
    links_driver: bool = False
    driver_symbols: tuple[str, ...] = ()
    loading: str | None = None
    error: str | None = None
    log: str = field(default="", repr=False)

    @property
    def use_cuda(self) -> bool:
        return bool(self.code or self.libraries)

    @property
    def incomplete(self) -> bool:
        return bool(self.error or any(library.problem for library in self.libraries))

    def library(self, *stems: str) -> LoadedLibrary | None:
        return next((found for stem in stems for found in self.libraries if found.stem == stem), None)


def read_binaries(
    target: Target, framework: str, *, cudnn: str | None, have_driver: bool, runs_nvcc: bool = False
) -> Binaries:
    """Find and load a framework's CUDA libraries. `cudnn` is the version to look for where its files do not say."""
    arguments = {"framework": framework, "cudnn_major": cudnn and cudnn.split(".")[0], "have_driver": have_driver}
    outcome = target.run_script(SCRIPTS / "binaries.py", arguments | {"runs_nvcc": runs_nvcc})
    return msgspec.convert(outcome.facts | {"error": outcome.error, "log": outcome.log}, Binaries)


def check_loading(binaries: Binaries) -> Check:
    """That every CUDA library is found, is whole, and loads."""
    # Worded as the loader and the frameworks word it, which is what people search for and what `explain` knows.
    problems = [
        f"Could not load dynamic library '{library.name}': {library.problem}"
        for library in binaries.libraries
        if library.problem
    ]
    if binaries.error:
        doing = f"Loading {binaries.loading}" if binaries.loading else "Reading the framework's binaries"
        problems.append(f"{doing} failed: {binaries.error}")
    if problems:
        return Check("libraries", "failed", "; ".join(problems), log=binaries.log)
    if not binaries.libraries:
        return Check("libraries", "skipped", "this build does not record which CUDA libraries it opens")
    names = ", ".join(library.name for library in binaries.libraries)
    return Check("libraries", "passed", f"all {len(binaries.libraries)} load: {names}")


def check_generation(binaries: Binaries) -> Check:
    """That the CUDA libraries are of versions that work together."""
    stated = [library for library in binaries.libraries if library.cuda]
    if len(stated) < 2:
        return Check("cuda-generation", "skipped", "fewer than two libraries loaded that state their CUDA version")
    listing = ", ".join(f"{library.name} is for CUDA {library.cuda}" for library in stated)
    generations = {_generation(library.cuda) for library in stated if library.cuda}
    if len(generations) > 1:
        return Check("cuda-generation", "failed", f"the libraries are of different CUDA generations: {listing}")
    names = ", ".join(library.stem for library in stated)
    return Check("cuda-generation", "passed", f"{names} are all for CUDA {generations.pop()}")


def check_cudnn(binaries: Binaries, run: Run, build: FrameworkBuild | None, gpu: GpuSupport | None) -> Check:
    """That cuDNN suits the one that the framework was compiled with. Where it does not say which, `build` does."""
    built = binaries.built_cudnn or run.built_cudnn
    library = binaries.library("cudnn")
    if not library:
        return Check("cudnn", "skipped", "the framework names no separate cuDNN library")
    found = library.version
    if not found:
        return Check("cudnn", "failed", f"Could not load dynamic library '{library.name}', so its version is unknown")
    if wanted := built or (build and build.cudnn):
        span = None if built or not build else build.cudnn_accepts
        (major, minor), (wanted_major, wanted_minor) = numbers(found)[:2], numbers(wanted)[:2]
        suits = found in span if span else (major == wanted_major and minor >= wanted_minor)
        if not suits:
            return Check(
                "cudnn",
                "failed",
                f"Loaded runtime CuDNN library: {found} but source was compiled with: {wanted}. "
                f"The first convolution on a GPU would fail. Replace {library.path}",
            )
    if gpu and gpu.cudnn and not found.startswith(f"{gpu.cudnn}."):
        return Check("cudnn", "failed", f"{library.path} is cuDNN {found}, and the lock says {gpu.cudnn}")
    if run.cudnn_problem:
        return Check("cudnn", "failed", " ".join(run.cudnn_problem.split())[:500], log=run.cudnn_problem)
    if run.links_cudnn:
        return Check("cudnn", "passed", f"the framework compiles and links a program against cuDNN {found}")
    if not wanted:
        return Check("cudnn", "skipped", f"cuDNN {found} loads, but the framework does not say which it accepts")
    return Check("cudnn", "passed", f"cuDNN {found} suits a build for {wanted}")


def _generation(cuda: str) -> str:
    """What libraries must have in common to work together: from CUDA 11 the major, and before it the minor too."""
    return cuda if numbers(cuda)[0] < 11 else cuda.partition(".")[0]
