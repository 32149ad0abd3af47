"""The build stage, and `make`, which runs every stage from resolving to pushing."""

from dataclasses import replace

from envbuild.errors import check_argument
from envbuild.pipeline.exports import update_exports
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.lock import lock_if_project
from envbuild.pipeline.obtain import obtain_image
from envbuild.pipeline.packing import pack
from envbuild.pipeline.project import Project
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.registry import chosen_registry, required_registry
from envbuild.pipeline.resolution import Locked, Resolution
from envbuild.pipeline.resolve import resolve, with_gpu_warnings
from envbuild.pipeline.tags import tag_and_record
from envbuild.pipeline.verify import raise_if_failed, run_checks
from envbuild.runtime.engine.container import remove_orphans


def make(
    project: Project,
    *,
    locked: bool = False,
    tag: str | None = None,
    registry: str | None = None,
    push: bool = False,
    rebuild: bool = False,
    repair: bool = False,
    require_gpu: bool = False,
) -> Image:
    """Resolve, lock, build and verify a project, as `envbuild make` does.

    If a package fails in an image whose lock is new, `make` tries to repair the lock and builds again.

    Args:
        project: The result of `load`.
        locked: Raise BadInput unless the project's lock is current.
        tag: The name to give the image, in place of `envbuild:NAME`.
        registry: A repository to pull a matching image from, and to push to. The default is `ENVBUILD_REGISTRY`,
            or else the `registry` key of envbuild.yaml.
        push: Publish the image once it has passed its checks.
        rebuild: Ignore existing images and cached layers.
        repair: Also repair the project's existing lock if a package fails.
        require_gpu: Fail unless the image trains on one of this machine's GPUs.

    Returns:
        An image that passed its checks. `image.report.level` says how much was proven.

    Raises:
        VerificationFailed: The image failed a check.
    """
    check_argument(project, Project, "the result of `envbuild.load`")
    with project.services as services:
        address = (required_registry if push else chosen_registry)(registry, services, project)
        settings = MakeSettings(
            tag=tag, registry=address, push=push, rebuild=rebuild, repair=repair, require_gpu=require_gpu
        )
        settings.check(offline=services.offline)
        image = _warn_and_make(resolve(project, locked=locked), settings)
    raise_if_failed(image)
    return image


def build(
    resolution: Resolution, *, tag: str | None = None, registry: str | None = None, rebuild: bool = False
) -> Image:
    """Find, pull or build the image and tag it, without running any checks, as `envbuild make --no-verify` does.

    Args:
        resolution: The result of `lock`. The result of `resolve` also works, and is locked if necessary.
        tag: The name to give the image, in place of `envbuild:NAME`.
        registry: A repository to pull a matching image from. The default is the same as for `make`.
        rebuild: Ignore existing images and cached layers.

    Raises:
        OutsideFailure: The engine, a download, the disk or a build step failed.
    """
    check_argument(resolution, Resolution, "the result of `envbuild.resolve` or `envbuild.lock`")
    with resolution.project.services as services:
        address = chosen_registry(registry, services, resolution.project)
        return _warn_and_make(resolution, MakeSettings(tag=tag, registry=address, rebuild=rebuild, verify=False))


def make_image(resolution: Resolution, settings: MakeSettings) -> Image:
    """Obtain an image, locking first if necessary, and then verify, repair, tag and push it.

    A failed check is returned in the image's report rather than raised.
    """
    settings.check_for(resolution)
    services = resolution.project.services
    engine = services.engine
    with services.cache.in_use():
        if settings.push:
            from envbuild.pipeline.publish.push import open_for_writing, publish

            repository = open_for_writing(settings.registry)  # missing permission should not cost a build
        remove_orphans(engine)
        archives = pack(resolution, services.reporter, editable=settings.editable)
        query = ImageQuery(resolution, archives, exact=settings.exact or settings.push)
        if archives.application:
            image = _make_application(query, settings)
        else:
            image = _verify_repair_and_tag(obtain_image(query, settings), query, settings)
        if not (settings.tag or settings.editable):
            update_exports(image)
        if settings.push and image.report.passed:
            return replace(image, published=publish(image.id, image.report, repository, services, hold=settings.hold))
        return image


def _warn_and_make(resolution: Resolution, settings: MakeSettings) -> Image:
    """Make an image for the Python API, which reports the plan's warnings where the command line prints the plan."""
    resolution = with_gpu_warnings(resolution)
    for warning in resolution.warnings:
        resolution.project.services.reporter.warn(warning)
    image = make_image(lock_if_project(resolution), settings)
    return replace(image, warnings=(*resolution.warnings, *image.warnings))


def _verify_repair_and_tag(image: Image, query: ImageQuery, settings: MakeSettings) -> Image:
    image = run_checks(image, settings)
    if image.report.fatal_faults and image.source != "pulled" and not settings.pull_only:
        from envbuild.pipeline.repair import repair

        image = repair(image, query, settings)
    return tag_and_record(image, settings)


def _make_application(query: ImageQuery, settings: MakeSettings) -> Image:
    """Add the application layer to the environment's image. Both images are kept, so an edit rebuilds one layer."""
    from envbuild.pipeline.application import add_layer, existing_application, extract_environment
    from envbuild.runtime.engine import usage

    environment_query = query.without_application()
    environment_settings = replace(settings, tag=None, reuse_report=not settings.repair)
    if image := existing_application(query, settings):
        image = run_checks(image, settings)
        if not image.report.failures and (extracted := extract_environment(image, query, settings)):
            tag_and_record(replace(extracted, report=image.report), environment_settings)
        return tag_and_record(image, settings)

    environment = obtain_image(environment_query, environment_settings)
    image = run_checks(add_layer(environment, query), settings)
    if not image.report.failures:  # the application's checks include all of the environment's
        tag_and_record(replace(environment, report=image.report), environment_settings)
        return tag_and_record(image, settings)

    # Check the environment alone to find out which of the two failed, and repair it if possible.
    checked = _verify_repair_and_tag(environment, environment_query, environment_settings)
    if checked.id == environment.id and not checked.report.failures:
        return tag_and_record(image, settings)
    usage.remove(query.services.engine, image.id)
    if checked.report.failures:
        return checked
    if isinstance(query.resolution, Locked) and checked.built_from:
        query = replace(query, resolution=replace(query.resolution, lock=checked.built_from))
    return tag_and_record(run_checks(add_layer(checked, query), settings), settings)
