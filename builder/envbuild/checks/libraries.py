"""Checks a framework's CUDA libraries: that they load, that their versions match, and that no stub hides the driver."""

import re
from dataclasses import dataclass, field

import msgspec

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import TrainingRun
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.versions import numbers
from envbuild.model.environment import GpuSupport
from envbuild.model.report import Check


@dataclass(frozen=True)
class CudaLibrary:
    """A CUDA library that a framework needs. `path` is None if the library was not found."""

    name: str
    needed_by: str
    path: str | None = None
    problem: str | None = None
    code: tuple[str, ...] = ()
    cuda: str | None = None
    """The version of CUDA that the library reports."""
    version: str | None = None

    @property
    def stem(self) -> str:
        """The library's short name: `nvrtc` for both libnvrtc.so.12 and a wheel's libnvrtc-08c4863f.so.10.2."""
        return re.split("[-.]", self.name)[0].removeprefix("lib")


@dataclass(frozen=True)
class FrameworkBinaries:
    """The facts about a framework's native code and the CUDA libraries that it needs."""

    site: str = ""
    """The directory that contains the framework's package, usually site-packages."""
    code: tuple[str, ...] = ()
    """The GPU targets, such as sm_80, that the framework's own kernels were compiled for."""
    embedded_code: tuple[str, ...] = ()
    """The GPU targets of all code in the framework's binaries, including statically linked libraries."""
    libraries: tuple[CudaLibrary, ...] = ()
    built_cudnn: str | None = None
    toolkit: str | None = None
    links_driver: bool = False
    driver_symbols: tuple[str, ...] = ()
    loading: str | None = None
    """The library that was being loaded when the script stopped, if it crashed."""
    error: str | None = None
    log: str = field(default="", repr=False)

    @property
    def use_cuda(self) -> bool:
        return bool(self.code or self.libraries)

    @property
    def is_incomplete(self) -> bool:
        return bool(self.error or any(library.problem for library in self.libraries))

    def library(self, *stems: str) -> CudaLibrary | None:
        return next((found for stem in stems for found in self.libraries if found.stem == stem), None)


def read_binaries(
    target: Target, framework: str, *, cudnn: str | None, have_driver: bool, runs_nvcc: bool = False
) -> FrameworkBinaries:
    """Find and load a framework's CUDA libraries. `cudnn` is the version to look for if the framework records none."""
    arguments = {"framework": framework, "cudnn_major": cudnn and cudnn.split(".")[0], "have_driver": have_driver}
    result = target.run_script(SCRIPTS / "binaries.py", arguments | {"runs_nvcc": runs_nvcc})
    return msgspec.convert(result.facts | {"error": result.error, "log": result.log}, FrameworkBinaries)


def check_loading(binaries: FrameworkBinaries) -> Check:
    """Check that every CUDA library that the framework needs is found, is intact and loads."""
    # This is the frameworks' own wording, which people search for and which `envbuild explain` recognizes.
    problems = [
        f"Could not load dynamic library '{library.name}': {library.problem}"
        for library in binaries.libraries
        if library.problem
    ]
    if binaries.error:
        action = f"Loading {binaries.loading}" if binaries.loading else "Reading the framework's binaries"
        problems.append(f"{action} failed: {binaries.error}")
    if problems:
        return Check("libraries", "failed", "; ".join(problems), log=binaries.log)
    if not binaries.libraries:
        return Check("libraries", "skipped", "this build does not record which CUDA libraries it opens")
    names = ", ".join(library.name for library in binaries.libraries)
    return Check("libraries", "passed", f"every CUDA library loads: {names}")


def check_generation(binaries: FrameworkBinaries) -> Check:
    """Check that the CUDA libraries come from versions of CUDA that work together."""
    versioned = [library for library in binaries.libraries if library.cuda]
    if len(versioned) < 2:
        return Check("cuda-generation", "skipped", "fewer than two libraries report a CUDA version to compare")
    listing = ", ".join(f"{library.name} is for CUDA {library.cuda}" for library in versioned)
    generations = {_generation(library.cuda) for library in versioned if library.cuda}
    if len(generations) > 1:
        return Check("cuda-generation", "failed", f"the libraries come from incompatible CUDA versions: {listing}")
    names = ", ".join(library.stem for library in versioned)
    return Check("cuda-generation", "passed", f"{names} are all for CUDA {generations.pop()}")


def check_cudnn(
    binaries: FrameworkBinaries, run: TrainingRun, build: FrameworkBuild | None, locked: GpuSupport | None
) -> Check:
    """Check that the installed cuDNN is compatible with the version that the framework was compiled with.

    If the framework does not record that version, the matrix's `build` supplies it.
    """
    built = binaries.built_cudnn or run.built_cudnn
    library = binaries.library("cudnn")
    if not library:
        return Check("cudnn", "skipped", "the framework does not load a separate cuDNN library")
    found = library.version
    if not found:
        return Check("cudnn", "failed", f"Could not load dynamic library '{library.name}', so its version is unknown")
    if wanted := built or (build and build.cudnn):
        accepted = None if built or not build else build.cudnn_accepts
        (major, minor), (wanted_major, wanted_minor) = numbers(found)[:2], numbers(wanted)[:2]
        is_compatible = found in accepted if accepted else (major == wanted_major and minor >= wanted_minor)
        if not is_compatible:
            return Check(
                "cudnn",
                "failed",
                f"Loaded runtime CuDNN library: {found} but source was compiled with: {wanted}. "
                f"The first convolution on a GPU would fail. Replace {library.path}",
            )
    if locked and locked.cudnn and not found.startswith(f"{locked.cudnn}."):
        return Check("cudnn", "failed", f"{library.path} is cuDNN {found}, but the lock has {locked.cudnn}")
    if run.cudnn_problem:
        return Check("cudnn", "failed", " ".join(run.cudnn_problem.split())[:500], log=run.cudnn_problem)
    if run.links_cudnn:
        return Check("cudnn", "passed", f"the framework compiles and links a program against cuDNN {found}")
    if not wanted:
        return Check("cudnn", "skipped", f"cuDNN {found} loads, but the version that the framework needs is unknown")
    return Check("cudnn", "passed", f"cuDNN {found} is compatible with {wanted}, which the framework was built with")


def check_driver_stub(inventory: Inventory, *, in_image: bool) -> Check:
    """Check that no stub or stray copy of libcuda would be loaded instead of the real NVIDIA driver.

    `in_image` means that the target is a container without a GPU, so any driver library must have come with the image.
    """
    if inventory.system != "Linux":
        return Check("driver-stub", "skipped", inventory.linux_only_reason)
    driver = inventory.driver
    if driver and (driver.is_stub or (in_image and "/compat/" not in driver.path)):
        return Check(
            "driver-stub",
            "failed",
            f"{driver.path} is a stub or a stray copy of the driver, and would hide the real one ({driver.error}). "
            "Delete the file, or remove its directory from the library search path",
        )
    if driver and in_image:
        warning = f"{driver.path} replaces the host's driver library, which works only on data center GPUs."
        return Check("driver-stub", "passed", f"{driver.path} is NVIDIA's forward-compatible driver", warning)
    return Check("driver-stub", "passed", "no stub of libcuda.so.1 is on the library search path")


def _generation(cuda: str) -> str:
    """Return the part of a CUDA version that libraries must share: the major version, and before CUDA 11 the minor."""
    return cuda if numbers(cuda)[0] < 11 else cuda.partition(".")[0]
