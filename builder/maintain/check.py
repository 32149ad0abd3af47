"""Holding the matrix against itself, and against PyPI."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from packaging.requirements import Requirement

from builder.errors import Refusal
from builder.maintain.wheels import Contents, Index
from builder.matrix import Matrix
from builder.matrix.schema import Build, Framework, Release
from builder.matrix.versions import major, minor, numbers
from builder.model.query import Query, Spec
from builder.resolve.solver import solve
from builder.resolve.stacks import cuda_accepted, cudnn_accepted, stacks_for
from builder.sources import http


def unresolvable(matrix: Matrix) -> Iterator[str]:
    """The releases that give no plan for the CPU, or none for a GPU that some card can use."""
    for name, framework in matrix.frameworks.items():
        for release in framework.releases:
            for gpu in (False, True):
                subject = f"{name} {release.version} ({'GPU' if gpu else 'CPU'})"
                try:
                    served = solve(Query((Spec(name, f"=={release.version}"),), gpu), matrix).environment.gpu
                except Refusal as refusal:
                    yield f"{subject} does not resolve: {refusal.message}"
                else:
                    if served and not served.native:
                        yield f"{subject} has machine code for no card"


def disagreements(matrix: Matrix, index: Index) -> Iterator[str]:
    """Where the matrix and PyPI differ, a sentence each."""
    for name, framework in matrix.frameworks.items():
        require_whole_listing(name, framework, index)
    rows = [(name, release) for name, framework in matrix.frameworks.items() for release in framework.releases]
    pool = ThreadPoolExecutor(6)
    try:
        found = pool.map(lambda row: list(release_disagreements(matrix, index, *row)), rows)
        for (name, release), problems in zip(rows, found, strict=True):
            yield from (f"{name} {release.version}: {problem}" for problem in problems)
    finally:
        pool.shutdown(cancel_futures=True)


def require_whole_listing(name: str, framework: Framework, index: Index) -> None:
    """Refuse an index that lacks most of a framework's releases."""
    listed = sum(release.version in index.uploads(name) for release in framework.releases)
    if listed * 2 < len(framework.releases):
        cause = f"it lists only {listed} of the {len(framework.releases)} known releases, so it is no full mirror"
        raise http.unreachable("pypi", name, cause)


def projects(name: str, framework: Framework, release: Release, builds: list[Build]) -> dict[str, str]:
    """Every project and version that a release needs on PyPI. The last one decides which Pythons it has."""
    rules = [rule for rule in framework.rules if release.version in rule.versions]
    own = dict.fromkeys([*(rule.package for rule in rules if rule.package), name], release.version)
    binaries = [*(build.plugin for build in builds), *(rule.runtime for rule in rules)]
    return release.companions | own | dict.fromkeys(filter(None, binaries), release.runtime or release.version)


def release_disagreements(matrix: Matrix, index: Index, name: str, release: Release) -> Iterator[str]:
    """Where one release's rows and PyPI differ."""
    framework = matrix.frameworks[name]
    builds = [build for build in framework.builds_of(release.version) if not build.index]
    needed = projects(name, framework, release, builds)
    absent = [f"{project} {version}" for project, version in needed.items() if version not in index.uploads(project)]
    if absent:
        yield f"PyPI has no usable file of {', '.join(absent)}"
        return
    uploaded = index.uploads(name)[release.version].date
    # Wheels of one release arrive over several days.
    if uploaded and abs((uploaded - release.date).days) > 14:
        yield f"it was uploaded on {uploaded}, not {release.date}"
    decider, version = list(needed.items())[-1]
    python = index.uploads(decider)[version].python
    if python != release.python:
        yield f"its files are for Python {python}, not {release.python}"
    for companion, version in release.companions.items():
        wanted = index.contents(companion, version).specifier(name)
        if wanted and release.version not in wanted:
            yield f"{companion} {version} needs {name}{wanted}"
    for build in builds:
        yield from build_disagreements(
            matrix, build, gpu_contents(index, name, framework=framework, release=release, build=build)
        )


