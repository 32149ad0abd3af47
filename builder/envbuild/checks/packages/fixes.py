"""Suggests what the user can do about a broken package."""

from collections.abc import Sequence

from envbuild.checks.inventory import Inventory
from envbuild.checks.packages.selection import local_packages
from envbuild.model.report import PackageFault, is_gpu_library


def suggest_fix(faults: Sequence[PackageFault], inventory: Inventory) -> str:
    """Return the advice for a group of faults, which must all have the same package and kind."""
    fault = faults[0]
    package = fault.raised_in or fault.package
    if fault.kind == "missing-library":
        return _library_fix([fault.missing or "" for fault in faults], package, inventory)
    if fault.kind == "missing-program":
        return _system_package_fix(fault.missing or "", inventory)
    directory = local_packages(inventory).get(package)
    if directory and fault.kind not in ("requirement", "no-kernels"):
        return _local_package_fix(fault, package, directory, inventory)
    if fault.kind == "requirement":
        wanted = " ".join(_install_hint(fault.missing or "", inventory) for fault in faults)
        if directory:
            return f"Add {wanted}, or change the requirements of the local package {package}."
        return f"Add {wanted}, or choose another release of {package}."
    if fault.kind == "gpu-code":
        return f"Choose a release of {package} that is built for your GPU, or build it from source."
    if fault.kind == "no-kernels":
        return (
            "If the package compiles its kernels at run time, add `--devel`. If an environment variable enables them, "
            "set it with `--build-env`. To do without the kernels, pass `--build-env FORCE_CUDA=0`."
        )
    if fault.kind == "timeout":
        return (
            "If the import waits for a server or for input, choose another release. Otherwise retry on an idle machine."
        )
    if fault.about and fault.about != package:
        pin = _install_hint(f"{fault.about}==VERSION", inventory)
        return (
            f"{_with_version(package, inventory)} is incompatible with {_with_version(fault.about, inventory)}. "
            f"Choose another release of {package}, or pin the version of {fault.about} that it needs with {pin}."
        )
    if fault.kind == "missing-module" and not fault.about:
        hint = _install_hint("NAME", inventory)
        return f"{package} does not declare this dependency. Add the missing package with {hint}."
    pin = _install_hint(f"{package}==VERSION", inventory)
    return f"Replace {_with_version(package, inventory)} with another release, using {pin}."


def _local_package_fix(fault: PackageFault, name: str, directory: str, inventory: Inventory) -> str:
    origin = f"{name} is built from {'the project' if directory == '.' else f'./{directory}'}."
    if fault.kind == "gpu-code":
        return f"{origin} Specify your GPU with `--card`, and remove any fixed architectures from its build files."
    if fault.kind == "undefined-symbol":
        return f"{origin} Define that symbol, or add its source file or library to the extension's build."
    if fault.about and fault.about != name:
        pin = _install_hint(f"{fault.about}==VERSION", inventory)
        return f"{origin} Adapt its code to {_with_version(fault.about, inventory)}, or pin another release with {pin}."
    if fault.kind == "missing-module" and not fault.about:
        hint = _install_hint("NAME", inventory)
        return f"{origin} Add the missing module's package to its dependencies, or install that package with {hint}."
    if fault.kind == "missing-module":
        return f"{origin} Fix the import, or check that the module is built and that no ignore file leaves it out."
    return f"{origin} Fix its code; to debug it, use `envbuild run --no-verify -- python`."


def _library_fix(names: Sequence[str], package: str, inventory: Inventory) -> str:
    if not is_gpu_library(names[0]):
        return _system_package_fix(" and ".join(names), inventory)
    if locked := inventory.locked_gpu_support:
        cudnn = f"cuDNN {locked.cudnn}" if locked.cudnn else "no cuDNN"
        return (
            f"The image has CUDA {locked.cuda} and {cudnn}. Choose the release of {package} that is built for "
            f"those versions, or add NVIDIA's wheel of {' and '.join(names)} with `--with`."
        )
    if inventory.lock:
        return f"This is a CPU image. Add `--gpu`, or choose a CPU build of {package}."
    return f"Choose the release of {package} that is built for the installed CUDA and cuDNN."


def _system_package_fix(files: str, inventory: Inventory) -> str:
    if inventory.lock:
        return f"Add the Debian package that provides {files} with `--apt`. Find its name with `apt-file search`."
    return f"Install the system package that provides {files}."


def _install_hint(requirement: str, inventory: Inventory) -> str:
    return f"`--with '{requirement}'`" if inventory.lock else f"`pip install '{requirement}'`"


def _with_version(name: str, inventory: Inventory) -> str:
    return " ".join([name, *inventory.distributions.get(name, [])[:1]])
