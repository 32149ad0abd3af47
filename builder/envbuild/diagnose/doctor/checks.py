"""The checks of `envbuild doctor`. They read only a recorded `MachineState`, and never the machine itself."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from envbuild.diagnose.doctor.state import MachineState
from envbuild.diagnose.explain import explain
from envbuild.diagnose.logs.catalog import load_catalog
from envbuild.model.platform import LINUX_AMD64
from envbuild.runtime.engine import cdi

_GB = 10**9
_SPACE_FOR_ONE_IMAGE = 15 * _GB
_MINIMUM_SPACE = 5 * _GB

Status = Literal["passed", "warning", "failed", "skipped"]


class Finding(NamedTuple):
    """The outcome of one check: its status, what it found, and how to fix the problem if there is one."""

    status: Status
    detail: str
    fix: str | None = None


def run_checks(state: MachineState) -> dict[str, Finding]:
    """Run every check, and return the findings by check name, in the order in which problems should be fixed."""
    checks: dict[str, Callable[[MachineState], Finding]] = {
        "card": _check_gpu_present,
        "nouveau": _check_nouveau,
        "driver": _check_driver,
        "driver-versions": _check_driver_versions,
        "engine": _check_engine,
        "container-toolkit": _check_toolkit,
        "container-gpu": _check_container_gpu,
        "wsl2-docker-desktop": _check_wsl_and_desktop,
        "avx": _check_avx,
        "disk": _check_disk,
    }
    return {name: check(state) for name, check in checks.items()}


def _versions_differ(state: MachineState) -> bool:
    kernel = state.kernel
    on_disk = bool(kernel and kernel.module and set(kernel.libraries) - {kernel.module})
    return "version mismatch" in (state.smi.problem or "").lower() or (on_disk and not state.smi.gpus)


def _check_gpu_present(state: MachineState) -> Finding:
    """Check that the machine has an NVIDIA GPU that this operating system may use."""
    if state.smi.gpus:
        return Finding("passed", ", ".join(gpu.name for gpu in state.smi.gpus))
    if state.system == "Darwin":
        return Finding(
            "failed", "a Mac has no CUDA GPU", "You can still build GPU images here, and run them on another machine."
        )
    if state.kernel is None or state.kernel.pci is None:
        return Finding("skipped", "the PCI bus cannot be read from here")
    if not state.kernel.pci:
        return Finding(
            "failed",
            "no NVIDIA GPU on the PCI bus",
            "If this machine should have a GPU, check that the GPU is seated and powered, enable it in the firmware "
            "or the laptop's graphics mode, or attach it to the virtual machine. Without a GPU you can still run CPU "
            "images and build GPU images.",
        )
    listing = ", ".join(f"10de:{gpu.device} at {gpu.address}" for gpu in state.kernel.pci)
    if all(gpu.driver == "vfio-pci" for gpu in state.kernel.pci):
        fix = "The GPU is reserved for a virtual machine. Remove its id from vfio-pci's options, and reboot."
        return Finding("failed", f"{listing} is held by vfio-pci", fix)
    return Finding("passed", listing)


def _check_nouveau(state: MachineState) -> Finding:
    """Check that the open-source nouveau driver does not block NVIDIA's driver."""
    if state.kernel is None:
        return Finding("skipped", "this system does not use a Linux driver")
    addresses = [gpu.address for gpu in state.kernel.pci or () if gpu.driver == "nouveau"]
    if addresses or (state.kernel.nouveau and not state.kernel.module and not state.has_no_gpu):
        return Finding(
            "warning" if state.smi.gpus else "failed",
            f"nouveau, which has no CUDA, {'holds ' + ', '.join(addresses) if addresses else 'is loaded'}",
            "Put `blacklist nouveau` and `options nouveau modeset=0` in /etc/modprobe.d/blacklist-nouveau.conf, run "
            "`sudo update-initramfs -u` (or `sudo dracut --force`), install NVIDIA's driver and reboot.",
        )
    return Finding("passed", "nouveau is not using any GPU")


