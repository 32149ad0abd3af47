"""The JSON documents of an OCI image: descriptors, manifests, indexes and the image configuration.

Everything that envbuild loads into an engine or pushes to a registry is written here.
See https://github.com/opencontainers/image-spec.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar"
GZIP_LAYER, ZSTD_LAYER = f"{LAYER}+gzip", f"{LAYER}+zstd"
EMPTY = "application/vnd.oci.empty.v1+json"

_LAYER_BY_MAGIC = {b"\x1f\x8b": GZIP_LAYER, b"\x28\xb5\x2f\xfd": ZSTD_LAYER}

Settings = dict[str, Any]
"""How an image's containers run: the `config` object of its configuration, with keys such as `Env` and `Cmd`."""


class Descriptor(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A reference to a manifest or a blob, by digest."""

    media_type: str
    digest: Annotated[str, Meta(pattern=r"^sha256:[0-9a-f]{64}\Z")]
    size: int
    artifact_type: str | None = None
    annotations: dict[str, str] | None = None
    platform: dict[str, object] | None = None


class Manifest(Struct, rename="camel", omit_defaults=True):
    """The manifest of an image or an attachment, or an index. Docker's schema 1 has none of the optional fields."""

    schema_version: int
    media_type: str | None = None
    artifact_type: str | None = None
    config: Descriptor | None = None
    layers: list[Descriptor] | None = None
    manifests: list[Descriptor] | None = None
    subject: Descriptor | None = None
    annotations: dict[str, str] | None = None


def describe(media_type: str, content: bytes) -> Descriptor:
    return Descriptor(media_type, f"sha256:{hashlib.sha256(content).hexdigest()}", len(content))


def describe_layer(path: Path, sha256: str) -> Descriptor:
    """Return the descriptor of a layer's tar file. Its first bytes tell how it is compressed."""
    with path.open("rb") as file:
        start = file.read(4)
    media_type = next((name for magic, name in _LAYER_BY_MAGIC.items() if start.startswith(magic)), LAYER)
    return Descriptor(media_type, f"sha256:{sha256}", path.stat().st_size)


def manifest(
    config: Descriptor,
    layers: Sequence[Descriptor],
    *,
    artifact_type: str | None = None,
    subject: Descriptor | None = None,
    annotations: dict[str, str] | None = None,
) -> bytes:
    """Encode the manifest of an image, or of an artifact that is attached to the image `subject`."""
    document = Manifest(2, MANIFEST, artifact_type, config, list(layers), subject=subject, annotations=annotations)
    return msgspec.json.encode(document)


def index(manifests: Iterable[Descriptor]) -> bytes:
    return msgspec.json.encode(Manifest(2, INDEX, manifests=list(manifests)))


def config(architecture: str, settings: Mapping[str, Any], diff_ids: Sequence[str], history: Sequence[str]) -> bytes:
    """Encode the configuration of a Linux image that is created now. Each layer has a digest and a line of history."""
    created = datetime.now(UTC).isoformat()
    document = {
        "architecture": architecture,
        "os": "linux",
        "created": created,
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": diff_ids},
        "history": [{"created": created, "created_by": line} for line in history],
    }
    return msgspec.json.encode(document)


def extend_settings(
    inherited: Mapping[str, Any],
    *,
    variables: Mapping[str, str],
    workdir: str,
    command: Sequence[str],
    labels: Mapping[str, str],
) -> Settings:
    """Return a base image's settings as changed by a Dockerfile's ENV, WORKDIR, CMD and LABEL instructions."""
    return {
        **inherited,
        "Env": [f"{name}={value}" for name, value in {**parse_env(inherited.get("Env")), **variables}.items()],
        "WorkingDir": workdir,
        "Cmd": command,
        "Labels": {**inherited.get("Labels", {}), **labels},
    }


def parse_env(entries: Iterable[str] | None) -> dict[str, str]:
    """Convert the `NAME=VALUE` strings of an image's `Env` into a dictionary."""
    return {name: value for name, _, value in (entry.partition("=") for entry in entries or ())}
