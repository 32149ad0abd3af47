"""Choosing an image by its labels, pulling it, and holding its lock against the request."""

from collections.abc import Iterator

from envbuild.errors import InvalidLock, RegistryError
from envbuild.image.build.disk import check_room
from envbuild.image.build.image_lock import lock_in
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model import labels, lockfile
from envbuild.pipeline.publish.completion import complete
from envbuild.pipeline.publish.layout import candidate_tag, fixed_tag
from envbuild.pipeline.publish.matching import Matcher
from envbuild.runtime.engine import images, transfer
from envbuild.runtime.engine.client import room_for
from envbuild.services import Services


def pull(repository: Repository, matcher: Matcher, services: Services) -> str | None:
    """Pull an image that will do, and return its id. None means that the registry answered, and has no such image."""
    reporter = services.reporter
    for tag, choice in tags_to_try(repository, matcher):
        if not (image := repository.image(tag)):
            continue
        if objection := choice.objection(image.labels):
            if not matcher.goal.lock:
                reporter.note(f"{repository.address}:{tag} will not do: {objection}.")
            continue
        if choice is not matcher:
            reporter.note(f"{repository.address} has {tag}, which also answers the request.")
            for warning in choice.goal.all_warnings:
                reporter.warn(warning)

        pulled = _download(repository, tag, image, services)
        if problem := _label_mismatch(pulled, image, choice, services):
            images.untag(services.engine, f"{repository.address}@{image.top.digest}")
            raise RegistryError(
                f"{repository.address}:{tag} is not what its labels say: {problem}. It was not kept. "
                "Tell its publisher."
            )
        return pulled
    return None


def tags_to_try(repository: Repository, matcher: Matcher) -> Iterator[tuple[str, Matcher]]:
    name, lock = matcher.goal.environment.name, matcher.goal.lock
    if lock and matcher.goal.packed:
        tag = labels.application_tag(name, lockfile.digest(lock), matcher.goal.packed.digest)
        yield tag, matcher
        yield repository.latest(candidate_tag(tag)), matcher
        return
    if lock:
        yield fixed_tag(name, lockfile.digest(lock), matcher.goal.code_label), matcher
        yield repository.latest(candidate_tag(name)), matcher
        return
    yield repository.latest(name), matcher
    if matcher.takes_substitutes:
        for choice in matcher.choices(set(repository.tags()) - {name}):
            yield repository.latest(choice.goal.environment.name), choice


def _download(repository: Repository, tag: str, image: RemoteImage, services: Services) -> str:
    engine, reporter = services.engine, services.reporter
    if not images.labelled(engine, f"{labels.LOCK}={image.labels[labels.LOCK]}"):
        check_room(room_for(engine, image.size))
    with reporter.step(f"Pull {repository.address}:{tag}"), reporter.transfer(tag, image.size) as advance:
        downloaded = transfer.pull(
            engine, str(repository.address), digest=image.top.digest, login=repository.credentials(), advance=advance
        )
        complete(repository, image, downloaded, services)
    return str(images.inspect(engine, f"{repository.address}@{image.top.digest}")["Id"])


def _label_mismatch(pulled: str, image: RemoteImage, matcher: Matcher, services: Services) -> str | None:
    """Say how the lock inside a pulled image differs from what was promised, if it does."""
    try:
        lock = lock_in(services.engine, pulled)
    except InvalidLock as error:
        return error.cause
    code = {key: image.labels.get(key, "") for key in (labels.CODE, labels.CARRIES)}  # no lock tells of these
    if objection := matcher.objection(labels.labels_for(lock) | code):
        return objection
    return None if labels.describe(image.labels, lock) else "its lock is not the one that its labels name"
