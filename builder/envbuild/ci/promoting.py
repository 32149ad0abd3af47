"""`envbuild ci promote`, which gives their final tags to the candidate images that passed their checks."""

from collections.abc import Iterator, Sequence

from envbuild.ci.entries import ListedImage, already_published
from envbuild.ci.outcomes import ImageOutcome, for_each
from envbuild.errors import VERIFICATION_FAILED
from envbuild.image.registry.repository import Repository
from envbuild.model import lockfile
from envbuild.pipeline.publish import layout
from envbuild.pipeline.publish.push import promote
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked
from envbuild.util.reporter import Reporter


def promote_all(
    entries: Sequence[ListedImage], repository: Repository, reporter: Reporter, *, require_gpu: bool, force: bool
) -> Iterator[ImageOutcome]:
    """Promote each candidate whose reports in the registry pass. `force` also moves a tag back to an older lock."""
    published = already_published(entries, repository)

    def promote_one(entry: ListedImage) -> ImageOutcome:
        resolution = entry.resolve()
        tag = repository.latest(layout.candidate_tag(entry.name))
        if entry.name in published:
            if not (force and isinstance(resolution, Locked)):
                return ImageOutcome(entry.name, "skipped", "the registry has it")
            tag = layout.fixed_tag(entry.name, lockfile.digest(resolution.lock))
        image = repository.image(tag)
        if not image or not ImageQuery(resolution).matches_exactly(image.labels):
            return ImageOutcome(entry.name, "failed", "no image was pushed for it", exit_status=VERIFICATION_FAILED)

        level = layout.level_of(repository, image)
        if level == "unverified" or (require_gpu and entry.environment.gpu and level != "gpu"):
            lacks = "it has no report" if level == "unverified" else "it has not trained on a GPU"
            return ImageOutcome(entry.name, "failed", lacks, level=level, exit_status=VERIFICATION_FAILED)
        tags = promote(repository, image, reporter)
        return ImageOutcome(entry.name, "promoted", f"{repository.address}:{tags[-1]}", level=level)

    return for_each(entries, promote_one, reporter)
