"""Checks that the shared objects of the user's packages link, and that they have code for the planned GPUs.

An import loads only some of a package's shared objects. Many of the others are not meant to link: a wheel may ship one
file for each version of CUDA or FFmpeg, or bindings to libraries that few people have. So only some link errors count
as essential, as `_is_essential` decides.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import msgspec

from envbuild.checks.packages.import_errors import DRIVER_PART
from envbuild.checks.packages.problems import PackageProblem, PartialReport, report_problems
from envbuild.checks.packages.selection import PackageSelection
from envbuild.checks.target import SCRIPTS, Target
from envbuild.matrix.code import runs
from envbuild.model.report import PackageFault, is_gpu_library

_BUDGET = 600.0  # seconds
_IN_EVERY_CUDA = re.compile(r"lib(cudart|cublas)\.so.*")


@dataclass(frozen=True)
class SharedObject:
    """A shared library or extension module, with the libraries and symbols that the dynamic loader cannot find."""

    path: str
    missing: tuple[str, ...] = ()
    """The libraries that the file needs and that cannot be found."""
    undefined: tuple[str, ...] = ()
    """The symbols and symbol versions that the file needs and that no library defines."""
    links: tuple[str, ...] = ()
    """The other packages whose libraries the file links to."""
    code: tuple[str, ...] = ()
    """The GPU targets, such as sm_80, that the file's kernels were compiled for."""
    code_size: int = 0

    @property
    def links_fully(self) -> bool:
        return not (self.missing or self.undefined)

    @property
    def family(self) -> str:
        """The file's path without digits, which is equal for variants such as libops_cuda118 and libops_cuda121."""
        return re.sub(r"\d+", "", self.path)


@dataclass(frozen=True)
class SharedObjects:
    """The shared objects of each package that was examined in time, and the error that stopped the script, if any."""

    files: dict[str, list[SharedObject]]
    error: str | None


def read(target: Target, selection: PackageSelection, loaded: Sequence[str]) -> SharedObjects:
    """Link each package's shared objects, except those already `loaded`. The NVIDIA driver is assumed to be present."""
    related = {name: selection.with_dependencies([name, *selection.frameworks]) for name in selection.packages}
    arguments = {"packages": related, "loaded": loaded, "budget": _BUDGET, "driver_part": DRIVER_PART.pattern}
    arguments["compiled"] = sorted(selection.compiled)
    result = target.run_script(SCRIPTS / "linking.py", arguments, deadline=_BUDGET + 120)
    return SharedObjects(msgspec.convert(result.facts, dict[str, list[SharedObject]]), result.error)


def check_linking(
    selection: PackageSelection, shared_objects: SharedObjects, *, skip: Collection[str]
) -> PartialReport:
    """Check that each package's binaries link. The packages in `skip` have already failed their import check."""
    checked = {name: files for name, files in shared_objects.files.items() if files and name not in skip}
    problems, passed = [], 0
    for name, files in checked.items():
        working = {file.family for file in files if file.links_fully}
        broken = [file for file in files if file.family not in working]
        essential = [file for file in broken if _is_essential(file, files, selection)]
        if essential:
            problems.append(_problem(name, essential))
        elif broken and name in selection.required | selection.required_local:
            problems.append(replace(_problem(name, broken), is_essential=False))
        elif not broken:
            passed += 1
    report = PartialReport.total(
        "binaries", passed, len(checked), "with binaries can find every library and symbol that they need"
    )
    if unreached := [name for name in selection.packages if name not in shared_objects.files]:
        reason = f"the binaries of {', '.join(unreached)} were not checked: {shared_objects.error or 'time ran out'}"
        report += PartialReport.skipped("packages.binaries-rest", reason, f"Verification is incomplete: {reason}.")
    return report + report_problems(selection, "binaries", problems)


def check_gpu_code(
    selection: PackageSelection, shared_objects: SharedObjects, capabilities: Sequence[str]
) -> PartialReport:
    """Check that each package has GPU code for the given compute capabilities, or else for every GPU in the lock.

    A lock lists every GPU that its framework supports, and many packages deliberately support fewer. So the problem is
    essential only if a package supports none of the GPUs, or if envbuild compiled it for exactly these GPUs.
    """
    locked = selection.inventory.locked_gpu_support
    planned = list(capabilities)
    if locked and not planned:
        planned = [*locked.native, *locked.jit]
    if not planned:
        return PartialReport()
    targets_by_package = {}
    for name, files in shared_objects.files.items():
        if code := sorted({target for file in files if file.links_fully for target in file.code}):
            targets_by_package[name] = code

    compiled = selection.compiled
    problems = [
        _without_kernels(name, shared_objects)
        for name in sorted(compiled & shared_objects.files.keys() - targets_by_package.keys())
    ]
    passed = 0
    for name, code in targets_by_package.items():
        unsupported = [capability for capability in planned if runs(code, capability) == "none"]
        supports_none = unsupported == planned
        if not unsupported:
            passed += 1
        elif supports_none or name in selection.required | compiled:
            lacking = f"compute capability {', '.join(unsupported)}"
            detail = f"the package has no GPU code for {lacking}, only for {' '.join(code)}"
            fault = PackageFault(name, "gpu-code", ",".join(unsupported), raised_in=name, detail=detail)
            problems.append(PackageProblem((fault,), detail, is_essential=supports_none or name in compiled))
    gpus = f"compute capability {', '.join(planned)}" if capabilities else "every GPU in the lock"
    with_compiled = replace(selection, required=selection.required | (compiled & targets_by_package.keys()))
    total = PartialReport.total("gpu-code", passed, len(targets_by_package), f"with GPU code support {gpus}")
    return total + report_problems(with_compiled, "gpu-code", problems)


def _is_essential(file: SharedObject, files: Sequence[SharedObject], selection: PackageSelection) -> bool:
    """Return whether a shared object that does not link makes its whole package unusable."""
    if file.undefined and file.links:  # built against a different release of an installed package
        return True
    if any(map(is_gpu_library, file.missing)):
        if not selection.inventory.locked_gpu_support:
            return False
        has_most_kernels = file.code_size > 0 and file.code_size == max(other.code_size for other in files)
        if has_most_kernels or any(map(_IN_EVERY_CUDA.fullmatch, file.missing)):
            return True
    return not any(other.links_fully for other in files)


def _problem(package: str, files: Sequence[SharedObject]) -> PackageProblem:
    """Describe the link error of the file that has the fewest missing libraries."""
    file = min(files, key=lambda other: len(other.missing))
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


def _without_kernels(name: str, shared_objects: SharedObjects) -> PackageProblem:
    """Describe a package that has CUDA source but no GPU code. If it has no binaries, it may compile at run time."""
    detail = "the package's source has CUDA kernels, but its build did not compile any"
    fault = PackageFault(name, "no-kernels", raised_in=name, detail=detail)
    return PackageProblem((fault,), detail, is_essential=bool(shared_objects.files[name]))
