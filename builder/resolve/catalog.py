"""What the matrix knows, release by release."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from builder.matrix import Matrix
from builder.matrix.versions import minor
from builder.model.environment import Gpu
from builder.model.query import Query
from builder.resolve.candidates import Candidate, candidates
from builder.resolve.choice import Choice
from builder.resolve.fit import Miss, Stage, served
from builder.resolve.search import search


class CatalogRow(NamedTuple):
    release: Candidate
    choice: Choice
    """What a GPU request for this release alone would get, or with no GPU build a request for the CPU."""
    gpu: Gpu | None


def entries(matrix: Matrix, query: Query, *, every_patch: bool = False) -> Iterator[CatalogRow]:
    """Yield, for each spec and newest first, the releases that suit the request's card, driver, Python and CUDA."""
    query = replace(query, gpu=True)
    machine = query.target()
    for spec in query.specs:
        groups: dict[str, list[Candidate]] = {}
        for option in candidates(matrix, spec, gpu=True):
            groups.setdefault(option.version if every_patch else minor(option.version), []).append(option)
        for options in groups.values():
            alone = replace(query, specs=(spec,))
            choice = search(matrix, alone, machine, {spec.framework: options})
            if isinstance(choice, Miss) and choice.stage == Stage.DEVICE and not (query.names_hardware or query.cuda):
                for_cpu = [replace(option, gpu=False) for option in options]
                choice = search(matrix, replace(alone, gpu=False), machine, {spec.framework: for_cpu})
            if isinstance(choice, Choice):
                release = next(release for release in choice.releases if release.name == spec.framework)
                yield CatalogRow(
                    release, choice, choice.stack and served(matrix, [*choice.builds.values()], choice.stack)
                )
