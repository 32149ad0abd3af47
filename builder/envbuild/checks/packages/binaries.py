"""That the added packages' shared objects find their libraries and symbols.

An import loads only some of them. Of the rest, many are meant not to link: a wheel ships one file for each CUDA or
FFmpeg, and bridges to libraries that few have. So only some faults are essential; `_is_essential` says which.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import msgspec

from envbuild.checks.packages.causes import DRIVER_PART
from envbuild.checks.packages.selection import PackageSelection
from envbuild.checks.packages.verdicts import PackageProblem, Verdicts, judge
from envbuild.checks.target import SCRIPTS, Target
from envbuild.model.report import PackageFault, is_gpu_library

_BUDGET = 600.0  # seconds
_IN_EVERY_CUDA = re.compile(r"lib(cudart|cublas)\.so.*")


@dataclass(frozen=True)
class SharedObject:
    """A library or an extension module, and what the loader says that it lacks."""

    path: str
    missing: tuple[str, ...] = ()
    """Libraries."""
    undefined: tuple[str, ...] = ()
    """Symbols, and versions of symbols."""
    links: tuple[str, ...] = ()
    """The other distributions whose libraries it loads."""
    code: tuple[str, ...] = ()
    """What its kernels were compiled for."""
    code_size: int = 0

    @property
    def is_whole(self) -> bool:
        return not (self.missing or self.undefined)

    @property
    def family(self) -> str:
        """What its builds for other versions of a library share with it, as in libops_cuda118 and libops_cuda121."""
        return re.sub(r"\d+", "", self.path)


@dataclass(frozen=True)
class Found:
    """The shared objects of each package that was reached."""

    files: dict[str, list[SharedObject]]
    error: str | None


def read(target: Target, selection: PackageSelection, loaded: Sequence[str]) -> Found:
    """Ask the loader about every shared object but those in `loaded`. The driver counts as present."""
    related = {name: selection.with_dependencies([name, *selection.frameworks]) for name in selection.packages}
    arguments = {"packages": related, "loaded": loaded, "budget": _BUDGET, "driver_part": DRIVER_PART.pattern}
    arguments["compiled"] = sorted(selection.compiled)
    outcome = target.run_script(SCRIPTS / "linking.py", arguments, deadline=_BUDGET + 120)
    return Found(msgspec.convert(outcome.facts, dict[str, list[SharedObject]]), outcome.error)


def check(selection: PackageSelection, found: Found, *, passing_over: Collection[str]) -> Verdicts:
    """Judge the packages that have binaries, except those whose import has told their fault already."""
    checked = {name: files for name, files in found.files.items() if files and name not in passing_over}
    problems, whole = [], 0
    for name, files in checked.items():
        served = {file.family for file in files if file.is_whole}
        broken = [file for file in files if file.family not in served]
        essential = [file for file in broken if _is_essential(file, files, selection)]
        if essential:
            problems.append(_problem(name, essential))
        elif broken and name in selection.named | selection.needed_local:
            problems.append(replace(_problem(name, broken), is_essential=False))
        elif not broken:
            whole += 1
    verdicts = Verdicts.total("binaries", whole, len(checked), "with binaries find every library and symbol")
    if unreached := [name for name in selection.packages if name not in found.files]:
        reason = f"the binaries of {', '.join(unreached)} were not read: {found.error or 'time ran out'}"
        verdicts += Verdicts.skipped("packages.binaries-rest", reason, f"Not all is proven: {reason}.")
    return verdicts + judge(selection, "binaries", problems)


def _is_essential(file: SharedObject, files: Sequence[SharedObject], selection: PackageSelection) -> bool:
    """Whether a package cannot do its work while this file of it does not link."""
    if file.undefined and file.links:  # built against another release of a package that is installed
        return True
    if any(map(is_gpu_library, file.missing)):
        if not selection.inventory.planned:
            return False
        has_most_kernels = file.code_size > 0 and file.code_size == max(other.code_size for other in files)
        if has_most_kernels or any(map(_IN_EVERY_CUDA.fullmatch, file.missing)):
            return True
    return not any(other.is_whole for other in files)


def _problem(package: str, files: Sequence[SharedObject]) -> PackageProblem:
    """The problem of the file that is nearest to linking."""
    file = min(files, key=lambda one: len(one.missing))
    name = PurePosixPath(file.path).name
    others = f" ({len(files) - 1} more of its files do not link)" if len(files) > 1 else ""
    if file.missing:
        detail = f"{name} needs {', '.join(file.missing)}: cannot open shared object file"
        faults = [PackageFault(package, "missing-library", library, package, detail=detail) for library in file.missing]
        return PackageProblem(tuple(faults), detail + others, log=detail)
    detail = f"{name}: undefined symbol: {file.undefined[0]}"
    about = next(iter(file.links), None)
    fault = PackageFault(package, "undefined-symbol", file.undefined[0], raised_in=package, about=about, detail=detail)
    return PackageProblem((fault,), detail + others, log=detail, is_in_own_code=True)
