"""Checks of the card and its driver."""

from envbuild.diagnose.doctor.result import Result, fix_for
from envbuild.diagnose.doctor.state import MachineState


def _versions_differ(state: MachineState) -> bool:
    kernel = state.kernel
    on_disk = bool(kernel and kernel.module and set(kernel.libraries) - {kernel.module})
    return "version mismatch" in (state.smi.problem or "").lower() or (on_disk and not state.smi.gpus)


def check_card(state: MachineState) -> Result:
    """Whether there is an NVIDIA card that this system may use."""
    if state.smi.gpus:
        return "passed", ", ".join(card.name for card in state.smi.gpus)
    if state.system == "Darwin":
        return "failed", "a Mac has no CUDA card", "Build GPU images here if you like, and run them on another machine."
    if state.kernel is None or state.kernel.pci is None:
        return "skipped", "the PCI bus cannot be read from here"
    if not state.kernel.pci:
        return (
            "failed",
            "no NVIDIA card on the PCI bus",
            "If there should be one: check its seating and power, enable it in the firmware or the laptop's graphics "
            "mode, or give the virtual machine a GPU. CPU images run without one, and GPU images still build.",
        )
    listing = ", ".join(f"10de:{card.device} at {card.address}" for card in state.kernel.pci)
    if all(card.driver == "vfio-pci" for card in state.kernel.pci):
        fix = "It is reserved for a virtual machine. Remove its id from vfio-pci's options, and reboot."
        return "failed", f"{listing} is held by vfio-pci", fix
    return "passed", listing


def check_nouveau(state: MachineState) -> Result:
    """Whether nouveau keeps NVIDIA's driver from the card."""
    if state.kernel is None:
        return "skipped", "the driver here is not Linux's"
    held = [card.address for card in state.kernel.pci or () if card.driver == "nouveau"]
    if held or (state.kernel.nouveau and not state.kernel.module and not state.has_no_gpu):
        return (
            "warning" if state.smi.gpus else "failed",
            f"nouveau, which has no CUDA, {'holds ' + ', '.join(held) if held else 'is loaded'}",
            "Put `blacklist nouveau` and `options nouveau modeset=0` in /etc/modprobe.d/blacklist-nouveau.conf, run "
            "`sudo update-initramfs -u` (or `sudo dracut --force`), install NVIDIA's driver and reboot.",
        )
    return "passed", "holds no card"


def check_driver(state: MachineState) -> Result:
    """Whether NVIDIA's driver is installed and loaded."""
    kernel, said = state.kernel, state.smi.problem
    if state.smi.gpus:
        return "passed", f"version {state.smi.driver}"
    if state.has_no_gpu:
        return "skipped", "there is no card"
    if _versions_differ(state):
        return "passed", "its module is loaded"
    detail = f"nvidia-smi says: {said}" if said else "nvidia-smi is not installed"
    if state.on_windows:
        fix = "Install NVIDIA's current driver in Windows."
        if state.wsl:
            fix += (
                " Install none inside WSL: nvidia-smi comes from Windows, in /usr/lib/wsl/lib. Then `wsl --shutdown`."
            )
        return "failed", detail, fix
    if state.in_container:
        return "failed", f"this is a container, and {detail}", fix_for("container-without-gpu")
    if kernel and kernel.module:
        fix = (
            "`sudo dmesg | grep NVRM` gives the reason. Cards before Turing need the proprietary module, not the open."
        )
        missing = f"Install the rest of driver {kernel.module}: the packages with nvidia-smi and libcuda."
        return "failed", f"module {kernel.module} is loaded, but {detail}", fix if said else missing
    if not (said or (kernel and kernel.libraries)):
        return (
            "failed",
            "no NVIDIA driver is installed",
            "Install your distribution's (Ubuntu: `sudo ubuntu-drivers install`) and reboot. Kepler cards need branch "
            "470; Maxwell, Pascal and Volta need 580 or older.",
        )
    detail = "the driver is installed, but its module is not loaded"
    if kernel and kernel.nouveau:
        return "failed", detail, "It cannot load beside nouveau. Fix that first."
    if kernel and kernel.secure_boot:
        return (
            "failed",
            f"{detail}, and Secure Boot is on",
            "Install your distribution's signed module, enrol the module's key with `mokutil --import`, or turn Secure "
            "Boot off. Then reboot.",
        )
    return (
        "failed",
        detail,
        "Run `sudo modprobe nvidia`. If this kernel has no such module, install the kernel's headers, run "
        "`sudo dkms autoinstall` and reboot.",
    )


def check_versions(state: MachineState) -> Result:
    """Whether the driver's module and its libraries are of one version."""
    kernel = state.kernel
    if _versions_differ(state):
        detail = f"nvidia-smi says: {state.smi.problem}"
        if kernel and kernel.module and kernel.libraries:
            detail = f"the kernel module is {kernel.module}, but the libraries are {' and '.join(kernel.libraries)}"
        return "failed", detail, fix_for("driver-library-mismatch")
    if kernel is None:
        return "skipped", "the driver here is not Linux's"
    if not state.smi.gpus:
        return "skipped", "no driver works"
    # nvidia-smi uses libnvidia-ml only, so it works beside a libcuda of another version.
    if kernel.module and (others := sorted(set(kernel.libraries) - {kernel.module})):
        detail = f"the kernel module is {kernel.module}, but a library is {' and '.join(others)}"
        return "failed", detail, fix_for("driver-library-mismatch")
    return "passed", f"module and libraries are {state.smi.driver}"
