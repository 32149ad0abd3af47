"""Getting an environment's image into the engine: reuse one, or else pull one, or else lock the plan and build it."""

from dataclasses import replace

from envbuild.errors import RegistryError, UnknownVersion
from envbuild.image.registry.address import RegistryAddress
from envbuild.model import labels
from envbuild.model.lock import Lock
from envbuild.pipeline import provenance
from envbuild.pipeline.image import Image, MakeSettings, inspect_image
from envbuild.pipeline.lock import ensure_locked, offering_alternatives
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked
from envbuild.runtime.engine import images
from envbuild.services import Services


def obtain_image(query: ImageQuery, settings: MakeSettings) -> Image:
    """Find, pull or build an image that matches the query. The image is neither verified nor tagged."""
    services, registry = query.services, settings.registry
    if settings.rebuild:
        return _lock_and_build(query, rebuild=True)
    if not settings.pull_only and (image := find_image(query, registry)):
        return image
    if not registry or services.offline:
        return _lock_and_build(query)

    try:
        pulled = pull_image(query, registry)
    except RegistryError as error:
        if settings.pull_only:
            raise
        warning = f"{error.message} The image is built instead."
        services.reporter.warn(warning)
        return replace(_lock_and_build(query), warnings=(warning,))
    if pulled:
        return pulled

    absent = f"{registry} has no image for this {'lock' if isinstance(query.resolution, Locked) else 'request'}"
    if settings.pull_only:
        listing = f"envbuild list --registry {registry}"
        raise UnknownVersion(f"{absent}. `{listing}` shows what it has, and `envbuild make` builds one.")
    services.reporter.note(f"{absent}, so it is built.")
    return _lock_and_build(query)


def find_image(query: ImageQuery, registry: RegistryAddress | None) -> Image | None:
    """Return an image in the engine that matches the query, or a substitute that was pulled from the registry."""
    resolution, services = query.resolution, query.services
    matching = images.find(services.engine, *resolution.identity_label, where=query.matches_sources_and_gpus)
    allowed = (found for found in matching if provenance.allows(services.cache, found, registry))
    image_id = next((found for found in allowed if not _is_outdated(found, services)), None)
    if not isinstance(resolution, Locked):
        if not image_id and registry:
            image_id = _find_pulled_substitute(query, registry)
        base = resolution.plan.lock_spec.base
        if image_id and base and images.base_has_moved(services.engine, image_id, base):
            return None
    return inspect_image(image_id, "local", query) if image_id else None


def pull_image(query: ImageQuery, registry: RegistryAddress) -> Image | None:
    """Pull an image that matches the query, or return None if the registry has none."""
    from envbuild.pipeline.publish.layout import open_repository
    from envbuild.pipeline.publish.pull import pull

    services = query.services
    existing = images.labelled(services.engine, labels.LOCK)
    if not (image_id := pull(open_repository(registry), query)):
        return None
    provenance.record(services.cache, image_id, registry, new=image_id not in existing)
    return inspect_image(image_id, "local" if image_id in existing else "pulled", query)


def build_from_lock(lock: Lock, query: ImageQuery, *, rebuild: bool = False) -> Image:
    """Build the image of a lock, with the query's local packages."""
    from envbuild.image.build.image import build

    services = query.services
    image_id = build(
        lock,
        services.engine,
        cache=services.cache,
        sources=services.sources,
        reporter=services.reporter,
        rebuild=rebuild,
        code=query.archives.packages,
        project=query.resolution.project.root.resolve(),
    )
    return replace(inspect_image(image_id, "built", query), built_from=lock)


def _lock_and_build(query: ImageQuery, *, rebuild: bool = False) -> Image:
    services, platform = query.services, query.resolution.environment.platform
    architecture = services.engine.version().get("Arch", platform.architecture)
    if architecture != platform.architecture:
        services.reporter.warn(
            f"The engine runs on {architecture}, and the image is for {platform.title}. This needs emulation, which "
            "is slow and may lack the AVX instructions that the frameworks use. `envbuild lock` and `envbuild render` "
            "need no emulation."
        )
    lock = ensure_locked(query.resolution, reuse_recent=not rebuild).lock
    with offering_alternatives(query.resolution):
        return build_from_lock(lock, query, rebuild=rebuild)


def _is_outdated(image_id: str, services: Services) -> bool:
    """Return whether an earlier envbuild built the image on this machine, and this one would build it differently.

    A pulled image is kept, because a team relies on it. So is any image when offline, since a rebuild could fail.
    """
    details = images.inspect(services.engine, image_id)
    is_current = images.labels_of(details).get(labels.BUILDER) == labels.CURRENT_BUILDER
    return not (is_current or services.offline or images.was_pulled(details))


def _find_pulled_substitute(query: ImageQuery, registry: RegistryAddress) -> str | None:
    pulled = {
        images.labels_of(details)[labels.NAME]: details
        for details in reversed(images.ours(query.services.engine, where=query.matches_sources_and_gpus))
        if images.is_complete(details) and any(map(registry.holds, details.get("RepoDigests") or ()))
    }
    for candidate in query.candidates(pulled):
        details = pulled[candidate.resolution.environment.name]
        if not candidate.mismatch(images.labels_of(details)):
            return str(details["Id"])
    return None
