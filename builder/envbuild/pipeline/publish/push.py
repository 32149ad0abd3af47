"""Publishing an image: uploading it under a candidate tag, attaching its report and SBOM, and then tagging it."""

from dataclasses import dataclass

from envbuild.errors import BadInput, RegistryError
from envbuild.image.build.image_lock import lock_in
from envbuild.image.registry import attachments
from envbuild.image.registry.address import RegistryAddress
from envbuild.image.registry.attachments import Attachment
from envbuild.image.registry.repository import RemoteImage, Repository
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
    """An image that has been pushed."""

    digest: str
    references: tuple[str, ...]
    """A `repository:tag` for each tag that now names the image."""


def open_for_writing(registry: RegistryAddress | None) -> Repository:
    """Open a repository and test that it is writable, so that bad credentials are found before a long build."""
    assert registry
    repository = open_repository(registry)
    repository.check_writable()
    return repository


def publish(image: str, report: Report, repository: Repository, services: Services, *, hold: bool) -> Published:
    """Push the image with this ID and attach `report`. If `hold` is true, it gets only its candidate tag."""
    engine, reporter = services.engine, services.reporter
    if not report.passed:
        raise BadInput("An image must pass its checks before it is pushed. Run them with `envbuild verify`.")
    lock, inspected = lock_in(engine, image), images.inspect(engine, image)
    if not labels.match_lock(images.labels_of(inspected), lock):
        raise BadInput("The lock inside the image does not match its labels. Make it again with --rebuild.")
    layers = images.require_layers(inspected)
    address, candidate = repository.address, candidate_tag(labels.tag_of(images.labels_of(inspected)))

    # An image that was pulled from this repository, as on a GPU runner, only needs the new report.
    digests = [
        reference.partition("@")[2] for reference in inspected.get("RepoDigests") or () if address.holds(reference)
    ]
    if not (remote := next(filter(None, map(repository.image, digests)), None)):
        with services.cache.in_use(), reporter.step(f"Push to {address}"):
            remote = upload(inspected, repository, services)
    if not remote or list(remote.layers) != layers:
        raise RegistryError(f"{address} does not have the image that was just pushed to it. Push again.")

    candidate = repository.move_tag(remote, candidate)
    others = [] if attachments.find(repository, remote, SBOM) else [Attachment(SBOM, sbom(lock).encode(), {})]
    attach_report(repository, remote, report, *others)
    tags = [candidate] if hold else promote(repository, remote, reporter)
    return Published(remote.top.digest, tuple(f"{address}:{tag}" for tag in tags))


def promote(repository: Repository, image: RemoteImage, reporter: Reporter) -> list[str]:
    """Move the environment's tag to the image, and write the lock's tag if it is new. Return the image's tags."""
    if image.labels.get(labels.CARRIES):
        return _promote_application(repository, image, reporter)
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
    how = "the same layers" if earlier and earlier.layers == image.layers else "different layers"
    reporter.note(f"The tag {fixed} is never moved, so it still names an earlier build of this lock, with {how}.")
    return [moving]


def _promote_application(repository: Repository, image: RemoteImage, reporter: Reporter) -> list[str]:
    """Write the only tag of an image that includes a project. The tag never moves, since jobs may depend on it."""
    tag = labels.tag_of(image.labels)
    if repository.tag_once(image, tag):
        return [tag]
    reporter.note(f"The tag {tag} is never moved, so it still names an earlier build of this lock and code.")
    return [repository.latest(candidate_tag(tag))]