def gpu_contents(index: Index, name: str, *, framework: Framework, release: Release, build: Build) -> Contents:
    """The contents of the wheel that declares a build's CUDA."""
    if build.plugin:
        plugin = index.contents(build.plugin, release.runtime or release.version)
        if nvidia_wheels(plugin, build):
            return plugin
    package = next((rule.package for rule in framework.rules_of(release.version, gpu=True) if rule.package), name)
    return index.contents(package, release.version)


def nvidia_wheels(contents: Contents, build: Build) -> list[Requirement]:
    """The CUDA wheels that it declares. Early JAX lists those of two majors."""
    other_major = re.compile(rf".*-cu(?!{major(build.cuda)}$)\d+")
    wheels = [need for need in contents.requires if need.name.startswith(("nvidia-", "cuda-toolkit"))]
    return wheels if build.brings else [need for need in wheels if not other_major.fullmatch(need.name)]


def floor_of(wheels: list[Requirement], *prefixes: str) -> str | None:
    """The lowest version that is admitted of the wheel with such a name."""
    bounds = (bound for need in wheels if need.name.startswith(prefixes) for bound in need.specifier)
    return max((bound.version for bound in bounds if bound.operator in ("==", ">=", "~=")), key=numbers, default=None)


def declared_stack(contents: Contents, build: Build) -> tuple[str | None, str | None]:
    """The minor versions of CUDA and cuDNN that a wheel asks for."""
    wheels = nvidia_wheels(contents, build)
    cuda = contents.cuda or floor_of(wheels, "nvidia-cuda-runtime", "cuda-toolkit")
    cudnn = floor_of(wheels, "nvidia-cudnn")
    return cuda and minor(cuda), cudnn and minor(cudnn)


def build_disagreements(matrix: Matrix, build: Build, contents: Contents) -> Iterator[str]:
    """Where a build's row and its wheel differ."""
    cuda, cudnn = declared_stack(contents, build)
    if contents.cuda and contents.cuda != build.cuda:
        yield f"the wheel was built with CUDA {contents.cuda}, not {build.cuda}"
    code = tuple((build.code or "").replace("+PTX", "").split())
    if contents.capabilities and contents.capabilities != code:
        yield f"the wheel lists code for {' '.join(contents.capabilities)}, not {' '.join(code)}"
    if build.brings:
        if bool(cudnn) != (build.brings == "wheels"):
            yield f"the wheel declares {'' if cudnn else 'no '}CUDA wheels, against `brings: {build.brings}`"
        elif cudnn and cudnn != build.cudnn:
            yield f"the wheel pins cuDNN {cudnn}, not {build.cudnn}"
        return
    floors = [("CUDA", cuda, cuda_accepted(matrix, build))]
    floors += [("cuDNN", cudnn, cudnn_accepted(build))] if build.cudnn else []
    for what, floor, accepted in floors:
        if floor and (major(floor) != major(accepted.low) or numbers(accepted.low) < numbers(floor)):
            yield f"the wheel needs {what} {floor} or a later {major(floor)}.x, and the matrix allows {accepted}"
    for need in unmet_wheels(matrix, build, contents):
        yield f"the wheel declares {need.name}{need.specifier}, which the matrix does not supply"


def unmet_wheels(matrix: Matrix, build: Build, contents: Contents) -> list[Requirement]:
    """Declared wheels that the build's usual stack lacks, or has in too old a version."""
    stack = next(iter(stacks_for(matrix, (build,))), None)
    family = matrix.cuda.major_of(build.cuda)
    if not (stack and stack.packages and stack.packages[0].origin == "pypi" and family):
        return []
    libraries, cudnn = stack.packages
    supplied = libraries.packages | ({cudnn.package: cudnn.version} if cudnn else {})
    supplied |= {pin.partition("==")[0]: pin.partition("==")[2] for pin in build.wheels}
    supplied |= dict.fromkeys(family.compiler, f"{max(stack.cuda, build.ptxas or '0', key=numbers)}.9999")
    return [
        need
        for need in nvidia_wheels(contents, build)
        if need.name not in supplied or numbers(supplied[need.name]) < numbers(floor_of([need], need.name) or "0")
    ]
