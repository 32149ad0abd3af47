"""Getting a goal's image into the engine: it is there already, or it is pulled, or it is built.

Building and pulling load their libraries when they are needed, since asking again should take no time.
"""

from typing import Literal, NamedTuple

from envbuild.errors import RegistryError, UnknownVersion
from envbuild.image.registry.address import RegistryAddress
from envbuild.model import labels
from envbuild.model.platform import LINUX_AMD64
from envbuild.pipeline import Goal, obtain_lock
from envbuild.pipeline.locking import offering_alternatives
from envbuild.pipeline.make import provenance
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.publish.matching import Matcher
from envbuild.runtime.engine import images
from envbuild.services import Services

Source = Literal["built", "pulled", "local"]


class Obtained(NamedTuple):
    id: str
    source: Source
    warnings: tuple[str, ...] = ()


def obtain_image(goal: Goal, options: MakeOptions, services: Services) -> Obtained:
    if options.rebuild:
        return Obtained(build_image(goal, services, rebuild=True), "built")
    matcher = Matcher(goal, services, exact=options.exact or options.push)  # what is published is what was asked for
    if not options.pull_only and (image := find_image(matcher, options.registry, services)):
        return Obtained(image, "local")
    if not options.registry or services.offline:
        return Obtained(build_image(goal, services), "built")

    try:
        pulled = pull_image(matcher, options.registry, services)
    except RegistryError as error:
        if options.pull_only:
            raise
        warning = f"{error.message} The image is built instead."
        services.reporter.warn(warning)
        return Obtained(build_image(goal, services), "built", (warning,))
    if pulled:
        return pulled

    absent = f"{options.registry} has no image for this {'lock' if goal.lock else 'request'}"
    if options.pull_only:
        listing = f"envbuild list --registry {options.registry}"
        raise UnknownVersion(f"{absent}. `{listing}` shows what it has, and `envbuild make` builds one.")
    services.reporter.note(f"{absent}, so it is built.")
    return Obtained(build_image(goal, services), "built")


def find_image(matcher: Matcher, registry: RegistryAddress | None, services: Services) -> str | None:
    """Find an image in the engine that has the goal's label, or that was pulled for it from this registry."""
    goal, engine = matcher.goal, services.engine
    labelled = images.find(engine, *goal.label, where=goal.accepts_builds)
    allowed = (one for one in labelled if provenance.allows(services.cache, one, registry))
    image = next((one for one in allowed if not _is_outdated(one, services)), None)
    if goal.lock or not goal.plan:
        return image
    if not image and registry:
        image = _pulled_earlier(matcher, registry, services)
    base = goal.plan.lock_spec.base
    return None if image and base and images.base_has_moved(engine, image, base) else image


def _is_outdated(image: str, services: Services) -> bool:
    """Return whether an earlier envbuild built the image here, and this one would build it differently.

    A published image is what its users have agreed on. Offline, the cache may no longer hold what a build needs.
    """
    about = images.inspect(services.engine, image)
    is_current = images.labels_of(about).get(labels.BUILDER) == labels.CURRENT_BUILDER
    return not (is_current or services.offline or images.was_pulled(about))


def build_image(goal: Goal, services: Services, *, rebuild: bool = False) -> str:
    """Lock the goal if need be, and build it. Return the image's id."""
    from envbuild.image.build.image import build

    processor = services.engine.version().get("Arch", LINUX_AMD64.architecture)
    if processor != LINUX_AMD64.architecture:
        services.reporter.warn(
            f"The engine runs on {processor}, and images are for x86-64. This needs emulation, which is slow "
            "and may lack the AVX that the frameworks use. `envbuild lock` and `render` work as they are."
        )
    lock = obtain_lock(goal, services, quick=not rebuild)
    with offering_alternatives(goal):
        return build(
            lock,
            services.engine,
            cache=services.cache,
            sources=services.sources,
            reporter=services.reporter,
            rebuild=rebuild,
            code=goal.code,
            project=goal.root.resolve(),
        )


def pull_image(matcher: Matcher, registry: RegistryAddress, services: Services) -> Obtained | None:
    from envbuild.pipeline.publish.layout import open_repository
    from envbuild.pipeline.publish.pull import pull

    held = images.labelled(services.engine, labels.LOCK)
    if not (image := pull(open_repository(registry), matcher, services)):
        return None
    provenance.record(services.cache, image, registry, new=image not in held)
    return Obtained(image, "local" if image in held else "pulled")


def _pulled_earlier(matcher: Matcher, registry: RegistryAddress, services: Services) -> str | None:
    pulled = {
        images.labels_of(about)[labels.NAME]: about
        for about in reversed(images.ours(services.engine, where=matcher.goal.accepts_builds))
        if images.is_complete(about) and any(map(registry.holds, about.get("RepoDigests") or ()))
    }
    for choice in matcher.choices(pulled):
        about = pulled[choice.goal.environment.name]
        if not choice.objection(images.labels_of(about)):
            return str(about["Id"])
    return None
