"""Checks one Python environment on this machine, for `doctor --interpreter`."""

from dataclasses import dataclass, replace

from envbuild.checks import verify_target
from envbuild.checks.target import Target
from envbuild.diagnose.doctor.state import MachineState
from envbuild.diagnose.replacement import replacement
from envbuild.matrix import load
from envbuild.matrix.gpus import identify
from envbuild.matrix.versions import minor, numbers
from envbuild.model.options import Options
from envbuild.model.report import Report
from envbuild.util.reporter import Reporter


@dataclass(frozen=True)
class Examination:
    """The results of checking a Python environment."""

    report: Report
    command: str | None
    """The `envbuild make` command for an image that could replace the environment, if there is one."""


def examine(target: Target, state: MachineState, reporter: Reporter) -> Examination:
    """Verify a Python environment, and look for an image that could replace it."""
    report = verify_target(target, matrix=load(), reporter=reporter)
    return Examination(report, replacement_of(report, state))


def replacement_of(report: Report, state: MachineState) -> str | None:
    """Return the `envbuild make` command closest to a verified environment that works on this machine, or None."""
    matrix = load()
    machine = identify(matrix, state.smi)
    versions = {framework.name: framework.version for framework in report.frameworks}
    # From 2.4, Keras 2 comes with TensorFlow; and Keras 3 on TensorFlow is what TensorFlow installs by itself.
    if any(f.name == "keras" and f.backend == "tensorflow" and numbers(f.version) >= (2, 4) for f in report.frameworks):
        del versions["keras"]
    specs = [f"{name}=={version}" if numbers(version) else name for name, version in versions.items()]
    capability = max((gpu.capability for gpu in machine.gpus if gpu.capability), key=numbers, default=None)
    has_gpu = bool(machine.gpus or (state.kernel and state.kernel.pci))
    python = minor(report.python) if report.python else None
    gpu = has_gpu or bool(report.gpu_code)
    # If the installed frameworks cannot share an image, keep only the first framework.
    whole = Options(specs=tuple(specs), gpu=gpu, python=python, card=capability, driver=machine.driver)
    attempts = (
        whole,
        replace(whole, specs=whole.specs[:1]),
        replace(whole, specs=tuple(versions)[:1]),
        Options(specs=whole.specs, python=python),
    )
    for options in attempts:
        if found := replacement(options, matrix):
            return found.as_command()
    return None