def _check_driver(state: MachineState) -> Finding:
    """Check that NVIDIA's driver is installed and loaded."""
    kernel, output = state.kernel, state.smi.problem
    if state.smi.gpus:
        return Finding("passed", f"version {state.smi.driver}")
    if state.has_no_gpu:
        return Finding("skipped", "there is no GPU")
    if _versions_differ(state):
        return Finding("passed", "the kernel module is loaded")
    detail = f"nvidia-smi says: {output}" if output else "nvidia-smi is not installed"
    if state.on_windows:
        fix = "Install NVIDIA's current driver in Windows."
        if state.wsl:
            fix += (
                " Do not install a driver inside WSL: Windows provides nvidia-smi in /usr/lib/wsl/lib. Then run `wsl "
                "--shutdown`."
            )
        return Finding("failed", detail, fix)
    if state.in_container:
        return Finding("failed", f"this is a container, and {detail}", _fix_for("container-without-gpu"))
    if kernel and kernel.module:
        fix = (
            "Run `sudo dmesg | grep NVRM` to see why. GPUs older than Turing need the proprietary kernel module, not "
            "the open one."
        )
        missing = f"Install the rest of driver {kernel.module}: the packages with nvidia-smi and libcuda."
        return Finding("failed", f"module {kernel.module} is loaded, but {detail}", fix if output else missing)
    if not (output or (kernel and kernel.libraries)):
        return Finding(
            "failed",
            "no NVIDIA driver is installed",
            "Install your distribution's NVIDIA driver (Ubuntu: `sudo ubuntu-drivers install`) and reboot. Kepler "
            "GPUs need branch 470; Maxwell, Pascal and Volta need 580 or older.",
        )
    detail = "the driver is installed, but its module is not loaded"
    if kernel and kernel.nouveau:
        return Finding("failed", detail, "The module cannot load while nouveau is loaded. Disable nouveau first.")
    if kernel and kernel.secure_boot:
        return Finding(
            "failed",
            f"{detail}, and Secure Boot is on",
            "Install your distribution's signed module, enrol the module's key with `mokutil --import`, or turn Secure "
            "Boot off. Then reboot.",
        )
    return Finding(
        "failed",
        detail,
        "Run `sudo modprobe nvidia`. If this kernel has no such module, install the kernel's headers, run "
        "`sudo dkms autoinstall` and reboot.",
    )


def _check_driver_versions(state: MachineState) -> Finding:
    """Check that the driver's kernel module and its libraries have the same version."""
    kernel = state.kernel
    if _versions_differ(state):
        detail = f"nvidia-smi says: {state.smi.problem}"
        if kernel and kernel.module and kernel.libraries:
            detail = f"the kernel module is {kernel.module}, but the libraries are {' and '.join(kernel.libraries)}"
        return Finding("failed", detail, _fix_for("driver-library-mismatch"))
    if kernel is None:
        return Finding("skipped", "this system does not use a Linux driver")
    if not state.smi.gpus:
        return Finding("skipped", "there is no working driver")
    # nvidia-smi uses libnvidia-ml only, so it works even if libcuda has the wrong version.
    if kernel.module and (others := sorted(set(kernel.libraries) - {kernel.module})):
        detail = f"the kernel module is {kernel.module}, but a library is {' and '.join(others)}"
        return Finding("failed", detail, _fix_for("driver-library-mismatch"))
    return Finding("passed", f"module and libraries are {state.smi.driver}")


def _check_engine(state: MachineState) -> Finding:
    """Check that Docker or Podman responds."""
    if state.engine is None:
        return Finding(
            "failed",
            state.engine_cause or "neither Docker nor Podman can be used",
            state.engine_fix or state.engine_problem or "",
        )
    where = {"desktop": ", in Docker Desktop", "snap": ", from a snap", "remote": ", on another machine"}
    rootless = ", rootless" if state.engine.rootless else ""
    name = "Podman" if state.engine.program == "podman" else "Docker Engine"
    return Finding("passed", f"{name} {state.engine.version}{where.get(state.engine.kind, '')}{rootless}")


def _container_sees_gpu(state: MachineState) -> bool:
    return state.trial is not None and "GPU 0:" in state.trial.output


def _podman_version(state: MachineState) -> str | None:
    return state.engine.version if state.engine and state.engine.program == "podman" else None


def _check_toolkit(state: MachineState) -> Finding:
    """Check that the NVIDIA Container Toolkit is installed."""
    if state.engine and state.engine.kind == "desktop":
        return Finding("skipped", "Docker Desktop includes the toolkit")
    if state.system != "Linux" or (state.engine and state.engine.kind == "remote"):
        return Finding("skipped", "the toolkit is needed on the engine's machine, not on this one")
    podman = _podman_version(state)
    if podman and not _container_sees_gpu(state) and (unreadable := cdi.too_new(state.cdi_versions, podman)):
        detail = f"Podman {podman} cannot read {' or '.join(unreadable)}, whose format is newer"
        return Finding("failed", detail, cdi.advice(state.cdi_versions, podman))
    # Docker needs a hook, and the toolkit's base package has only nvidia-ctk. Podman uses CDI files instead.
    hooks = [] if podman else [program for program in state.toolkit if program.endswith("-hook")]
    if hooks or state.cdi or _container_sees_gpu(state):
        return Finding("passed", ", ".join([*hooks, *state.cdi]) or "the engine has the toolkit")
    if state.has_no_gpu:
        return Finding("skipped", "the toolkit is not installed, and there is no GPU")
    if state.in_container:
        return Finding("skipped", "the toolkit is needed on the host, and this is a container")
    if podman:
        return Finding("failed", "no CDI file describes the GPUs to Podman", cdi.advice({}, podman))
    return Finding(
        "failed", "neither NVIDIA's container hook nor a CDI file was found", _fix_for("container-toolkit-missing")
    )


