"""Dividing the images of a list among a pipeline's jobs."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from envbuild.ci.entries import ListedImage, already_published
from envbuild.image.registry.address import RegistryAddress
from envbuild.model.job import PipelineJob
from envbuild.pipeline.publish.layout import open_repository

T = TypeVar("T")

# GitLab's free plan runs 500 jobs in a pipeline, and each group may take two.
MOST_JOBS = {"github": 256, "gitlab": 240}
_PER_JOB = 4


class Pipeline(NamedTuple):
    """The jobs that a CI pipeline must run."""

    jobs: list[PipelineJob]
    published: set[str]
    """The names of the images that the registry has already."""


def plan_pipeline(
    entries: Sequence[ListedImage], registry: RegistryAddress | None, *, service: str, gpu_only: bool
) -> Pipeline:
    """Skip the images that the registry already has, and divide the rest among the CI service's jobs."""
    entries = [entry for entry in entries if entry.environment.gpu or not gpu_only]
    published = already_published(entries, open_repository(registry)) if registry else set()
    remaining = [entry for entry in entries if entry.name not in published]
    return Pipeline(jobs_for(remaining, MOST_JOBS[service]), published)


def jobs_for(entries: Sequence[ListedImage], most: int) -> list[PipelineJob]:
    """Group the entries into at most `most` jobs. If possible, each job has a few images with the same CUDA."""
    groups = [
        group for _, alike in groupby(entries, lambda entry: entry.stack) for group in _cut(list(alike), _PER_JOB)
    ]
    if len(groups) > most:
        groups = _cut(entries, math.ceil(len(entries) / most))
    return [
        PipelineJob(
            name=f"{number}-{group[0].stack}",
            images=tuple(entry.name for entry in group),
            gpu_images=tuple(entry.name for entry in group if entry.environment.gpu),
        )
        for number, group in enumerate(groups, 1)
    ]


def _cut(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
