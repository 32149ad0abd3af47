"""Checks of a matrix that the schema cannot express, mainly that its references exist. The resolver relies on them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from envbuild.matrix.packages import ADDRESS_WORDS
from envbuild.matrix.rows import Fact
from envbuild.matrix.schema import FrameworkEntry, Matrix
from envbuild.matrix.versions import minor, numbers

ADDRESSES = ("debian-snapshot", "pytorch", "nvidia-cuda", "nvidia-ml")


def inconsistencies(matrix: Matrix) -> Iterator[str]:
    """Yield a description of each inconsistency in a matrix."""
    for name in ADDRESSES:
        if not matrix.addresses.get(name, "").startswith(("https://", "http://")):
            yield f"addresses has no URL for {name}"
    cited = {key for fact in facts(matrix) for key in fact.source.split() or [""]}
    for source in sorted(cited - set(matrix.sources)):
        yield f"the source {source!r} is not listed under sources"
    pythons = matrix.python.versions
    if not all(
        end and len(numbers(end)) == 2 and (3, 6) <= numbers(end) < (3, 99) for end in (pythons.low, pythons.high)
    ):
        yield "python.versions must be a range such as 3.6-3.15"
    if not matrix.frameworks:
        yield "it has no frameworks"
    yield from _cuda(matrix)
    yield from _hardware(matrix)
    yield from _packages(matrix)
    for name, framework in matrix.frameworks.items():
        yield from (f"{name}: {problem}" for problem in _framework(matrix, framework))


def facts(matrix: Matrix) -> Iterator[Fact]:
    """Yield every row of the matrix that must cite a source."""
    cuda, hardware = matrix.cuda, matrix.hardware
    yield from (matrix.python, cuda.compiler, cuda.headers, hardware.cards, hardware.instances)
    yield from (*cuda.majors, *cuda.toolkits, *cuda.libraries, *cuda.devel, *cuda.faults, *cuda.flaws)
    yield from (*matrix.cudnn.support, *matrix.cudnn.libraries, *matrix.source_releases, *hardware.architectures)
    packages = matrix.packages
    yield from (*packages.rules, *packages.sources, *packages.breaks, *packages.companions, *packages.modules)
    yield from packages.families
    for framework in matrix.frameworks.values():
        yield from (*framework.builds, *framework.rules)
        yield from (fault for build in framework.builds for fault in build.faults)


def _cuda(matrix: Matrix) -> Iterator[str]:
    builds = [build for framework in matrix.frameworks.values() for build in framework.builds]
    used = {row.cuda for row in matrix.cuda.libraries} | {build.cuda for build in builds}
    used |= {build.ptxas for build in builds if build.ptxas} | set(map(minor, matrix.cuda.compiler.packages.values()))
    used |= {version for row in matrix.cuda.devel for version in row.versions}
    for version in sorted(used - {toolkit.version for toolkit in matrix.cuda.toolkits}):
        yield f"CUDA {version} is not listed under cuda.toolkits"
    for version in sorted(
        {minor(row.version) for row in matrix.cudnn.libraries} | {build.cudnn for build in builds if build.cudnn}
    ):
        if not any(version in row.versions for row in matrix.cudnn.support):
            yield f"cuDNN {version} is in no range of cudnn.support"
    if any(bool(flaw.cuda) == bool(flaw.ptxas) for flaw in matrix.cuda.flaws):
        yield "each of cuda.flaws must have either cuda or ptxas"


def _hardware(matrix: Matrix) -> Iterator[str]:
    cards = matrix.hardware.cards
    if not matrix.hardware.capabilities:
        yield "hardware.architectures has no capabilities"
    for capability in sorted(set(cards.ids) - set(matrix.hardware.capabilities)):
        yield f"capability {capability} belongs to no architecture"
    sold = Counter(name for names in cards.ids.values() for name in names)
    for name in sorted({name for name, count in sold.items() if count > 1} | set(cards.common)):
        if name not in cards.ids.get(cards.common.get(name, ""), {}):
            yield f"cards.common must give one of the capabilities of {name}"
    for name in sorted({*matrix.hardware.instances.cards.values(), *cards.arm} - set(sold)):
        yield f"the GPU {name} is not listed under cards.ids"


def _packages(matrix: Matrix) -> Iterator[str]:
    named = {row.framework for row in matrix.packages.companions}
    for rule in matrix.packages.rules:
        named |= {*rule.needs, *rule.beside}
        if not (rule.needs or rule.cuda or rule.cudnn or rule.requires or rule.debian):
            yield f"a rule for {', '.join(rule.names)} asks for nothing"
    members = Counter(name for family in matrix.packages.families for tier in family.tiers for name in tier)
    for name in sorted(name for name, count in members.items() if count > 1):
        yield f"{name} is listed more than once under packages.families"
    words = {*ADDRESS_WORDS, *(word for source in matrix.packages.sources for word in source.words)}
    for source in matrix.packages.sources:
        named |= {*source.beside}
        used = set(re.findall(r"\{(\w+)}", " ".join([*source.pages, *source.wheels])))
        for word in sorted(used - words - {*source.beside}):
            yield f"a URL for {', '.join(source.names)} has {{{word}}}, which stands for nothing"
    for name in sorted(named - set(matrix.frameworks)):
        yield f"packages names {name}, which is not a framework"


def _framework(matrix: Matrix, framework: FrameworkEntry) -> Iterator[str]:
    for earlier, later in pairwise(framework.releases):
        if numbers(earlier.version) >= numbers(later.version):
            yield f"release {later.version} must come before {earlier.version}, and only once"
    for build in framework.builds:
        supplied = any(row.cuda == build.cuda for row in matrix.cuda.libraries) and (
            not build.cudnn
            or any(build.cuda in row.cuda and minor(row.version) == build.cudnn for row in matrix.cudnn.libraries)
        )
        if build.runs_nvcc and not any(build.cuda in row.versions and row.nvcc for row in matrix.cuda.devel):
            yield f"cuda.devel has no nvcc {build.cuda} for {build.versions}"
        if not build.brings and not supplied:
            yield f"no libraries supply CUDA {build.cuda} with cuDNN {build.cudnn} for {build.versions}"
    if bool(framework.builds) == bool(framework.backends):
        yield "it must have either builds or backends"
    for other in framework.backends:
        if other not in matrix.frameworks or matrix.frameworks[other].backends:
            yield f"{other} is not a framework that can be a back end"
    for rule in framework.rules:
        for other in set(rule.runs_on) - set(framework.backends):
            yield f"{other} is not one of its backends"
        for package, bound in rule.bounds.items():
            try:
                SpecifierSet(bound)
            except InvalidSpecifier:
                yield f"{bound!r} is not a valid bound for {package}"
    covered = [build.versions for build in framework.builds if not build.index]
    covered += [rule.versions for rule in framework.rules if rule.runs_on]
    for release in framework.releases:
        has_own_packages = any(build.package for build in framework.builds)  # PyPI may have only a CPU build
        if not has_own_packages and not any(release.version in span for span in covered):
            yield f"release {release.version} has no {'runs_on rule' if framework.backends else 'build on PyPI'}"
