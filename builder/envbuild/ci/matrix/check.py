"""Checks that the compatibility matrix is consistent, and that it agrees with PyPI."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from packaging.requirements import Requirement

from envbuild.ci.matrix.wheels import Index, Upload, WheelContents
from envbuild.errors import ResolutionError
from envbuild.locking.sources import http
from envbuild.matrix import Matrix
from envbuild.matrix.schema import FrameworkBuild, FrameworkEntry, Release
from envbuild.matrix.versions import major, minor, numbers
from envbuild.model.request import Request, Spec
from envbuild.resolver.solver import solve
from envbuild.resolver.stacks import cuda_accepted, cudnn_accepted, stacks_for


def unresolvable(matrix: Matrix) -> Iterator[str]:
    """Yield a message for each release that does not resolve, or whose GPU build has machine code for no GPU."""
    for name, framework in matrix.frameworks.items():
        for release in framework.releases:
            for gpu in devices_of(name, framework, release):
                subject = f"{name} {release.version} ({'GPU' if gpu else 'CPU'})"
                try:
                    support = solve(Request((Spec(name, f"=={release.version}"),), gpu), matrix).environment.gpu
                except ResolutionError as error:
                    yield f"{subject} does not resolve: {error.message}"
                else:
                    if support and not support.native:
                        yield f"{subject} has machine code for no GPU"


def devices_of(name: str, framework: FrameworkEntry, release: Release) -> list[bool]:
    """Return the values of `gpu` with which a release can be requested: False for the CPU, and True for a GPU."""
    has_cpu = not framework.needs_gpu and _usual_package(name, framework, release.version) not in release.without
    has_gpu = bool(framework.backends or framework.builds_of(release.version))
    return [gpu for gpu, has in ((False, has_cpu), (True, has_gpu)) if has]


def _usual_package(name: str, framework: FrameworkEntry, version: str) -> str:
    return next((rule.package for rule in framework.rules_of(version, gpu=False) if rule.package), name)


def own_packages(name: str, framework: FrameworkEntry, version: str) -> list[str]:
    """Return the PyPI packages of a release, if the framework's GPU builds have their own package names.

    An example is `cupy-cuda12x`. Any of these packages may have skipped a release. For other frameworks, the list is
    empty.
    """
    packages = [build.package for build in framework.builds if build.package and version in build.versions]
    if any(build.package for build in framework.builds) and not framework.needs_gpu:
        packages.append(_usual_package(name, framework, version))
    return list(dict.fromkeys(packages))


def uploads_of(name: str, framework: FrameworkEntry, index: Index) -> dict[str, Upload]:
    """Return a framework's releases on PyPI by version, oldest first.

    If several packages have the same version, the earliest upload gives the date.
    """
    named = [build.package for build in framework.builds if build.package]
    named += own_packages(name, framework, framework.releases[-1].version)
    uploads = [pair for package in dict.fromkeys(named or [name]) for pair in index.uploads(package).items()]
    latest_first = sorted(uploads, key=lambda pair: pair[1].date or date.max, reverse=True)
    return dict(sorted(dict(latest_first).items(), key=lambda pair: numbers(pair[0])))


def disagreements(matrix: Matrix, index: Index) -> Iterator[str]:
    """Yield a message for each difference between the matrix and PyPI."""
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


def require_whole_listing(name: str, framework: FrameworkEntry, index: Index) -> None:
    """Raise `NetworkError` if the index lacks most of a framework's releases, as a partial mirror does."""
    if framework.toolkit:
        return
    listed = len({release.version for release in framework.releases} & uploads_of(name, framework, index).keys())
    if listed * 2 < len(framework.releases):
        cause = f"it lists only {listed} of the {len(framework.releases)} known releases, so it is not a full mirror"
        raise http.unreachable("pypi", name, cause)


def projects(name: str, framework: FrameworkEntry, release: Release, builds: list[FrameworkBuild]) -> dict[str, str]:
    """Return the version of every PyPI project that a release needs.

    The last project determines which versions of Python the release supports.
    """
    rules = [rule for rule in framework.rules if release.version in rule.versions]
    names = own_packages(name, framework, release.version) or [*(rule.package for rule in rules if rule.package), name]
    own = dict.fromkeys([package for package in names if package not in release.without], release.version)
    binaries = [*(build.plugin for build in builds), *(rule.runtime for rule in rules)]
    return release.companions | own | dict.fromkeys(filter(None, binaries), release.runtime or release.version)


def release_disagreements(matrix: Matrix, index: Index, name: str, release: Release) -> Iterator[str]:
    """Yield a message for each difference between one release's rows in the matrix and PyPI."""
    framework = matrix.frameworks[name]
    if framework.toolkit:
        yield from _absent_wheels(matrix, index, release.version)
        return
    builds = [build for build in framework.builds_of(release.version) if not build.index]
    yield from (f"PyPI now has {package}" for package in release.without if release.version in index.uploads(package))
    needed = projects(name, framework, release, builds)
    absent = [f"{project} {version}" for project, version in needed.items() if version not in index.uploads(project)]
    if absent:
        yield f"PyPI has no usable file of {', '.join(absent)}"
        return
    uploaded = uploads_of(name, framework, index)[release.version].date
    # Wheels of one release arrive over several days.
    if uploaded and abs((uploaded - release.date).days) > 14:
        yield f"it was uploaded on {uploaded}, not {release.date}"
    deciders = needed.items() if own_packages(name, framework, release.version) else list(needed.items())[-1:]
    for python in dict.fromkeys(index.uploads(project)[version].python for project, version in deciders):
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


