"""The rows of `envbuild list`: each framework release in the matrix, with the CUDA and Python that it would get."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from envbuild.matrix import Matrix
from envbuild.matrix.versions import minor
from envbuild.model.environment import GpuSupport
from envbuild.model.request import Request
from envbuild.resolver.candidates import Candidate, candidates
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import gpu_support
from envbuild.resolver.incompatibility import Incompatibility, Stage
from envbuild.resolver.search import search


class CatalogRow(NamedTuple):
    release: Candidate
    choice: Choice
    """The result of requesting only this release for a GPU, or for the CPU if the release has no GPU build."""
    gpu: GpuSupport | None


def catalog_rows(matrix: Matrix, request: Request, *, every_patch: bool = False) -> Iterator[CatalogRow]:
    """Yield a row for each release that matches a spec and the request's GPU, driver, Python and CUDA, newest first."""
    request = replace(request, gpu=True)
    machine = request.target()
    for spec in request.specs:
        groups: dict[str, list[Candidate]] = {}
        for release in candidates(matrix, spec, gpu=True):
            groups.setdefault(release.version if every_patch else minor(release.version), []).append(release)
        for releases in groups.values():
            alone = replace(request, specs=(spec,))
            choice = search(matrix, alone, machine, {spec.framework: releases})
            if (
                isinstance(choice, Incompatibility)
                and choice.stage == Stage.DEVICE
                and not (request.names_hardware or request.cuda)
            ):
                for_cpu = [replace(release, gpu=False) for release in releases]
                choice = search(matrix, replace(alone, gpu=False), machine, {spec.framework: for_cpu})
            if isinstance(choice, Choice):
                release = next(release for release in choice.releases if release.name == spec.framework)
                yield CatalogRow(
                    release, choice, choice.stack and gpu_support(matrix, [*choice.builds.values()], choice.stack)
                )
