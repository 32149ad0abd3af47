"""Checks of the processor and the disk."""

from envbuild.diagnose.doctor.result import Result, fix_for
from envbuild.diagnose.doctor.state import MachineState
from envbuild.model.platform import LINUX_AMD64

GB = 10**9
ROOM_FOR_ONE_IMAGE = 15 * GB
NO_ROOM = 5 * GB


def check_avx(state: MachineState) -> Result:
    """Whether the processor can run the frameworks."""
    if state.processor.lower() not in (LINUX_AMD64.machine, LINUX_AMD64.architecture):
        fix = f"Run them on an {LINUX_AMD64.title} machine. Under emulation TensorFlow and JAX often stop for want of AVX."
        return "failed", f"this processor is {state.processor}, and the images are for {LINUX_AMD64.title}", fix
    if state.avx is None:
        return "skipped", "the processor's features cannot be read from here"
    if not state.avx:
        return "failed", "the processor offers no AVX, which TensorFlow and JAX need", fix_for("cpu-lacks-avx")
    return "passed", "the processor has it"


def check_disk(state: MachineState) -> Result:
    """Whether there is room for a GPU image."""
    if not state.free_bytes:
        return "skipped", "free space cannot be read from here"
    detail = ", ".join(f"{free / GB:.0f} GB free for {directory}" for directory, free in state.free_bytes.items())
    least = min(state.free_bytes.values())
    if least >= ROOM_FOR_ONE_IMAGE:
        return "passed", detail
    return (
        "failed" if least < NO_ROOM else "warning",
        detail,
        f"Building a GPU image can take {ROOM_FOR_ONE_IMAGE // GB} GB. `docker system df` shows what the engine "
        "holds. The store's directory can be deleted, at the cost of downloading again, or moved with ENVBUILD_CACHE.",
    )
