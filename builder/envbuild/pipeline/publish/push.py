"""Publishing: the image goes up as a candidate, gets its report and SBOM, and only then its tags."""

from dataclasses import dataclass

from envbuild.errors import BadInput, RegistryError
from envbuild.image.build.image_lock import lock_in
from envbuild.image.registry.address import RegistryAddress
from envbuild.image.registry.repository import Attachment, RemoteImage, Repository
from envbuild.image.render.sbom import sbom
from envbuild.model import labels
from envbuild.model.report import Report
from envbuild.pipeline.publish.layout import SBOM, attach_report, candidate_tag, fixed_tag, open_repository
from envbuild.pipeline.publish.upload import upload
from envbuild.runtime.engine import images
from envbuild.services import Services
from envbuild.util.reporter import Reporter


@dataclass(frozen=True)
class Published:
    digest: str
    references: tuple[str, ...]
    """`repository:tag`, for each tag that now names the image."""


def open_for_writing(registry: RegistryAddress | None) -> Repository:
    """Open a repository and try writing to it, since a login that may not push should not cost a build."""
    assert registry
    repository = open_repository(registry)
    repository.check_writable()
    return repository


def publish(image: str, report: Report, repository: Repository, services: Services, *, hold: bool) -> Published:
    """Push the image with this id, which `report` is about. With `hold` it stays a candidate."""
    engine, reporter = services.engine, services.reporter
    if not report.passed:
        raise BadInput("Only an image that has passed its checks is pushed. `envbuild verify` runs them.")
    lock, about = lock_in(engine, image), images.inspect(engine, image)
    if not labels.describe(images.labels_of(about), lock):
        raise BadInput("The image's lock is not the one that its labels name. Make it again with --rebuild.")
    layers = images.require_layers(about)
    address, candidate = repository.address, candidate_tag(labels.tag_of(images.labels_of(about)))

    # One that was pulled from here, as on a GPU runner, only gains a report.
    digests = [reference.partition("@")[2] for reference in about.get("RepoDigests") or () if address.holds(reference)]
    if not (there := next(filter(None, map(repository.image, digests)), None)):
        with services.cache.in_use(), reporter.step(f"Push to {address}"):
            there = upload(about, repository, services)
    if not there or list(there.layers) != layers:
        raise RegistryError(f"{address} does not have the image that was just pushed to it. Push again.")

    candidate = repository.move_tag(there, candidate)
    others = [] if repository.attachments(there, SBOM) else [Attachment(SBOM, sbom(lock).encode(), {})]
    attach_report(repository, there, report, *others)
    tags = [candidate] if hold else promote(repository, there, reporter)
    return Published(there.top.digest, tuple(f"{address}:{tag}" for tag in tags))


def promote(repository: Repository, image: RemoteImage, reporter: Reporter) -> list[str]:
    """Move the request's tag, and write the lock's unless it exists. Return the tags that now name the image."""
    if image.labels.get(labels.CARRIES):
        return _promote_payload(repository, image, reporter)
    name = image.labels[labels.NAME]
    fixed = fixed_tag(name, image.labels[labels.LOCK], image.labels.get(labels.CODE))
    moving = repository.move_tag(image, name)
    if moving != name:
        reporter.note(
            f"{repository.address} has immutable tags, so this image is {moving}. envbuild pulls it for this request, "
            f"but `docker pull` of {name} gets the first image."
        )
    if repository.tag_once(image, fixed):
        return [moving, fixed]
    earlier = repository.image(fixed)
    how = "the same layers" if earlier and earlier.layers == image.layers else "other layers"
    reporter.note(f"{fixed} never changes, so it still names an earlier build of this lock, with {how}.")
    return [moving]


def _promote_payload(repository: Repository, image: RemoteImage, reporter: Reporter) -> list[str]:
    """Write the one tag of an image that carries a project. Jobs may depend on what it names, so it never moves."""
    tag = labels.tag_of(image.labels)
    if repository.tag_once(image, tag):
        return [tag]
    reporter.note(f"{tag} never changes, so it still names an earlier build of this lock and code.")
    return [repository.latest(candidate_tag(tag))]
