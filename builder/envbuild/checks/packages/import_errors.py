"""Diagnoses a failed import as either a broken package or a missing resource, such as a GPU or a display."""

import re
import signal
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from envbuild.model.report import FaultKind, PackageFault, is_gpu_library

MissingResource = Literal["a GPU", "a display", "a network", "an account"]
"""Something that a package needs in order to be imported, and that verification does not provide."""

DRIVER_PART = re.compile(r"libcuda\.so.*|libnvidia-.*|libnvcuvid\.so.*|nvidia-smi|(cu|nvml|cuvid)[A-Z]\w*")
"""Matches the name of a library, program or symbol that is provided by the NVIDIA driver."""

_LIBRARY = re.compile(r"([\w.+/-]+): cannot open shared object file")
_SYMBOL = re.compile(r"undefined symbol: ([\w.$]+)|version [`']([\w.]+)' not found")
_MODULE = re.compile(r"No module named '([\w.]+)'")
_PROGRAM = re.compile(r"No such file or directory: '([^']+)'")
_NAME = re.compile(r"cannot import name '(\w+)'|module '[\w.]+' has no attribute '(\w+)'|`np\.(\w+)` was removed")
_OTHER_ABI = re.compile(
    r"(size changed|has the wrong size|ABI version|against API version|_ARRAY_API not found|compiled using NumPy 1"
    r"|numpy\.core\.\w+ failed to import)"
)
_RESOURCE_ERRORS: dict[MissingResource, re.Pattern[str]] = {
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
_DEPENDS_ON_THE_JOB = {"OSError", "KeyError", "SystemExit", "ValidationError"}
"""Exceptions that may only mean that verification lacks the files, variables and arguments of the user's job."""
_ABOUT_THE_JOB = re.compile(r"(?i:environ|getenv|\benv\b[ _-]?var|not set|must be set)|\b[Ss]et [A-Z_]{3}")
_ABOUT_THE_GPU = re.compile(r"(?i:cuda|gpu|nvidia)|\b_(C|ext)\b")


@dataclass(frozen=True)
class RaisedError:
    """An exception that was raised in the environment under test."""

    types: tuple[str, ...]
    """The name of the exception's class, followed by the names of its base classes."""
    message: str
    files: tuple[str, ...] = ()
    raised_in: str | None = None
    """The package whose code or binary raised the exception."""
    about: str | None = None
    """The package that provides the module which the error message mentions."""

    @property
    def summary(self) -> str:
        return f"{self.types[0]}: {' '.join(self.message.split())}"[:300]


@dataclass(frozen=True)
class ImportAttempt:
    """The result of importing one package's modules."""

    modules: tuple[str, ...] = ()
    failed: str | None = None
    """The name of the module whose import failed."""
    errors: tuple[RaisedError, ...] = ()
    """The exception that ended the import, followed by the exceptions that caused it."""
    libraries_not_found: tuple[str, ...] = ()
    timed_out: float | None = None
    signal: int | None = None
    exit_status: int | None = None
    log: str = field(default="", repr=False)

    @property
    def succeeded(self) -> bool:
        return not self.errors and (self.timed_out, self.signal, self.exit_status) == (None, None, None)


def diagnose_import(package: str, attempt: ImportAttempt, *, has_gpu: bool) -> PackageFault | MissingResource:
    """Return the package's fault that made an import fail, or the resource that the import needs."""
    for error in attempt.errors:
        if fault := _recognize(package, error, attempt):
            return "a GPU" if DRIVER_PART.fullmatch(fault.missing or "") and not has_gpu else fault
    text = " ".join(word for error in attempt.errors for word in (*error.types, error.message)) or attempt.log
    for resource, pattern in _RESOURCE_ERRORS.items():
        if pattern.search(text) and not (resource == "a GPU" and has_gpu):
            return resource

    if attempt.timed_out is not None:
        return PackageFault(
            package, "timeout", detail=f"the import was stopped at the deadline of {attempt.timed_out:.0f} s"
        )
    if attempt.signal is not None:
        return PackageFault(package, "crash", detail=f"Python was terminated by {_signal_name(attempt.signal)}")
    if not attempt.errors:
        return PackageFault(package, "crash", detail=f"the import made Python exit with status {attempt.exit_status}")
    last = attempt.errors[0]
    return PackageFault(package, "import-error", raised_in=last.raised_in, detail=last.summary)


def is_broken_in_itself(fault: PackageFault, attempt: ImportAttempt, *, has_cuda: bool) -> bool:
    """Return whether a local package's failed import is a bug in its own code, and so would also fail in a real job."""
    if fault.raised_in not in (None, fault.package) or fault.kind == "timeout":
        return False
    types = set(attempt.errors[0].types) if attempt.errors else set()
    if fault.kind == "undefined-symbol" or "SyntaxError" in types:
        return True
    if fault.kind == "missing-library":
        return has_cuda or not is_gpu_library(fault.missing or "")
    if fault.kind == "missing-module" and fault.about != fault.package:
        return False  # the module may be next to the job's script, which `project_imports` checks
    if _ABOUT_THE_GPU.search(fault.detail) and not (has_cuda and fault.missing):
        return False
    return not (types & _DEPENDS_ON_THE_JOB or attempt.exit_status is not None or _ABOUT_THE_JOB.search(attempt.log))


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def _recognize(package: str, error: RaisedError, attempt: ImportAttempt) -> PackageFault | None:
    def fault(kind: FaultKind, missing: str | None, about: str | None = None) -> PackageFault:
        return PackageFault(package, kind, missing, raised_in=error.raised_in, about=about, detail=error.summary)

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
