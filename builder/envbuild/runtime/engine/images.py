"""Finding, inspecting and tagging images in the engine."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import docker
from docker.errors import APIError, NotFound
from docker.utils import parse_repository_tag

from envbuild.errors import BadInput
from envbuild.model import labels
from envbuild.model.platform import Platform
from envbuild.runtime.engine.client import engine_errors
from envbuild.runtime.engine.creation import own_labels

LOCAL_REPOSITORY = r"(docker\.io/library/|localhost/)?envbuild(-failed|-run)?"
"""Matches the names that envbuild chooses for local images, up to the tag. Podman puts a host before them."""

_INHERITED = ("Entrypoint", "Env", "ExposedPorts", "Healthcheck", "Labels", "Shell", "StopSignal", "Volumes")
_PART = r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(rf"([A-Za-z0-9.-]+(:\d+)?/)?{_PART}(/{_PART})*(:\w[\w.-]{{0,127}})?", re.ASCII)


def check_reference(reference: str) -> None:
    """Reject a name that the engine would not accept for an image."""
    if len(reference) > 255 or not _REFERENCE.fullmatch(reference):
        raise BadInput(
            f"{reference!r} cannot name an image. Use NAME or NAME:TAG, with NAME in lower case, and only letters, "
            "digits and `._-` in both, such as `my-project:tf2.9`."
        )


def labelled(engine: docker.APIClient, label: str) -> dict[str, dict[str, str]]:
    """Return the labels of the complete images that match `NAME` or `NAME=VALUE`, by image ID, newest first.

    This takes one request, however many images there are.
    """
    return {image["Id"]: image["Labels"] for image in _matching(engine, label) if image.get("Labels")}


def _matching(engine: docker.APIClient, label: str) -> list[dict[str, Any]]:
    with engine_errors("listing images"):
        return sorted(engine.images(filters={"label": label}), key=lambda image: -(image.get("Created") or 0))


def find(
    engine: docker.APIClient, label: str, value: str, where: Callable[[Mapping[str, str]], bool] = bool
) -> list[str]:
    """Return the IDs of the complete images that set this label themselves, newest first.

    `where` filters the images by all their labels.
    """
    candidates = labelled(engine, f"{label}={value}")
    return [image for image, found in candidates.items() if where(found) and was_given(engine, image, value)]


def was_given(engine: docker.APIClient, image: str, value: str) -> bool:
    """Return whether an image set a label's value itself. An image built on top of envbuild's only inherits it."""
    lines = history(engine, image)
    return bool(lines) and value in (lines[0].get("CreatedBy") or "")


def history(engine: docker.APIClient, image: str) -> list[dict[str, Any]]:
    """Return an image's history, newest first. It is empty if the image is gone or the engine cannot read it."""
    with engine_errors("reading an image's history"), suppress(APIError):
        return list(engine.history(image) or ())
    return []


def ours(engine: docker.APIClient, where: Callable[[Mapping[str, str]], bool] = bool) -> list[dict[str, Any]]:
    """Inspect each image that envbuild finished, here or elsewhere, and whose labels `where` accepts.

    The newest comes first. Incomplete images are included.
    """
    found = []
    for image in _matching(engine, labels.LOCK):
        if image.get("Labels") and not where(image["Labels"]):
            continue
        inspected = inspect_if_readable(engine, image["Id"]) or {}
        image_labels = labels_of(inspected)
        if (
            labels.environment_in(image_labels)
            and where(image_labels)
            and was_given(engine, image["Id"], image_labels[labels.LOCK])
        ):
            found.append(inspected)
    return sorted(found, key=created_of, reverse=True)


def inspect(engine: docker.APIClient, image: str) -> dict[str, Any]:
    """Return what `docker inspect` shows about an image in the engine."""
    with engine_errors(f"inspecting {image}"):
        try:
            return _with_config(engine, engine.inspect_image(image or "''"))
        except APIError as error:
            if not error.is_client_error():
                raise
            raise BadInput(
                f"The engine has no image {image!r}. `docker images` lists its images, `docker pull` fetches one, "
                "and `envbuild make` builds one."
            ) from error


def inspect_if_readable(engine: docker.APIClient, image: str) -> dict[str, Any] | None:
    """Inspect an image, or return None if it is gone, is being removed or is damaged."""
    with engine_errors(f"inspecting {image}"), suppress(APIError):
        return _with_config(engine, engine.inspect_image(image))
    return None


def _with_config(engine: docker.APIClient, inspected: dict[str, Any]) -> dict[str, Any]:
    """Fill in the settings of an incomplete envbuild image, which the engine shows only for a container of it."""
    if is_complete(inspected) or not was_given(engine, inspected["Id"], labels.LOCK):
        return inspected
    temporary = own_labels()
    with suppress(APIError):
        container = engine.create_container(inspected["Id"], labels=temporary, use_config_proxy=False)
        try:
            config = engine.inspect_container(container)["Config"]
        finally:
            engine.remove_container(container, force=True, v=True)
        config["Labels"] = {key: value for key, value in config["Labels"].items() if key not in temporary}
        return inspected | {"Config": config}
    return inspected


