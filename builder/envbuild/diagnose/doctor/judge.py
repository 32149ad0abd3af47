"""From a machine's state to findings, in the order in which faults must be mended."""

from collections.abc import Callable
from dataclasses import dataclass

from envbuild.diagnose.doctor import containers, driver, host
from envbuild.diagnose.doctor.result import Result, Status
from envbuild.diagnose.doctor.state import MachineState

_CHECKS: dict[str, Callable[[MachineState], Result]] = {
    "card": driver.check_card,
    "nouveau": driver.check_nouveau,
    "driver": driver.check_driver,
    "driver-versions": driver.check_versions,
    "engine": containers.check_engine,
    "container-toolkit": containers.check_toolkit,
    "container-gpu": containers.check_gpu,
    "wsl2-docker-desktop": containers.check_desktop,
    "avx": host.check_avx,
    "disk": host.check_disk,
}


@dataclass(frozen=True)
class DoctorFinding:
    """The outcome of one check."""

    name: str
    status: Status
    detail: str
    fix: str | None = None


def judge(state: MachineState) -> list[DoctorFinding]:
    """Run every check."""
    return [DoctorFinding(name, *check(state)) for name, check in _CHECKS.items()]
