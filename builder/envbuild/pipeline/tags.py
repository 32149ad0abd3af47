"""Naming images in the engine."""

from dataclasses import replace
from functools import partial

from envbuild.cache import uses
from envbuild.model import labels, lockfile
from envbuild.model.report import Report
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.resolution import Locked, Resolution
from envbuild.runtime.engine import images

FAILED_REPOSITORY = "envbuild-failed"
"""The repository of images that failed a check. They are kept so that they can be inspected or verified again."""
RUN_REPOSITORY = "envbuild-run"
"""The repository of images that `run` built from local packages, whose files were not scanned for credentials."""

_MAX_BUILD_RECORD_BYTES = 20 * 10**6


def tag_and_record(image: Image, settings: MakeSettings) -> Image:
    """Tag an image and return it with its main name. Also record its use, and the inputs of its local packages."""
    resolution, engine, has_failed = image.resolution, image.services.engine, image.report.level == "failed"
    assert resolution
    uses.record(image.services.cache, image.id)
    if image.archives.packages and not image.archives.application and not has_failed:
        from envbuild.image.build.image_lock import file_in
        from envbuild.pipeline.packing.editable import record_builds

        record_builds(resolution, image.archives, partial(file_in, engine, image.id, most=_MAX_BUILD_RECORD_BYTES))

    if not has_failed:
        names = _names(image, resolution, settings)
        for name in names:
            images.tag(engine, image.id, name)
        image = replace(image, name=names[0])
    return update_failed_tag(image)


def update_failed_tag(image: Image) -> Image:
    """Give a failed image a name that says so, which stops `push` from publishing it. A pass removes that name."""
    failed_name = f"{FAILED_REPOSITORY}:{labels.tag_of(image.labels)}"
    if image.report.level == "failed":
        images.tag(image.services.engine, image.id, failed_name)
        return replace(image, name=failed_name)
    if image.report.passed:
        images.untag(image.services.engine, failed_name)
    return image


def withdraw_if_failed(image: Image, report: Report) -> Image:
    """Return the image with a later report. If that is its first check and it failed, remove the names from `build`."""
    checked = update_failed_tag(replace(image, report=report))
    if report.level == "failed" and image.source != "local" and not image.report.passed:
        engine = image.services.engine
        for name in images.tags_of(images.inspect(engine, image.id)):
            if not name.rpartition(":")[0].endswith(FAILED_REPOSITORY):
                images.untag(engine, name)
    return checked


def unique_tag(resolution: Resolution) -> str:
    """Return the environment's name, followed by a hash if different images can have that name.

    The hash covers the lock or, without a lock, the GPUs that packages may be compiled for. With local packages it also
    covers the project's directory. It does not cover the code, so that exported files stay valid after an edit.
    """
    name, parts = resolution.environment.name, []
    if isinstance(resolution, Locked):
        parts.append(lockfile.digest(resolution.lock))
        if not resolution.local_packages:
            return f"{name}-{parts[0][:12]}"
    elif resolution.plan.lock_spec.user_packages.packages or resolution.local_packages:
        parts += resolution.plan.lock_spec.architectures
    if resolution.local_packages:
        parts.append(ascii(str(resolution.project.root.resolve())))
    return f"{name}-{lockfile.sha256(' '.join(parts).encode())[:12]}" if parts else name


def _names(image: Image, resolution: Resolution, settings: MakeSettings) -> list[str]:
    """Return the names for an image that did not fail, with the main one first.

    A plain request gets `envbuild:tf2.9.3-cuda11.2-py3.10`. If other images could have that name, as with a lock or
    local packages, the image also gets the name followed by a hash.
    """
    if settings.tag:
        return [settings.tag]
    general = labels.tag_of(image.labels)
    if general != resolution.environment.name:  # the image has an application layer, or is a substitute
        return [f"envbuild:{general}"]
    unique = unique_tag(resolution)
    if settings.editable and image.archives.packages:
        return [f"{RUN_REPOSITORY}:{unique}"]
    is_specific = isinstance(resolution, Locked) or image.archives.packages or image.labels.get(labels.ARCHITECTURES)
    return [f"envbuild:{tag}" for tag in dict.fromkeys([unique, general] if is_specific else [general, unique])]
