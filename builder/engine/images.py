"""Finding and naming our images."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import docker
from docker.errors import APIError, NotFound
from docker.utils import parse_repository_tag

from builder.engine.client import engine_errors
from builder.errors import BadInput
from builder.model import labels
from builder.model.platform import PLATFORM

_INHERITED = ("Entrypoint", "Env", "ExposedPorts", "Healthcheck", "Labels", "Shell", "StopSignal", "Volumes")
_PART = r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(rf"([A-Za-z0-9.-]+(:\d+)?/)?{_PART}(/{_PART})*(:\w[\w.-]{{0,127}})?", re.ASCII)


def check_reference(reference: str) -> None:
    """Refuse a name that the engine would not take for an image."""
    if len(reference) > 255 or not _REFERENCE.fullmatch(reference):
        raise BadInput(
            f"{reference!r} cannot name an image. Use NAME or NAME:TAG, with NAME in lower case, and only letters, "
            "digits and `._-` in both, such as `my-project:tf2.9`."
        )


def find(
    engine: docker.APIClient, label: str, value: str, where: Callable[[Mapping[str, str]], bool] = bool
) -> list[str]:
    """The images that were themselves given this label, newest first. `where` judges all their labels."""
    with engine_errors("looking for the image"):
        labelled = engine.images(filters={"label": f"{label}={value}"})
    labelled = [image for image in labelled if where(image["Labels"])]
    newest_first = [str(image["Id"]) for image in sorted(labelled, key=lambda image: image["Created"], reverse=True)]
    return [image for image in newest_first if was_given(engine, image, value)]


def was_given(engine: docker.APIClient, image: str, value: str) -> bool:
    """Whether a label's value is the image's own. A user's image built on top of ours only inherits it."""
    with engine_errors("reading an image's history"), suppress(NotFound):
        history = engine.history(image)
        return bool(history) and value in history[0]["CreatedBy"]
    return False


def ours(engine: docker.APIClient) -> list[dict[str, Any]]:
    """Each finished image that envbuild made, here or elsewhere, inspected. The newest comes first."""
    found = []
    with engine_errors("listing images"):
        for image in engine.images(filters={"label": labels.LOCK}):
            if labels.environment_in(image["Labels"]) and was_given(engine, image["Id"], image["Labels"][labels.LOCK]):
                with suppress(NotFound):
                    found.append(engine.inspect_image(image["Id"]))
    return sorted(found, key=lambda about: about["Created"], reverse=True)


def inspect(engine: docker.APIClient, image: str) -> dict[str, Any]:
    """What `docker inspect` shows of a local image."""
    with engine_errors(f"inspecting {image}"):
        try:
            return dict(engine.inspect_image(image or "''"))
        except APIError as error:
            if not error.is_client_error():
                raise
            raise BadInput(
                f"The engine has no image {image!r}. `docker images` lists those it has, `docker pull` fetches one, "
                "and `envbuild make` builds one."
            ) from error


def labels_of(about: dict[str, Any]) -> dict[str, str]:
    """The labels of an inspected image."""
    return dict((about.get("Config") or {}).get("Labels") or {})


def tags_of(about: dict[str, Any]) -> list[str]:
    """The names of a listed or inspected image. containerd's store has a pulled one's digest among them."""
    return [tag for tag in about.get("RepoTags") or () if "@" not in tag and "<none>" not in tag]


def base_has_moved(engine: docker.APIClient, image: str, base: str) -> bool:
    """Whether the name `base` now stands for another image than the one that `image` was built on."""
    with engine_errors(f"inspecting {base}"), suppress(NotFound):
        below, layers = (engine.inspect_image(name)["RootFS"]["Layers"] for name in (base, image))
        return bool(layers[: len(below)] != below)
    return False


def pin(engine: docker.APIClient, name: str) -> str:
    """A reference to the image that cannot move: its digest in a registry if it has one, else its id."""
    about = _inspect_pulling(engine, name)
    repository = parse_repository_tag(name)[0]
    digests = sorted(about.get("RepoDigests") or (), key=lambda digest: not digest.startswith(f"{repository}@"))
    return str(digests[0] if digests else about["Id"])


def settings(engine: docker.APIClient, name: str) -> dict[str, Any]:
    """What an image built on this one inherits, as with FROM."""
    config = _inspect_pulling(engine, name).get("Config") or {}
    return {key: config[key] for key in _INHERITED if config.get(key)}


def _inspect_pulling(engine: docker.APIClient, name: str) -> dict[str, Any]:
    with engine_errors(f"looking for {name}"):
        with suppress(NotFound):
            return dict(engine.inspect_image(name))
        try:
            if not name.startswith("sha256:"):
                engine.pull(name, platform=PLATFORM.oci)
            return dict(engine.inspect_image(name))
        except APIError as error:
            raise BadInput(
                f"The engine has no image {name}, and cannot pull it: {error.explanation}. Check the name, and "
                "`docker login`; or build or load the image first."
            ) from error


def id_of(engine: docker.APIClient, image: str) -> str:
    """The id of a local image."""
    with engine_errors(f"inspecting {image}"):
        return str(engine.inspect_image(image)["Id"])


def size(engine: docker.APIClient, image: str) -> int:
    """The bytes of a local image, unpacked. For containerd's store, `inspect` gives those of its blobs."""
    with engine_errors("reading the image's size"):
        return sum(int(line["Size"]) for line in engine.history(image))


def tag(engine: docker.APIClient, image: str, reference: str) -> None:
    """Give an image a name."""
    with engine_errors(f"tagging {reference}"):
        engine.tag(image, *parse_repository_tag(reference))


def mark_used(engine: docker.APIClient, image: str) -> None:
    """Tag an image again. The time of the last tagging is all that an engine records, and `prune` goes by it."""
    if references := tags_of(inspect(engine, image)):
        tag(engine, image, references[0])


def untag(engine: docker.APIClient, reference: str) -> None:
    """Drop a tag if it exists. The image goes with its last tag, unless a container uses it."""
    with engine_errors(f"removing the tag {reference}"), suppress(APIError):
        engine.remove_image(reference)
