"""Turns the results of the checks into a report, and decides the report's level.

- `failed`: at least one check failed.
- `gpu`: the environment trained on a GPU and no check failed.
- `gpu-ready`: the environment is meant for a GPU and no check failed, but nothing ran on a GPU.
- `cpu`: the environment is meant for the CPU and no check failed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from envbuild.checks.framework import BackendResults
from envbuild.checks.inventory import Inventory
from envbuild.checks.packages import PackageResults
from envbuild.checks.packages.problems import PartialReport
from envbuild.model.machine import Gpu
from envbuild.model.report import Check, Level, Report

# Reasons for not using a GPU. Each must read well after "nothing ran on a GPU:" and after "a GPU is required, but".
NO_GPU = "none is available"
OTHER_CHECKS_FAILED = "the GPU was not tried because other checks failed"

REBUILD_FOR_THIS_MACHINE = (
    "To build for this machine, run `envbuild make` with `--gpu` and without `--card` or `--driver`."
)
RUN_DOCTOR = "Run `envbuild doctor` to find the cause."


@dataclass(frozen=True, kw_only=True)
class SuiteResults:
    """The results of all the checks that need no GPU."""

    inventory: Inventory
    checks: tuple[Check, ...]
    warnings: tuple[str, ...]
    packages: PackageResults
    gpu_backends: tuple[BackendResults, ...]
    """The frameworks that are expected to use a GPU. Front ends such as Keras are included with their back end."""
    secondary_gpu_backends: tuple[BackendResults, ...]
    """The secondary frameworks that are worth trying on a GPU. Their failures are only warnings."""
    with_model_compiler: tuple[str, ...]
    """The names of the frameworks whose model compiler, such as torch.compile, is worth trying on a GPU."""
    require_gpu: bool
    """Whether verification fails if nothing runs on a GPU."""
    requested_gpu: Gpu | None
    """The GPU model that the user wants the environment to support."""

    @property
    def is_ready_for_gpu(self) -> bool:
        return bool(self.gpu_backends) and all(check.status != "failed" for check in self.checks)


def report_with_gpu(results: SuiteResults, gpu: Gpu, on_gpu: PartialReport) -> Report:
    """Return the report for an environment that ran on a GPU. Its level is `gpu` unless a check failed."""
    return _report(results, "gpu", on_gpu, gpu_name=gpu.name)


def report_without_gpu(results: SuiteResults, reason: str, *, fix: str | None = None) -> Report:
    """Return the report for an environment that did not run on a GPU, for the given reason.

    Pass `fix` if a GPU is present but unusable. The report then has a warning, so that the user does not miss it.
    """
    if not results.gpu_backends:
        return _report(results, "cpu", PartialReport())
    warning = f"Nothing ran on a GPU: {reason.rstrip('.')}. {fix}" if fix else None
    if results.require_gpu:
        failure = Check("gpu", "failed", f"a GPU is required, but {reason}", warning)
        return _report(results, "failed", PartialReport((failure,)))
    if results.inventory.system != "Linux":
        warning = warning or f"Most GPU checks were skipped: {results.inventory.linux_only_reason}."
    return _report(results, "gpu-ready", PartialReport.skipped("gpu", f"nothing ran on a GPU: {reason}", warning))


def report_with_gpu_postponed(results: SuiteResults, reason: str, *, fix: str | None = None) -> Report:
    """Return the report for a GPU that is only busy or hidden for now, so that a later run tries the GPU again."""
    return replace(report_without_gpu(results, reason, fix=fix), awaits_gpu=results.is_ready_for_gpu)


def _report(results: SuiteResults, level: Level, gpu_stage: PartialReport, *, gpu_name: str | None = None) -> Report:
    """Combine the results of both stages. The level is `level` unless a check failed."""
    checks = (*results.checks, *gpu_stage.checks)
    combined = results.packages.report + gpu_stage
    return Report(
        level="failed" if any(check.status == "failed" for check in checks) else level,
        checks=checks,
        card=gpu_name,
        warnings=(*results.warnings, *_warnings_of(checks), *combined.warnings),
        faults=combined.faults,
        tolerated=combined.tolerated,
        python=results.inventory.python,
        frameworks=results.inventory.frameworks,
        gpu_code=tuple(backend.gpu_code for backend in results.gpu_backends if backend.gpu_code),
    )


def _warnings_of(checks: Sequence[Check]) -> list[str]:
    return list(dict.fromkeys(check.warning for check in checks if check.warning))