def _check_container_gpu(state: MachineState) -> Finding:
    """Check that a test container was able to see a GPU."""
    trial, engine = state.trial, state.engine
    if engine is None:
        return Finding("skipped", "there is no engine")
    if trial is None:
        if state.smi.gpus or engine.kind == "remote":
            return Finding(
                "warning",
                "not tested: there is no suitable local image",
                "Name an image with --image, or run `envbuild make` first.",
            )
        return Finding("skipped", "no GPU works even outside a container")
    if _container_sees_gpu(state):
        return Finding("passed", f"{trial.image} sees {trial.output.count('(UUID: GPU-')} of this engine's GPUs")
    output = " ".join((trial.refused or trial.output).split())
    detail = f"{trial.image} {'does not start with a GPU' if trial.refused else 'sees no GPU'}: {output}"
    if engine.rootless and "cgroup" in output:
        return Finding(
            "failed", detail, "Run `sudo nvidia-ctk config --set nvidia-container-cli.no-cgroups --in-place`."
        )
    if engine.program == "podman" and "CDI" in output:
        return Finding("failed", detail, cdi.advice(state.cdi_versions, engine.version))
    causes = explain(output)
    if causes and causes[0].id == "image-needs-newer-driver":
        return Finding("warning", detail, f"The toolkit works, but rejects this image. {causes[0].fix}")
    if engine.kind == "snap":
        return Finding(
            "failed",
            detail,
            "The Docker snap is sandboxed, and cannot reach the driver. Replace the snap with your distribution's or "
            "Docker's package.",
        )
    if engine.kind == "desktop":
        return Finding("failed", detail, "Update Docker Desktop and the driver, and see the next check.")
    if causes and (trial.refused or "NVML" in output):
        return Finding("failed", detail, causes[0].fix)
    return Finding("failed", detail, _fix_for("container-toolkit-missing"))


def _check_wsl_and_desktop(state: MachineState) -> Finding:
    """Check that WSL and Docker Desktop, if they are in use, are set up in a way that supports GPUs."""
    if state.wsl == 1:
        return Finding("failed", "WSL 1 has no GPU", "In Windows, run `wsl --set-version DISTRIBUTION 2`.")
    if state.engine and state.engine.kind == "desktop":
        if "microsoft" in state.engine.kernel.lower():
            return Finding("passed", "Docker Desktop runs on WSL2")
        if state.on_windows:
            fix = 'In Docker Desktop\'s settings, turn on "Use the WSL 2 based engine".'
            return Finding("failed", "Docker Desktop runs on Hyper-V, which has no GPU support", fix)
        if state.system == "Darwin":
            return Finding("skipped", "Docker Desktop on a Mac has no GPU support")
        fix = "Install Docker Engine and select it with `docker context use default`."
        status: Status = "warning" if state.has_no_gpu else "failed"
        return Finding(status, "Docker Desktop for Linux cannot reach a GPU", fix)
    if state.wsl:
        return Finding("passed", "WSL2")
    return Finding("skipped", "neither WSL nor Docker Desktop is in use")


def _check_avx(state: MachineState) -> Finding:
    """Check that the processor has the architecture and the AVX instructions that the frameworks need."""
    if state.processor.lower() not in (LINUX_AMD64.machine, LINUX_AMD64.architecture):
        fix = (
            f"Run the images on an {LINUX_AMD64.title} machine. Under emulation, TensorFlow and JAX often crash "
            "because AVX is missing."
        )
        return Finding(
            "failed", f"this processor is {state.processor}, and the images are for {LINUX_AMD64.title}", fix
        )
    if state.avx is None:
        return Finding("skipped", "the processor's features cannot be read from here")
    if not state.avx:
        return Finding(
            "failed", "the processor offers no AVX, which TensorFlow and JAX need", _fix_for("cpu-lacks-avx")
        )
    return Finding("passed", "the processor has AVX")


def _check_disk(state: MachineState) -> Finding:
    """Check that there is enough free disk space to build a GPU image."""
    if not state.free_bytes:
        return Finding("skipped", "free space cannot be read from here")
    detail = ", ".join(f"{free / _GB:.0f} GB free for {directory}" for directory, free in state.free_bytes.items())
    least = min(state.free_bytes.values())
    if least >= _SPACE_FOR_ONE_IMAGE:
        return Finding("passed", detail)
    return Finding(
        "failed" if least < _MINIMUM_SPACE else "warning",
        detail,
        f"Building a GPU image can take {_SPACE_FOR_ONE_IMAGE // _GB} GB. `docker system df` shows what the engine "
        "stores. You can move envbuild's cache with ENVBUILD_CACHE, or delete it at the cost of downloading again.",
    )


def _fix_for(cause: str) -> str:
    """Return the advice that `envbuild explain` gives for a cause."""
    return load_catalog().causes[cause].fix
