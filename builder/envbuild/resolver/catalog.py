"""What the matrix knows, release by release."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from envbuild.matrix import Matrix
from envbuild.matrix.versions import minor
from envbuild.model.environment import GpuSupport
from envbuild.model.request import Request
from envbuild.resolver.candidates import Candidate, candidates
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import Incompatibility, Stage, served
from envbuild.resolver.search import search


class CatalogRow(NamedTuple):
    release: Candidate
    choice: Choice
    """What a GPU request for this release alone would get, or with no GPU build a request for the CPU."""
    gpu: GpuSupport | None


def entries(matrix: Matrix, request: Request, *, every_patch: bool = False) -> Iterator[CatalogRow]:
    """Yield, for each spec and newest first, the releases that suit the request's card, driver, Python and CUDA."""
    request = replace(request, gpu=True)
    machine = request.target()
    for spec in request.specs:
        groups: dict[str, list[Candidate]] = {}
        for option in candidates(matrix, spec, gpu=True):
            groups.setdefault(option.version if every_patch else minor(option.version), []).append(option)
        for options in groups.values():
            alone = replace(request, specs=(spec,))
            choice = search(matrix, alone, machine, {spec.framework: options})
            if (
                isinstance(choice, Incompatibility)
                and choice.stage == Stage.DEVICE
                and not (request.names_hardware or request.cuda)
            ):
                for_cpu = [replace(option, gpu=False) for option in options]
                choice = search(matrix, replace(alone, gpu=False), machine, {spec.framework: for_cpu})
            if isinstance(choice, Choice):
                release = next(release for release in choice.releases if release.name == spec.framework)
                yield CatalogRow(
                    release, choice, choice.stack and served(matrix, [*choice.builds.values()], choice.stack)
                )