def _absent_wheels(matrix: Matrix, index: Index, cuda: str) -> Iterator[str]:
    for row in (row for row in matrix.cuda.libraries if row.cuda == cuda and row.origin == "pypi"):
        for wheel, version in row.packages.items():
            if version not in index.uploads(wheel):
                yield f"PyPI has no usable file of {wheel} {version}"


def gpu_contents(
    index: Index, name: str, *, framework: FrameworkEntry, release: Release, build: FrameworkBuild
) -> WheelContents:
    """Return the metadata of the wheel that declares a build's CUDA requirements."""
    if build.plugin:
        plugin = index.contents(build.plugin, release.runtime or release.version)
        if nvidia_wheels(plugin, build):
            return plugin
    package = next((rule.package for rule in framework.rules_of(release.version, gpu=True) if rule.package), name)
    return index.contents(build.package or package, release.version)


def nvidia_wheels(contents: WheelContents, build: FrameworkBuild) -> list[Requirement]:
    """Return a wheel's requirements on NVIDIA's CUDA wheels.

    Early JAX wheels list those of two CUDA major versions, and only the build's own are returned.
    """
    other_major = re.compile(rf".*-cu(?!{major(build.cuda)}$)\d+")
    wheels = [
        requirement for requirement in contents.requires if requirement.name.startswith(("nvidia-", "cuda-toolkit"))
    ]
    return (
        wheels
        if build.brings
        else [requirement for requirement in wheels if not other_major.fullmatch(requirement.name)]
    )


def floor_of(wheels: list[Requirement], *prefixes: str) -> str | None:
    """Return the lowest version that `wheels` allow for a package whose name starts with one of `prefixes`."""
    bounds = (
        bound for requirement in wheels if requirement.name.startswith(prefixes) for bound in requirement.specifier
    )
    return max((bound.version for bound in bounds if bound.operator in ("==", ">=", "~=")), key=numbers, default=None)


def declared_stack(contents: WheelContents, build: FrameworkBuild) -> tuple[str | None, str | None]:
    """Return the versions of CUDA and cuDNN, as major.minor, that a wheel requires. An unknown version is None."""
    wheels = nvidia_wheels(contents, build)
    cuda = contents.cuda or floor_of(wheels, "nvidia-cuda-runtime", "cuda-toolkit")
    cudnn = contents.cudnn or floor_of(wheels, "nvidia-cudnn")
    return cuda and minor(cuda), cudnn and minor(cudnn)


def build_disagreements(matrix: Matrix, build: FrameworkBuild, contents: WheelContents) -> Iterator[str]:
    """Yield a message for each difference between a build's row in the matrix and its wheel."""
    cuda, cudnn = declared_stack(contents, build)
    if contents.cuda and contents.cuda != build.cuda:
        yield f"the wheel was built with CUDA {contents.cuda}, not {build.cuda}"
    code = tuple((build.code or "").replace("+PTX", "").split())
    if contents.capabilities and contents.capabilities != code:
        yield f"the wheel lists code for {' '.join(contents.capabilities)}, not {' '.join(code)}"
    if build.brings:
        if bool(cudnn) != (build.brings == "wheels"):
            yield f"the wheel declares {'' if cudnn else 'no '}CUDA wheels, which contradicts `brings: {build.brings}`"
        elif cudnn and cudnn != build.cudnn:
            yield f"the wheel pins cuDNN {cudnn}, not {build.cudnn}"
        return
    floors = [("CUDA", cuda, cuda_accepted(matrix, build))]
    floors += [("cuDNN", cudnn, cudnn_accepted(build))] if build.cudnn else []
    for what, floor, accepted in floors:
        if floor and (major(floor) != major(accepted.low) or numbers(accepted.low) < numbers(floor)):
            yield f"the wheel needs {what} {floor} or a later {major(floor)}.x, and the matrix allows {accepted}"
    for requirement in unmet_wheels(matrix, build, contents):
        yield f"the wheel declares {requirement.name}{requirement.specifier}, which the matrix does not supply"


def unmet_wheels(matrix: Matrix, build: FrameworkBuild, contents: WheelContents) -> list[Requirement]:
    """Return the wheel's CUDA requirements that the build's default CUDA libraries do not satisfy."""
    stack = next(iter(stacks_for(matrix, (build,))), None)
    family = matrix.cuda.major_of(build.cuda)
    if not (stack and stack.packages and stack.packages[0].origin == "pypi" and family):
        return []
    libraries, cudnn = stack.packages
    supplied = libraries.packages | ({cudnn.package: cudnn.version} if cudnn else {})
    supplied |= {pin.partition("==")[0]: pin.partition("==")[2] for pin in build.wheels}
    supplied |= dict.fromkeys(family.compiler, f"{max(stack.cuda, build.ptxas or '0', key=numbers)}.9999")
    supplied |= {f"{name}-cu13": version for name, version in supplied.items()}  # NVIDIA later dropped this suffix
    return [
        requirement
        for requirement in nvidia_wheels(contents, build)
        if requirement.name != "cuda-toolkit"  # this package only depends on the others
        if requirement.name not in supplied
        or numbers(supplied[requirement.name]) < numbers(floor_of([requirement], requirement.name) or "0")
    ]
