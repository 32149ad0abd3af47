"""Creation of a lock spec, which lists the packages to lock, from the releases that the search chose."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from envbuild.matrix import Matrix
from envbuild.matrix.loading import custom_rules_digest
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Environment, Framework
from envbuild.model.lock_spec import SHELL_TOOLS, Content, CudaPart, Installers, LockSpec, SourceRelease
from envbuild.model.machine import Machine
from envbuild.model.request import Request, Spec
from envbuild.resolver.candidates import Candidate, candidates
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import gpu_support
from envbuild.resolver.naming import environment_name
from envbuild.resolver.stacks import CudaStack
from envbuild.resolver.toolchain import architectures_for, devel_parts, devel_version, ptxas_version, toolchain_for
from envbuild.resolver.user_packages import added_cudnn, parse_requirement, supplied, without


class Bound(NamedTuple):
    """A limit that a framework release puts on the versions of another package."""

    package: str
    versions: str
    reason: str | None


def lock_spec_for(matrix: Matrix, request: Request, choice: Choice, machine: Machine) -> LockSpec:
    rules = [rule for release in choice.releases for rule in release.rules]
    as_of = request.as_of or max(release.as_of for release in choice.releases)
    pins = [pin for release in choice.releases for pin in _pins(release, choice)]
    user_packages = without(request.user_packages, supplied(request.user_packages, choice.releases))
    user_cudnn = added_cudnn(request.user_packages, choice.stack)
    parts = list(_cuda_parts(matrix, choice, choice.stack)) if choice.stack else []
    environment = _environment(matrix, request, choice)
    toolchain = toolchain_for(matrix, choice)
    if request.options.tools:
        user_packages = replace(user_packages, apt=tuple(dict.fromkeys((*user_packages.apt, *SHELL_TOOLS))))
    if request.options.devel or choice.runs_nvcc:
        tools = toolchain.debian if toolchain else matrix.build_tools
        user_packages = replace(user_packages, apt=tuple(dict.fromkeys((*user_packages.apt, *tools))))
        if version := devel_version(matrix, choice):
            parts += devel_parts(matrix, version)
        if toolchain:
            environment = replace(environment, variables=toolchain.variables | environment.variables)
    companions = {name: version for release in choice.releases for name, version in release.companions.items()}
    wheels = list(_cuda_wheels(matrix, choice, choice.stack)) if choice.stack else []
    # --as-of applies to the frameworks' dependencies, but not to the frameworks themselves.
    # A build with its own package name, such as cupy-cuda12x, can be uploaded months after its release.
    late = {build.package for build in choice.builds.values()}
    exempt = wheels + [pin for pin in pins if request.as_of or pin.partition("==")[0] in late]
    installers = matrix.installers
    return LockSpec(
        environment=environment,
        requirements=(
            *pins,
            *(f"{name}=={version}" for name, version in companions.items()),
            *sorted({requirement for rule in rules for requirement in rule.requires}),
            *wheels,
            *user_cudnn,
        ),
        as_of=as_of,
        installers=Installers(installers.micromamba, installers.uv, installers.build_requirements),
        constraints=tuple(sorted({bound.package + bound.versions for bound in bounds(request, choice)})),
        undated=(
            *companions,
            *(pin.partition("==")[0] for pin in exempt if "==" in pin),
            *(name for rule in rules for name in rule.undated),
        ),
        source_releases=tuple(_source_releases(matrix, choice, as_of)),
        pytorch_build=choice.pytorch_build,
        cuda_parts=tuple(parts),
        conda=tuple(spec for rule in rules for spec in rule.conda),
        debian=tuple(sorted({package for rule in rules for package in rule.debian})),
        user_packages=user_packages,
        base=request.options.base,
        required=request.options.packages,
        is_dated_by_user=request.as_of is not None,
        toolchain=toolchain,
        architectures=architectures_for(matrix, choice, machine, toolchain),
        package_rules=custom_rules_digest(matrix) if user_packages.packages or user_packages.local_packages else None,
    )


def bounds(request: Request, choice: Choice) -> Iterator[Bound]:
    """Yield the releases' version limits on other packages. A soft limit is dropped if the user pins that package."""
    pinned = {
        requirement.name
        for requirement in map(parse_requirement, request.user_packages.packages + request.user_packages.constraints)
        if requirement.versions
    }
    for rule in (rule for release in choice.releases for rule in release.rules):
        for package, bound in rule.bounds.items():
            if not (rule.soft and package in pinned):
                yield Bound(package, bound, rule.why)


def _environment(matrix: Matrix, request: Request, choice: Choice) -> Environment:
    frameworks = []
    variables: dict[str, str] = {}
    for release in choice.releases:
        backend = choice.backend if release.runs_on else None
        frameworks.append(Framework(release.name, release.version, backend))
        variables |= {name: value for rule in release.rules for name, value in rule.variables.items()}
        if release.framework.toolkit:
            variables["CUDA_VERSION"] = release.version  # as in NVIDIA's own images
        if backend and release.framework.backend_variable:
            variables[release.framework.backend_variable] = backend
    gpu = gpu_support(matrix, list(choice.builds.values()), choice.stack) if choice.stack else None
    name = environment_name(matrix, request, frameworks, python=choice.python, cuda=gpu.cuda if gpu else None)
    return Environment(name, tuple(frameworks), choice.python, gpu, variables, request.platform)


