"""Why an import failed: a fault of the package, or something that verification does not give it."""

import re
import signal
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from envbuild.model.report import FaultKind, PackageFault

Need = Literal["a GPU", "a display", "a network", "an account"]

DRIVER_PART = re.compile(r"libcuda\.so.*|libnvidia-.*|libnvcuvid\.so.*|nvidia-smi|(cu|nvml|cuvid)[A-Z]\w*")
"""A library, program or symbol that comes with NVIDIA's driver."""

_LIBRARY = re.compile(r"([\w.+/-]+): cannot open shared object file")
_SYMBOL = re.compile(r"undefined symbol: ([\w.$]+)|version [`']([\w.]+)' not found")
_MODULE = re.compile(r"No module named '([\w.]+)'")
_PROGRAM = re.compile(r"No such file or directory: '([^']+)'")
_NAME = re.compile(r"cannot import name '(\w+)'|module '[\w.]+' has no attribute '(\w+)'|`np\.(\w+)` was removed")
_OTHER_ABI = re.compile(
    r"(size changed|has the wrong size|ABI version|against API version|_ARRAY_API not found|compiled using NumPy 1"
    r"|numpy\.core\.\w+ failed to import)"
)
_NEEDS: dict[Need, re.Pattern[str]] = {
    "a GPU": re.compile(
        r"no NVIDIA driver|no CUDA(-capable)? (GPU|device)|CUDA_ERROR_NO_DEVICE|cudaError(NoDevice|InsufficientDriver)"
        r"|driver version is insufficient|0 active drivers|NVML Shared Library Not Found|CUDA is not available"
        r"|CUDA driver library cannot be found|not compiled with CUDA enabled|libcuda\.so cannot found",
        re.IGNORECASE,
    ),
    "a display": re.compile(r"\bDISPLAY\b|\bX server|display name|(connect to|open) display|NoSuchDisplay|Xauthority"),
    "a network": re.compile(r"\b(gaierror|URLError|ConnectionError|ConnectError)\b|Network is unreachable"),
    "an account": re.compile(r"(?i)\b(credentials|api[ _](key|token))\b(?!')|(must|need to) authenticate|kaggle\.json"),
}


@dataclass(frozen=True)
class Raised:
    """An exception in the target."""

    types: tuple[str, ...]
    """Its class, then the bases."""
    message: str
    files: tuple[str, ...] = ()
    raised_in: str | None = None
    about: str | None = None
    """The distribution of the module that it speaks of."""

    @property
    def line(self) -> str:
        return f"{self.types[0]}: {' '.join(self.message.split())}"[:300]


@dataclass(frozen=True)
class Attempt:
    """What came of importing one distribution's modules."""

    modules: tuple[str, ...] = ()
    failed: str | None = None
    """The module that raised `errors`."""
    errors: tuple[Raised, ...] = ()
    """The last exception, then those that led to it."""
    libraries_not_found: tuple[str, ...] = ()
    timed_out: float | None = None
    signal: int | None = None
    exit_status: int | None = None
    log: str = field(default="", repr=False)

    @property
    def succeeded(self) -> bool:
        return not self.errors and (self.timed_out, self.signal, self.exit_status) == (None, None, None)


def cause_of(package: str, attempt: Attempt, *, has_gpu: bool) -> PackageFault | Need:
    """The fault behind an attempt that failed, or what the package needs in order to be imported."""
    for error in attempt.errors:
        if fault := _recognise(package, error, attempt):
            return "a GPU" if DRIVER_PART.fullmatch(fault.missing or "") and not has_gpu else fault
    said = " ".join(word for error in attempt.errors for word in (*error.types, error.message)) or attempt.log
    for need, pattern in _NEEDS.items():
        if pattern.search(said) and not (need == "a GPU" and has_gpu):
            return need

    if attempt.timed_out is not None:
        return PackageFault(package, "timeout", detail=f"it was stopped at the deadline of {attempt.timed_out:.0f} s")
    if attempt.signal is not None:
        return PackageFault(package, "crash", detail=f"Python was ended by {signal_name(attempt.signal)}")
    if not attempt.errors:
        return PackageFault(package, "crash", detail=f"it ended Python with exit status {attempt.exit_status}")
    last = attempt.errors[0]
    return PackageFault(package, "import-error", raised_in=last.raised_in, detail=last.line)


def signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def _recognise(package: str, error: Raised, attempt: Attempt) -> PackageFault | None:
    def fault(kind: FaultKind, missing: str | None, about: str | None = None) -> PackageFault:
        return PackageFault(package, kind, missing, raised_in=error.raised_in, about=about, detail=error.line)

    message = error.message
    if match := _LIBRARY.search(message):
        return fault("missing-library", PurePosixPath(match[1]).name)
    if match := _SYMBOL.search(message):
        return fault("undefined-symbol", match[1] or match[2])
    if _OTHER_ABI.search(message):
        return fault("binary-incompatible", None, "numpy" if "numpy" in message.lower() else error.about)
    if match := _MODULE.match(message):
        return fault("missing-module", match[1], error.about)
    if (match := _PROGRAM.search(message)) and error.files and error.files[-1].endswith("/subprocess.py"):
        return fault("missing-program", match[1])
    if match := _NAME.search(message):
        return fault("import-error", match[1] or match[2] or match[3], error.about or error.raised_in)
    for name in attempt.libraries_not_found:
        if name.lower() in message.lower():
            return fault("missing-library", f"lib{name.removeprefix('lib')}.so")
    return None
