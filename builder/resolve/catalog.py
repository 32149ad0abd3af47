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
from builder.resolve.fit import served
from builder.resolve.search import search


class CatalogRow(NamedTuple):
    release: Candidate
    choice: Choice
    """What a GPU request for this release alone would get."""
    gpu: Gpu


def entries(matrix: Matrix, query: Query, *, every_patch: bool = False) -> Iterator[CatalogRow]:
    """Yield, for each spec and newest first, the releases that suit the request's card, driver, Python and CUDA."""
    query = replace(query, gpu=True)
    machine = query.target()
    for spec in query.specs:
        groups: dict[str, list[Candidate]] = {}
        for option in candidates(matrix, spec, gpu=True):
            groups.setdefault(option.version if every_patch else minor(option.version), []).append(option)
        for options in groups.values():
            choice = search(matrix, replace(query, specs=(spec,)), machine, {spec.framework: options})
            if isinstance(choice, Choice) and choice.stack:
                release = next(release for release in choice.releases if release.name == spec.framework)
                yield CatalogRow(release, choice, served(matrix, list(choice.builds.values()), choice.stack))