def _pins(release: Candidate, choice: Choice) -> Iterator[str]:
    if release.framework.toolkit:
        return
    rules, build = release.rules, choice.builds.get(release.name)
    package = (build and build.package) or release.package
    tag = f"+{choice.pytorch_build}" if choice.pytorch_build and any(rule.tagged for rule in rules) else ""
    yield f"{package}=={release.version}{tag}"
    for binary in filter(None, [*(rule.runtime for rule in rules), build and build.plugin]):
        yield f"{binary}=={release.release.runtime or release.version}"


def _cuda_wheels(matrix: Matrix, choice: Choice, stack: CudaStack) -> Iterator[str]:
    """Yield pins for NVIDIA's wheels, so that the planned versions of CUDA and cuDNN are the ones installed."""
    bundling = [build for build in choice.builds.values() if build.brings]
    needing = [build for build in choice.builds.values() if not build.brings]
    if stack.packages and stack.packages[0].origin == "pypi":
        libraries, cudnn = stack.packages
        yield from (f"{name}=={version}" for name, version in libraries.packages.items())
        if cudnn:
            yield f"{cudnn.package}=={cudnn.version}"
    for build in bundling:
        yield from build.wheels + (build.lacks if needing else ())
    newest = {
        wheel.partition("==")[0]: wheel
        for wheel in sorted((wheel for build in needing for wheel in build.wheels), key=numbers)
    }
    # A build that bundles CUDA also pins NCCL and similar wheels, and a second pin could conflict with that.
    yield from sorted(newest if bundling else newest.values())
    if _needs_ptxas(choice, stack) and (family := matrix.cuda.major_of(stack.cuda)):
        yield from (f"{name}=={ptxas_version(matrix, choice, stack)}.*" for name in family.compiler)


def _needs_ptxas(choice: Choice, stack: CudaStack) -> bool:
    """Return whether the image needs ptxas: a framework runs it, or Triton's own copy is too new for this CUDA.

    The oldest driver that runs the CUDA stack cannot load code from a ptxas of a newer major version.
    """
    bundled = [rule.triton_ptxas for release in choice.releases for rule in release.rules if rule.triton_ptxas]
    return choice.needs("compiler") or any(numbers(stack.cuda) < numbers(version) for version in bundled)


def _cuda_parts(matrix: Matrix, choice: Choice, stack: CudaStack) -> Iterator[CudaPart]:
    """Yield the packages that are unpacked into /usr/local/cuda instead of being installed."""
    headers: tuple[Content, ...] = ("headers",) if choice.needs("headers") else ()
    if stack.packages and stack.packages[0].origin != "pypi":
        libraries, cudnn = stack.packages
        yield from (CudaPart(libraries.origin, name, version) for name, version in libraries.packages.items())
        if cudnn:
            # Only wheels lack the unversioned libNAME.so links.
            links: tuple[Content, ...] = ("links",) if choice.needs("links") and cudnn.origin == "pypi" else ()
            yield CudaPart(cudnn.origin, cudnn.package, cudnn.version, ("libraries", *headers, *links))
    family = matrix.cuda.major_of(stack.cuda)
    takes: dict[tuple[str, str], tuple[Content, ...]] = {}
    if _needs_ptxas(choice, stack) and not (family and family.compiler):
        takes = dict.fromkeys(matrix.cuda.compiler.packages.items(), ("compiler",))
    if headers:
        for wheel in matrix.cuda.headers.packages.items():
            takes[wheel] = takes.get(wheel, ()) + headers
    yield from (CudaPart("pypi", name, version, take) for (name, version), take in takes.items())


def _source_releases(matrix: Matrix, choice: Choice, as_of: date) -> Iterator[SourceRelease]:
    """Yield the releases that have no wheel, with their requirements, so that locking need not run their setup.py."""
    chosen = {release.name: release for release in choice.releases}
    # Early Keras declares Theano even when it runs on TensorFlow.
    rules = [rule for release in choice.releases for rule in release.rules]
    declared = {name for rule in rules for name in (*rule.requires, *(rule.built_from_source or ()))}
    for name in sorted(declared & matrix.frameworks.keys() - chosen.keys()):
        releases = candidates(matrix, Spec(name), gpu=False)
        chosen[name] = next((release for release in releases if release.released <= as_of), releases[-1])
    for name, release in chosen.items():
        for rule in release.rules:
            if rule.built_from_source is not None:
                yield SourceRelease(name, release.version, rule.built_from_source)
    for package in matrix.source_releases:
        for version, uploaded in package.dates.items():
            if uploaded <= as_of:
                yield SourceRelease(package.name, version, package.requires)
