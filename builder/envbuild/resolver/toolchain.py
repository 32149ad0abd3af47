"""What compiles CUDA code for a choice of releases, and for which cards."""

from envbuild.matrix import Matrix
from envbuild.matrix.code import parse_target, runs
from envbuild.matrix.flaws import sound_ptxas
from envbuild.matrix.schema import Devel
from envbuild.matrix.versions import major, minor, numbers
from envbuild.model.lock_spec import CudaPart, Toolchain
from envbuild.model.machine import Machine
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import served
from envbuild.resolver.stacks import CudaStack


def ptxas_version(matrix: Matrix, choice: Choice, stack: CudaStack) -> str:
    """Return the CUDA version of the ptxas that XLA gets."""
    family = matrix.cuda.major_of(stack.cuda)
    if not family or not family.compiler:
        return minor(next(iter(matrix.cuda.compiler.packages.values())))
    oldest = max([stack.cuda, *(build.ptxas for build in choice.builds.values() if build.ptxas)], key=numbers)
    return sound_ptxas(matrix, oldest, choice.gpus) if choice.runs_xla else oldest


def kit_version(matrix: Matrix, choice: Choice) -> str | None:
    """Return the CUDA version of the rows of `cuda.devel` that serve a choice.

    PyTorch refuses an nvcc of another major, and the kit's ptxas must not be older than the one that it replaces.
    """
    if not (stack := choice.stack):
        return None
    floor = ptxas_version(matrix, choice, stack) if choice.needs("compiler") else stack.cuda
    listed = {version for row in matrix.cuda.devel for version in row.versions if major(version) == major(stack.cuda)}
    return min((version for version in listed if numbers(version) >= numbers(floor)), key=numbers, default=None)


def kit_parts(matrix: Matrix, version: str) -> tuple[CudaPart, ...]:
    return tuple(
        CudaPart(row.origin, name, f"{row.numbered or version}.*", ("devel",))
        for row in _rows(matrix, version)
        for name in row.packages
    )


def toolchain_for(matrix: Matrix, choice: Choice) -> Toolchain | None:
    version = kit_version(matrix, choice)
    if not version or not all(row.nvcc for row in _rows(matrix, version)):
        return None
    parts, debian = kit_parts(matrix, version), matrix.build_tools
    gcc = next((row.gcc for row in _rows(matrix, version) if row.gcc), None)
    if not gcc:
        return Toolchain(version, parts, debian)
    cxx = f"g++-{gcc}"
    # PyTorch hands CC to nvcc, CMake reads CUDAHOSTCXX, and nvcc by itself reads NVCC_PREPEND_FLAGS.
    variables = {"CC": f"gcc-{gcc}", "CXX": cxx, "CUDAHOSTCXX": cxx, "NVCC_PREPEND_FLAGS": f"-ccbin={cxx}"}
    return Toolchain(version, parts, (*debian, cxx), variables)


def architectures_for(matrix: Matrix, choice: Choice, machine: Machine, toolchain: Toolchain | None) -> tuple[str, ...]:
    """Return what to compile for: the entries of the framework's own code that serve the machine's cards.

    An extension is then of use wherever its framework's code is, and PyTorch accepts every entry.
    """
    if not (stack := choice.stack):
        return ()
    builds = list(choice.builds.values())
    cards = [card.capability for card in machine.gpus if card.capability]
    # Of several frameworks, the one that brings its own CUDA is PyTorch, which most extensions are for.
    code = next((build for build in builds if build.brings), builds[0]).code
    targets = map(parse_target, (code or "").split())
    listed = [target.capability + ("+PTX" if target.has_ptx else "") for target in targets]
    entries = listed or cards or served(matrix, builds, stack).native
    known = matrix.cuda.toolkit(toolchain.nvcc if toolchain else stack.cuda).cards
    usable = sorted({entry for entry in entries if entry.removesuffix("+PTX") in known}, key=numbers)
    wanted = {_serving(usable, card) for card in cards}
    return tuple(entry for entry in usable if entry in wanted or not cards)


def _serving(entries: list[str], capability: str) -> str | None:
    """Return the latest entry with machine code for a card, or else the latest whose PTX its driver can compile."""
    latest = {runs([entry], capability): entry for entry in entries}
    return latest.get("native") or latest.get("ptx")


def _rows(matrix: Matrix, version: str) -> list[Devel]:
    return [row for row in matrix.cuda.devel if version in row.versions]
