"""The CUDA compilers that go with a choice of releases, and the GPU architectures that they compile for."""

from envbuild.matrix import Matrix
from envbuild.matrix.code import parse_target, runs
from envbuild.matrix.flaws import sound_ptxas
from envbuild.matrix.schema import Devel
from envbuild.matrix.versions import major, minor, numbers
from envbuild.model.lock_spec import CudaPart, Toolchain
from envbuild.model.machine import Machine
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import gpu_support
from envbuild.resolver.stacks import CudaStack


def ptxas_version(matrix: Matrix, choice: Choice, stack: CudaStack) -> str:
    """Return the CUDA version from which to take ptxas, the assembler that XLA runs."""
    family = matrix.cuda.major_of(stack.cuda)
    if not family or not family.compiler:
        return minor(next(iter(matrix.cuda.compiler.packages.values())))
    oldest = max([stack.cuda, *(build.ptxas for build in choice.builds.values() if build.ptxas)], key=numbers)
    return sound_ptxas(matrix, oldest, choice.gpus) if choice.runs_xla else oldest


def devel_version(matrix: Matrix, choice: Choice) -> str | None:
    """Return the CUDA version from which to take nvcc and the headers, or None if the matrix has no suitable one.

    PyTorch rejects an nvcc of another major version. The version must also be at least that of the ptxas already in the
    image, because nvcc's ptxas replaces it.
    """
    if not (stack := choice.stack):
        return None
    floor = ptxas_version(matrix, choice, stack) if choice.needs("compiler") else stack.cuda
    listed = {version for row in matrix.cuda.devel for version in row.versions if major(version) == major(stack.cuda)}
    return min((version for version in listed if numbers(version) >= numbers(floor)), key=numbers, default=None)


def devel_parts(matrix: Matrix, version: str) -> tuple[CudaPart, ...]:
    """Return the packages that hold nvcc and the headers of a CUDA version."""
    return tuple(
        CudaPart(row.origin, name, f"{row.numbered or version}.*", ("devel",))
        for row in _devel_rows(matrix, version)
        for name in row.packages
    )


def toolchain_for(matrix: Matrix, choice: Choice) -> Toolchain | None:
    """Return nvcc with a C++ compiler that it accepts, or None if no nvcc is available for the choice's CUDA."""
    version = devel_version(matrix, choice)
    if not version or not all(row.nvcc for row in _devel_rows(matrix, version)):
        return None
    parts, debian = devel_parts(matrix, version), matrix.build_tools
    gcc = next((row.gcc for row in _devel_rows(matrix, version) if row.gcc), None)
    if not gcc:
        return Toolchain(version, parts, debian)
    cxx = f"g++-{gcc}"
    # PyTorch hands CC to nvcc, CMake reads CUDAHOSTCXX, and nvcc by itself reads NVCC_PREPEND_FLAGS.
    variables = {"CC": f"gcc-{gcc}", "CXX": cxx, "CUDAHOSTCXX": cxx, "NVCC_PREPEND_FLAGS": f"-ccbin={cxx}"}
    return Toolchain(version, parts, (*debian, cxx), variables)


def architectures_for(matrix: Matrix, choice: Choice, machine: Machine, toolchain: Toolchain | None) -> tuple[str, ...]:
    """Return the GPU architectures to compile extensions for, such as `8.6` or `8.6+PTX`.

    They are the architectures of the framework's own build, limited to those that the machine's GPUs use. An extension
    then runs wherever the framework's code for those GPUs does, and PyTorch accepts every entry.
    """
    if not (stack := choice.stack):
        return ()
    builds = list(choice.builds.values())
    capabilities = [gpu.capability for gpu in machine.gpus if gpu.capability]
    # Of several frameworks, the one that bundles CUDA is PyTorch, which most extensions are written for.
    code = next((build for build in builds if build.brings), builds[0]).code
    targets = map(parse_target, (code or "").split())
    listed = [target.capability + ("+PTX" if target.has_ptx else "") for target in targets]
    entries = listed or capabilities or gpu_support(matrix, builds, stack).native
    known = matrix.cuda.toolkit(toolchain.nvcc if toolchain else stack.cuda).cards
    usable = sorted({entry for entry in entries if entry.removesuffix("+PTX") in known}, key=numbers)
    wanted = {_entry_for(usable, capability) for capability in capabilities}
    return tuple(entry for entry in usable if entry in wanted or not capabilities)


def _entry_for(entries: list[str], capability: str) -> str | None:
    """Return the newest architecture whose machine code runs on this GPU, or else the newest whose PTX does."""
    latest = {runs([entry], capability): entry for entry in entries}
    return latest.get("native") or latest.get("ptx")


def _devel_rows(matrix: Matrix, version: str) -> list[Devel]:
    return [row for row in matrix.cuda.devel if version in row.versions]
