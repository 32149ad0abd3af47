"""Support for containerd's image store, which is the default from Docker 29.

That store needs every layer of a Docker archive, but lets an OCI archive leave out the blobs that it already has. The
manifest must still give their digests and sizes, which the engine's API does not report. So each image that envbuild
loads or pulls lists its blobs in an annotation. An image from `docker pull` has no such list, and may even lack blobs,
since a pull skips the layers that are unpacked already.
"""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from envbuild.model import oci

FIRST_API_WITH_ANNOTATIONS = "1.48"
"""The API version of Docker 28, the first whose `inspect` shows annotations."""

_BLOBS_ANNOTATION = "envbuild.blobs"
_SYSTEM_SOCKET = "/run/containerd/containerd.sock"
_SYSTEM_SETTINGS = Path("/etc/containerd/config.toml")


def is_used_by(info: Mapping[str, Any]) -> bool:
    """Return whether an engine keeps its images in containerd's store, given the engine's `docker info`."""
    return "io.containerd.snapshotter" in str(info.get("DriverStatus"))


def own_directory(info: Mapping[str, Any]) -> Path | None:
    """Return the data directory of the system's containerd, or None if the engine keeps images in Docker's own."""
    if not is_used_by(info) or (info.get("Containerd") or {}).get("Address") != _SYSTEM_SOCKET:
        return None
    root = None
    with suppress(OSError, ValueError):
        root = tomllib.loads(_SYSTEM_SETTINGS.read_text(encoding="utf-8")).get("root")
    return Path(root or "/var/lib/containerd")


def blobs_of(inspected: Mapping[str, Any]) -> list[oci.Descriptor]:
    """Return the layer blobs that an inspected image's annotation lists. The engine is sure to have them."""
    annotations = (inspected.get("Descriptor") or {}).get("annotations") or {}
    with suppress(msgspec.MsgspecError):
        return msgspec.json.decode(annotations.get(_BLOBS_ANNOTATION, "[]"), type=list[oci.Descriptor])
    return []


def image_archive(config: bytes, blobs: Sequence[oci.Descriptor], sent: Sequence[Path]) -> dict[str, bytes | Path]:
    """Return the files of an OCI archive for an image whose layers are `blobs`. It includes only the files `sent`."""
    manifest = oci.manifest(oci.describe(oci.CONFIG, config), blobs)
    return _archive(oci.describe(oci.MANIFEST, manifest), {}, blobs, [config, manifest, *sent])


def supplement_archive(
    reference: str, media_type: str, manifest: bytes, blobs: Sequence[oci.Descriptor], sent: Sequence[Path]
) -> dict[str, bytes | Path]:
    """Return the files of an OCI archive that adds the blobs `sent` to a pulled image, keeping its ID and name."""
    annotations = {"io.containerd.image.name": reference}
    return _archive(oci.describe(media_type, manifest), annotations, blobs, [manifest, *sent])


def _archive(
    top: oci.Descriptor, annotations: dict[str, str], blobs: Sequence[oci.Descriptor], contents: Sequence[bytes | Path]
) -> dict[str, bytes | Path]:
    def sha256_of(content: bytes | Path) -> str:
        return content.name if isinstance(content, Path) else oci.describe("", content).digest.removeprefix("sha256:")

    annotations = annotations | {_BLOBS_ANNOTATION: msgspec.json.encode(blobs).decode()}
    return {
        **{f"blobs/sha256/{sha256_of(content)}": content for content in contents},
        "oci-layout": b'{"imageLayoutVersion": "1.0.0"}',
        "index.json": oci.index([msgspec.structs.replace(top, annotations=annotations)]),
    }
