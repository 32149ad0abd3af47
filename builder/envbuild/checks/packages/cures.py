"""What to do about a package's fault."""

from collections.abc import Sequence

from envbuild.checks.inventory import Inventory
from envbuild.checks.packages.selection import local_packages
from envbuild.model.report import PackageFault, is_gpu_library


def cure(faults: Sequence[PackageFault], inventory: Inventory) -> str:
    """The next step for faults of one package and of one kind."""
    fault = faults[0]
    culprit = fault.raised_in or fault.package
    if fault.kind == "missing-library":
        return _for_libraries([one.missing or "" for one in faults], culprit, inventory)
    if fault.kind == "missing-program":
        return _from_system(fault.missing or "", inventory)
    directory = local_packages(inventory).get(culprit)
    if directory and fault.kind not in ("requirement", "no-kernels"):
        return _for_local_package(fault, culprit, directory, inventory)
    if fault.kind == "requirement":
        wanted = " ".join(_adding(one.missing or "", inventory) for one in faults)
        if directory:
            return f"Add {wanted}, or change the requirements of the local package {culprit}."
        return f"Add {wanted}, or take another release of {culprit}."
    if fault.kind == "gpu-code":
        return f"Take a release of {culprit} that is built for your card, or build it from source."
    if fault.kind == "no-kernels":
        return (
            "If it compiles them as it runs, add `--devel`. If a variable turns them on, give that with `--build-env`; "
            "`--build-env FORCE_CUDA=0` does without them."
        )
    if fault.kind == "timeout":
        return "If it waits for a server or for input, take another release; otherwise try when the machine is idle."
    if fault.about and fault.about != culprit:
        pin = _adding(f"{fault.about}==VERSION", inventory)
        return (
            f"{_release(culprit, inventory)} does not suit {_release(fault.about, inventory)}. Take a release of "
            f"{culprit} that does, or the {fault.about} that it was made for, as in {pin}."
        )
    if fault.kind == "missing-module" and not fault.about:
        return f"{culprit} does not declare that it needs it. Add its package, as in {_adding('NAME', inventory)}."
    return (
        f"Take another release than {_release(culprit, inventory)}, as in {_adding(f'{culprit}==VERSION', inventory)}."
    )


def _for_local_package(fault: PackageFault, name: str, directory: str, inventory: Inventory) -> str:
    origin = f"{name} is built from {'the project' if directory == '.' else f'./{directory}'}."
    if fault.kind == "gpu-code":
        return f"{origin} Name your GPU with `--card`, and remove any fixed architectures from its build files."
    if fault.kind == "undefined-symbol":
        return f"{origin} Define that symbol, or add its source file or library to the extension's build."
    if fault.about and fault.about != name:
        pin = _adding(f"{fault.about}==VERSION", inventory)
        return f"{origin} Adapt its code to {_release(fault.about, inventory)}, or pin another release with {pin}."
    if fault.kind == "missing-module" and not fault.about:
        return f"{origin} Add that module's package to its dependencies, or with {_adding('NAME', inventory)}."
    if fault.kind == "missing-module":
        return f"{origin} Fix the import, or check that the module is built and that no ignore file leaves it out."
    return f"{origin} Fix its code; `envbuild run --no-verify -- python` lets you try it."


def _for_libraries(names: Sequence[str], culprit: str, inventory: Inventory) -> str:
    if not is_gpu_library(names[0]):
        return _from_system(" and ".join(names), inventory)
    if gpu := inventory.planned:
        cudnn = f"cuDNN {gpu.cudnn}" if gpu.cudnn else "no cuDNN"
        return (
            f"The image has CUDA {gpu.cuda} and {cudnn}. Take the release of {culprit} that is built for "
            f"those, or add NVIDIA's wheel of {' and '.join(names)} with `--with`."
        )
    if inventory.lock:
        return f"This is a CPU image. Add `--gpu`, or take a CPU build of {culprit}."
    return f"Take the release of {culprit} that is built for the installed CUDA and cuDNN."


def _from_system(files: str, inventory: Inventory) -> str:
    if inventory.lock:
        return f"Add Debian's package of {files} with `--apt`; `apt-file search` names it."
    return f"Install the system's package of {files}."


def _adding(requirement: str, inventory: Inventory) -> str:
    return f"`--with '{requirement}'`" if inventory.lock else f"`pip install '{requirement}'`"


def _release(name: str, inventory: Inventory) -> str:
    return " ".join([name, *inventory.distributions.get(name, [])[:1]])
