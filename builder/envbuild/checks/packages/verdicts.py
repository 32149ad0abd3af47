"""Whether a package's problem is a failure or a warning, and how it is told."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from envbuild.checks.packages.cures import cure
from envbuild.checks.packages.selection import PackageSelection
from envbuild.model.report import Check, PackageFault

_HEADINGS = {
    "import": "cannot be imported",
    "import-gpu": "cannot be imported with a GPU",
    "binaries": "cannot be linked",
    "requirements": "may not work",
    "gpu-code": "cannot use every planned card",
}


@dataclass(frozen=True)
class PackageProblem:
    """What one check found wrong with one package."""

    faults: tuple[PackageFault, ...]
    cause: str
    is_essential: bool = True
    """False if the package may serve most users all the same. Then it is a warning, whoever asked for it."""
    log: str = field(default="", repr=False)
    is_in_own_code: bool = False
    """Whether it lies in the package itself. That fails a local package that the project needs, named or not."""

    @property
    def package(self) -> str:
        return self.faults[0].package


@dataclass(frozen=True)
class Verdicts:
    """A part of a report."""

    checks: tuple[Check, ...] = ()
    warnings: tuple[str, ...] = ()
    faults: tuple[PackageFault, ...] = ()
    tolerated: tuple[str, ...] = ()

    def __add__(self, other: "Verdicts") -> "Verdicts":
        warnings = tuple(dict.fromkeys(self.warnings + other.warnings))
        tolerated = tuple(dict.fromkeys(self.tolerated + other.tolerated))
        return Verdicts(self.checks + other.checks, warnings, self.faults + other.faults, tolerated)

    @classmethod
    def skipped(cls, name: str, reason: str, warning: str | None = None) -> "Verdicts":
        return cls((Check(name, "skipped", reason, warning),))

    @classmethod
    def total(cls, step: str, sound: int, checked: int, predicate: str) -> "Verdicts":
        """The row that counts the packages that passed a step. With none there is no row, since nothing passed."""
        if not sound:
            return cls()
        return cls((Check(f"packages.{step}", "passed", f"{sound} of {checked} {predicate}"),))


def judge(selection: PackageSelection, step: str, problems: Sequence[PackageProblem]) -> Verdicts:
    """Fail a check for each named package. The others get warnings, one for all that share a cause."""
    checks: list[Check] = []
    faults: list[PackageFault] = []
    alike: dict[str, list[str]] = {}
    for problem in problems:
        is_required = problem.package in selection.named or (
            problem.is_in_own_code and problem.package in selection.needed_local
        )
        is_fatal = problem.is_essential and is_required
        faults += [replace(fault, fatal=is_fatal) for fault in problem.faults]
        told = f"{problem.cause.rstrip('.')}. {cure(problem.faults, selection.inventory)}"
        if is_fatal:
            checks.append(Check(f"{problem.package}.{step}", "failed", told, log=problem.log))
        else:
            heading = _HEADINGS[step] if problem.is_essential else "may work only in part"
            alike.setdefault(f"{heading}: {told}", []).append(problem.package)
    warnings = [f"{', '.join(packages)} {told}" for told, packages in alike.items()]
    tolerated = [problem.package for problem in problems if problem.is_essential]
    return Verdicts(tuple(checks), tuple(warnings), tuple(faults), tuple(filter(selection.tolerates, tolerated)))