def is_complete(inspected: Mapping[str, Any]) -> bool:
    """Return whether the engine can describe, save and build on an inspected image.

    containerd's image store reports no platform, labels or layers for an image that lacks a blob, although it runs the
    image. `pipeline/publish/completion.py` explains how that happens.
    """
    return bool(inspected.get("Os") or layers_of(inspected))


def layers_of(inspected: Mapping[str, Any]) -> list[str]:
    """Return the digests of an inspected image's unpacked layers, as far as the engine reports them."""
    return list((inspected.get("RootFS") or {}).get("Layers") or ())


def require_layers(inspected: Mapping[str, Any]) -> list[str]:
    """Return the digests of an inspected image's unpacked layers, or raise an error if the image is incomplete."""
    if is_complete(inspected):
        return layers_of(inspected)
    name = next(iter(tags_of(inspected)), inspected["Id"])
    raise BadInput(
        f"The engine has only part of {name}: Docker did not download the layers "
        "that it shares with another image. If envbuild made it, fetch it with `envbuild pull`. Otherwise upgrade "
        "Docker, or remove the images that share its layers, and pull it again."
    )


def created_of(inspected: Mapping[str, Any]) -> str:
    """Return when an inspected image was made, in ISO 8601, or an empty string if it does not say."""
    return str(inspected.get("Created") or "")


def labels_of(inspected: dict[str, Any]) -> dict[str, str]:
    """Return the labels of an inspected image."""
    return dict((inspected.get("Config") or {}).get("Labels") or {})


def tags_of(inspected: Mapping[str, Any]) -> list[str]:
    """Return the tags of a listed or inspected image, without the digests that containerd's store lists with them."""
    return [tag for tag in inspected.get("RepoTags") or () if "@" not in tag and "<none>" not in tag]


def was_pulled(inspected: dict[str, Any]) -> bool:
    """Return whether an inspected image came from a registry. containerd's store gives local names a digest too."""
    digests = inspected.get("RepoDigests") or ()
    return any(not re.match(f"{LOCAL_REPOSITORY}@", digest) for digest in digests)


def base_has_moved(engine: docker.APIClient, image: str, base: str) -> bool:
    """Return whether the name `base` now refers to a different image than the one that `image` was built on."""
    with engine_errors(f"inspecting {base}"), suppress(NotFound):
        below, layers = (require_layers(engine.inspect_image(name)) for name in (base, image))
        return layers[: len(below)] != below
    return False


def pin(engine: docker.APIClient, name: str, platform: Platform) -> str:
    """Return an immutable reference to an image: its registry digest, or else its ID. Pull the image if needed."""
    inspected = _inspect_pulling(engine, name, platform)
    repository = parse_repository_tag(name)[0]
    digests = sorted(inspected.get("RepoDigests") or (), key=lambda digest: not digest.startswith(f"{repository}@"))
    return str(digests[0] if digests else inspected["Id"])


def settings(engine: docker.APIClient, name: str, platform: Platform) -> dict[str, Any]:
    """Return the settings that FROM inherits from a base image, pulling the image if the engine lacks it."""
    return inherited_settings(_inspect_pulling(engine, name, platform))


def inherited_settings(inspected: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that FROM inherits from an inspected image."""
    require_layers(inspected)  # an incomplete image would appear to have no settings
    config = inspected.get("Config") or {}
    return {key: config[key] for key in _INHERITED if config.get(key)}


def _inspect_pulling(engine: docker.APIClient, name: str, platform: Platform) -> dict[str, Any]:
    with engine_errors(f"looking for {name}"):
        with suppress(NotFound):
            return dict(engine.inspect_image(name))
        try:
            if not name.startswith("sha256:"):
                engine.pull(name, platform=platform.oci)
            return dict(engine.inspect_image(name))
        except APIError as error:
            raise BadInput(
                f"The engine has no image {name}, and cannot pull it: {error.explanation}. Check the name, and "
                "`docker login`; or build or load the image first."
            ) from error


def size(engine: docker.APIClient, image: str) -> int:
    """Return the unpacked size of an image in bytes. With containerd's store, `inspect` gives the packed size."""
    return sum(int(line.get("Size") or 0) for line in history(engine, image))


def tag(engine: docker.APIClient, image: str, reference: str) -> None:
    """Give an image a name."""
    with engine_errors(f"tagging {reference}"):
        engine.tag(image, *parse_repository_tag(reference))


def mark_used(engine: docker.APIClient, image: str) -> None:
    """Tag an image again, so that `prune` sees it as recently used. Engines record no other time of use."""
    if references := tags_of(inspect(engine, image)):
        tag(engine, image, references[0])


def untag(engine: docker.APIClient, reference: str) -> None:
    """Remove a tag if it exists. Removing the last tag also removes the image, unless a container uses it."""
    with engine_errors(f"removing the tag {reference}"), suppress(APIError):
        engine.remove_image(reference)
