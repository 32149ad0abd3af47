"""`envbuild ci promote`: giving their tags to the candidates that have passed."""

from collections.abc import Iterator, Sequence

from builder.batch.entries import ListedImage, already_published
from builder.batch.outcomes import Outcome, for_each
from builder.errors import VERIFICATION_FAILED
from builder.events import Reporter
from builder.model import lockfile
from builder.publish import layout
from builder.publish.push import promote
from builder.registry.repository import Repository


def promote_all(
    entries: Sequence[ListedImage], repository: Repository, reporter: Reporter, *, require_gpu: bool, force: bool
) -> Iterator[Outcome]:
    """Promote each candidate by its reports in the registry, with no engine. `force` also moves tags back."""
    published = already_published(entries, repository)

    def promote_one(entry: ListedImage) -> Outcome:
        goal = entry.goal()
        tag = repository.latest(layout.candidate_tag(entry.name))
        if entry.name in published:
            if not (force and goal.lock):
                return Outcome(entry.name, "skipped", "the registry has it")
            tag = layout.fixed_tag(entry.name, lockfile.digest(goal.lock))
        image = repository.image(tag)
        if not image or not goal.is_labelled(image.labels):
            return Outcome(entry.name, "failed", "no image was pushed for it", exit_status=VERIFICATION_FAILED)

        level = layout.level_of(repository, image)
        if level == "unverified" or (require_gpu and entry.environment.gpu and level != "gpu"):
            lacks = "it has no report" if level == "unverified" else "it has not trained on a GPU"
            return Outcome(entry.name, "failed", lacks, level=level, exit_status=VERIFICATION_FAILED)
        tags = promote(repository, image, reporter)
        return Outcome(entry.name, "promoted", f"{repository.address}:{tags[-1]}", level=level)

    return for_each(entries, promote_one, reporter)
