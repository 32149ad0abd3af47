"""Choosing a published image by its labels, pulling it, and checking that its lock matches those labels."""

from collections.abc import Iterator

from envbuild.errors import InvalidLock, RegistryError
from envbuild.image.build.disk import check_room
from envbuild.image.build.image_lock import lock_in
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model import labels, lockfile
from envbuild.pipeline.publish.completion import complete
from envbuild.pipeline.publish.layout import candidate_tag, fixed_tag
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked
from envbuild.runtime.engine import images, transfer
from envbuild.runtime.engine.client import room_for
from envbuild.services import Services


def pull(repository: Repository, query: ImageQuery) -> str | None:
    """Pull an image that matches the query and return its ID, or return None if the repository has no such image."""
    services = query.services
    for tag, candidate in tags_to_try(repository, query):
        if not (image := repository.image(tag, query.resolution.environment.platform)):
            continue
        if mismatch := candidate.mismatch(image.labels):
            if not isinstance(query.resolution, Locked):
                services.reporter.note(f"{repository.address}:{tag} cannot be used: {mismatch}.")
            continue
        if candidate is not query:
            services.reporter.note(f"{repository.address} has {tag}, which also satisfies the request.")
            for warning in candidate.resolution.warnings:
                services.reporter.warn(warning)

        image_id = _download(repository, tag, image, services)
        if problem := _label_mismatch(image_id, image, candidate):
            images.untag(services.engine, f"{repository.address}@{image.top.digest}")
            raise RegistryError(
                f"{repository.address}:{tag} is not what its labels say: {problem}. The image was deleted. "
                "Tell its publisher."
            )
        return image_id
    return None


def tags_to_try(repository: Repository, query: ImageQuery) -> Iterator[tuple[str, ImageQuery]]:
    """Yield the tags under which a matching image may be published, best first, each with the query to judge it by."""
    resolution, name = query.resolution, query.resolution.environment.name
    if not isinstance(resolution, Locked):
        yield repository.latest(name), query
        if query.accepts_substitutes:
            for candidate in query.candidates(set(repository.tags()) - {name}):
                yield repository.latest(candidate.resolution.environment.name), candidate
    elif application := query.archives.application:
        tag = labels.application_tag(name, lockfile.digest(resolution.lock), application.digest)
        yield tag, query
        yield repository.latest(candidate_tag(tag)), query
    else:
        yield fixed_tag(name, lockfile.digest(resolution.lock), query.archives.label), query
        yield repository.latest(candidate_tag(name)), query


def _download(repository: Repository, tag: str, image: RemoteImage, services: Services) -> str:
    engine, reporter = services.engine, services.reporter
    if not images.labelled(engine, f"{labels.LOCK}={image.labels[labels.LOCK]}"):
        check_room(room_for(engine, image.size))
    with reporter.step(f"Pull {repository.address}:{tag}"), reporter.transfer(tag, image.size) as advance:
        downloaded = transfer.pull(
            engine,
            str(repository.address),
            digest=image.top.digest,
            credentials=repository.credentials(),
            advance=advance,
        )
        complete(repository, image, downloaded, services)
    return str(images.inspect(engine, f"{repository.address}@{image.top.digest}")["Id"])


def _label_mismatch(image_id: str, image: RemoteImage, query: ImageQuery) -> str | None:
    """Return how the lock inside a pulled image differs from the query or from the image's labels, if it does."""
    try:
        lock = lock_in(query.services.engine, image_id)
    except InvalidLock as error:
        return error.cause
    code = {key: image.labels.get(key, "") for key in (labels.CODE, labels.CARRIES)}  # a lock does not record these
    if mismatch := query.mismatch(labels.labels_for(lock) | code):
        return mismatch
    return None if labels.match_lock(image.labels, lock) else "its lock does not match its labels"
