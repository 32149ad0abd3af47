"""Reading the GPUs and the driver version from `nvidia-smi`, whose fields differ between versions."""

import platform
import re
import shutil
import subprocess

from envbuild.model.machine import WSL_DRIVER_DIRECTORY, Gpu, Machine
from envbuild.model.platform import LINUX_AMD64

# One unknown field fails a whole query. Drivers before 510 lack compute_cap, and 610 deprecates driver_version.
_QUERIES = (
    "name,uuid,pci.device_id,driver_version,compute_cap",
    "name,uuid,pci.device_id,driver_version",
    "name,uuid,pci.device_id,kmd_version,compute_cap",
)


def detect(deadline: float = 30) -> Machine:
    """Return this machine's GPUs as nvidia-smi reports them. `matrix.gpus.identify` adds what an old driver omits."""
    # On Windows itself containers run in WSL2, and the driver has a Windows version number either way.
    wsl = platform.system() == "Windows" or "microsoft" in platform.release().lower()
    program = shutil.which("nvidia-smi") or shutil.which("nvidia-smi", path=WSL_DRIVER_DIRECTORY)
    if not program:
        return Machine(wsl=wsl)
    from envbuild.util import process  # it loads `logging`, which `resolve` does not otherwise need

    for query in _QUERIES:
        try:
            result = process.run([program, f"--query-gpu={query}", "--format=csv,noheader"], timeout=deadline)
        except subprocess.TimeoutExpired:
            return Machine(wsl=wsl, problem=f"nvidia-smi gave no answer in {deadline:g} seconds")
        except OSError as error:
            return Machine(wsl=wsl, problem=f"nvidia-smi cannot be run: {error.strerror}")
        output = result.stdout + result.stderr
        if "not a valid field" not in output:
            break
    # A GPU that has fallen off the bus fails the command, yet the others are still listed.
    rows, complaints = [], []
    for line in output.splitlines():
        if row := _row(line, query.count(",") + 1):
            rows.append(row)
        elif line.strip():
            complaints.append(line.strip())
    problem = " ".join(complaints)
    if not rows:
        return Machine(wsl=wsl, problem=problem[:300] or f"nvidia-smi listed no GPU (exit status {result.returncode})")
    processor = platform.machine().lower()
    foreign = None if processor in (LINUX_AMD64.machine, LINUX_AMD64.architecture) else processor
    return Machine(tuple(gpu for gpu, _ in rows), driver=rows[0][1], wsl=wsl, processor=foreign)


def _row(line: str, width: int) -> tuple[Gpu, str] | None:
    """Parse a line of `width` fields into a GPU and the driver's version. Return None for any other line."""
    fields = [field.strip() for field in line.rsplit(",", width - 1)]
    if len(fields) < width or not re.fullmatch(r"\d+(\.\d+)+", fields[3]):
        return None
    name, uuid, device, driver, *rest = fields
    capability = rest[0] if rest and re.fullmatch(r"\d+\.\d", rest[0]) else None
    pci_id = re.fullmatch("0x([0-9a-f]{4})10de", device.lower())
    return Gpu(name, capability, uuid if uuid.startswith("GPU-") else None, pci_id[1] if pci_id else None), driver
