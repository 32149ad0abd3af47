"""The push stage, which publishes an image that is already in the engine."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envbuild.errors import BadInput, check_argument
from envbuild.image.registry.address import RegistryAddress
from envbuild.model import labels
from envbuild.model.options import PROJECT_FILES, Options
from envbuild.pipeline.detect import has_cached_detection
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.load import load_project
from envbuild.pipeline.publish.push import Published, open_for_writing, publish
from envbuild.pipeline.registry import required_registry
from envbuild.pipeline.resolution import Resolution
from envbuild.pipeline.resolve import resolve
from envbuild.pipeline.tags import FAILED_REPOSITORY, RUN_REPOSITORY, withdraw_if_failed
from envbuild.pipeline.verify import raise_if_failed, run_checks
from envbuild.project.readers.keys import nearest
from envbuild.runtime.engine import images
from envbuild.services import Services


def push(image: Image, registry: str | None = None, *, require_gpu: bool = False, hold: bool = False) -> Published:
    """Publish an image with its report and SBOM. The image is verified first, unless it has passed on this machine.

    Args:
        image: The result of `build` or `make`.
        registry: The repository to push to, such as `ghcr.io/team/images`. The default is `ENVBUILD_REGISTRY`, or else
            the `registry` key of envbuild.yaml.
        require_gpu: Push only if the image has trained on one of this machine's GPUs.
        hold: Give the image only its candidate tag, so that `envbuild ci promote` can release it later.

    Raises:
        VerificationFailed: The image failed a check, and was not pushed.
        RegistryError: The registry rejected the push or did not respond.
    """
    check_argument(image, Image, "the result of `envbuild.build` or `envbuild.make`")
    assert image.resolution
    with image.services as services:
        address = required_registry(registry, services, image.resolution.project)
        pushed = push_image(image, address, require_gpu=require_gpu, hold=hold)
        raise_if_failed(withdraw_if_failed(image, pushed.report))
    assert pushed.published
    return pushed.published


def push_image(image: Image, registry: RegistryAddress, *, require_gpu: bool, hold: bool) -> Image:
    """Verify an image if necessary, and publish it if it passes. Its ID is used, so a moved tag cannot swap it."""
    services = image.services
    settings = MakeSettings(registry=registry, push=True, hold=hold, require_gpu=require_gpu, reuse_report=True)
    if image.resolution:
        settings.check_for(image.resolution)
    tags = images.tags_of(images.inspect(services.engine, image.id))
    _check_publishable(image, tags)
    repository = open_for_writing(registry)
    image = run_checks(image, settings)
    if not image.report.passed:
        return image
    if any(_is_in(FAILED_REPOSITORY, tag) for tag in tags):
        raise BadInput(
            f"{image.name} failed a check when it was last made, and that check depends on the request or project. "
            "Run that `envbuild make` again, and push the image once it has passed."
        )
    return replace(image, published=publish(image.id, image.report, repository, services, hold=hold))


def open_image(name: str, directory: Path, services: Services) -> Image:
    """Look up a local image by its name, or by its tag alone, and connect it to the project in `directory`."""
    details = None
    with suppress(BadInput):
        name, details = f"envbuild:{name}", images.inspect(services.engine, f"envbuild:{name}")
    details = details or images.inspect(services.engine, name)
    image_labels = images.labels_of(details)
    if not (environment := labels.environment_in(image_labels)):
        raise BadInput(f"envbuild did not make {name}, so it cannot verify and publish it. Use `docker push`.")
    resolution = _resolve_directory(directory, services)
    if resolution and image_labels[resolution.identity_label[0]] != resolution.identity_label[1]:
        resolution = None
    return Image(
        name=name,
        id=str(details["Id"]),
        source="local",
        environment=environment,
        labels=image_labels,
        resolution=resolution,
        directory=directory,
        services=services,
    )


def _resolve_directory(directory: Path, services: Services) -> Resolution | None:
    """Resolve the directory's project, if it has one, so that its image is also checked for its GPU and imports."""
    if not (nearest(directory, *PROJECT_FILES) or has_cached_detection(directory, services)):
        return None
    return resolve(load_project(Options(directory=directory), services, ships=False)).without_application()


def _check_publishable(image: Image, tags: list[str]) -> None:
    name = image.name
    if not images.was_given(image.services.engine, image.id, image.labels[labels.LOCK]):
        raise BadInput(
            f"{name} was changed after envbuild made it, so its lock does not describe it. Use `docker push`, or make "
            "the changes with --with and --apt."
        )
    if not tags:  # removing the temporary tag that a push adds would delete the image
        raise BadInput(f"{name} has no tag. Give it one with `docker tag`.")
    if all(_is_in(RUN_REPOSITORY, tag) for tag in tags):
        raise BadInput(
            f"`run` built {name} for this machine, so its local packages may be old and were not checked for "
            "credentials. Run `envbuild make --push` in the project."
        )
    if image.labels.get(labels.CODE) and image.labels.get(labels.BUILDER) != labels.CURRENT_BUILDER:
        raise BadInput(
            f"An earlier envbuild built {name}, so it may hold old or deleted files of the project, or credentials. "
            "Run `envbuild make --push` in the project."
        )


def _is_in(repository: str, tag: str) -> bool:
    return tag.rpartition(":")[0].endswith(repository)
