"""Decides whether a problem with a package fails verification or is only a warning, and builds the message."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from envbuild.checks.packages.fixes import suggest_fix
from envbuild.checks.packages.selection import PackageSelection
from envbuild.model.report import Check, PackageFault

_HEADINGS = {
    "import": "cannot be imported",
    "import-gpu": "cannot be imported with a GPU",
    "binaries": "cannot be linked",
    "requirements": "may not work",
    "gpu-code": "cannot use every planned GPU",
}


@dataclass(frozen=True)
class PackageProblem:
    """What one check found to be wrong with one package."""

    faults: tuple[PackageFault, ...]
    cause: str
    is_essential: bool = True
    """False if the package may still work for most users. The problem is then a warning, even if it is required."""
    log: str = field(default="", repr=False)
    is_in_own_code: bool = False
    """Whether the problem is in the package itself. This fails a local package even if it was not asked for by name."""

    @property
    def package(self) -> str:
        return self.faults[0].package


@dataclass(frozen=True)
class PartialReport:
    """The checks, warnings and package faults from one part of verification. Parts can be combined with `+`."""

    checks: tuple[Check, ...] = ()
    warnings: tuple[str, ...] = ()
    faults: tuple[PackageFault, ...] = ()
    tolerated: tuple[str, ...] = ()
    """The optional packages that would have failed verification if they had been required."""

    def __add__(self, other: "PartialReport") -> "PartialReport":
        warnings = tuple(dict.fromkeys(self.warnings + other.warnings))
        tolerated = tuple(dict.fromkeys(self.tolerated + other.tolerated))
        return PartialReport(self.checks + other.checks, warnings, self.faults + other.faults, tolerated)

    @classmethod
    def skipped(cls, name: str, reason: str, warning: str | None = None) -> "PartialReport":
        return cls((Check(name, "skipped", reason, warning),))

    @classmethod
    def total(cls, step: str, passed: int, checked: int, predicate: str) -> "PartialReport":
        """Return a passed check that counts the packages that passed a step, or an empty report if none passed."""
        if not passed:
            return cls()
        return cls((Check(f"packages.{step}", "passed", f"{passed} of {checked} packages {predicate}"),))


def report_problems(selection: PackageSelection, step: str, problems: Sequence[PackageProblem]) -> PartialReport:
    """Return a failed check for each broken required package, and warnings, grouped by cause, for other problems."""
    checks: list[Check] = []
    faults: list[PackageFault] = []
    packages_by_warning: dict[str, list[str]] = {}
    for problem in problems:
        is_required = problem.package in selection.required or (
            problem.is_in_own_code and problem.package in selection.required_local
        )
        is_fatal = problem.is_essential and is_required
        faults += [replace(fault, fatal=is_fatal) for fault in problem.faults]
        message = f"{problem.cause.rstrip('.')}. {suggest_fix(problem.faults, selection.inventory)}"
        if is_fatal:
            checks.append(Check(f"{problem.package}.{step}", "failed", message, log=problem.log))
        else:
            heading = _HEADINGS[step] if problem.is_essential else "may work only in part"
            packages_by_warning.setdefault(f"{heading}: {message}", []).append(problem.package)
    warnings = [f"{', '.join(packages)} {warning}" for warning, packages in packages_by_warning.items()]
    broken = [problem.package for problem in problems if problem.is_essential]
    return PartialReport(tuple(checks), tuple(warnings), tuple(faults), tuple(filter(selection.is_optional, broken)))
