"""containerd's image store, the default from Docker 29: what it takes in an archive, and where it keeps that.

It wants every layer of a Docker archive, but lets an OCI archive leave out the blobs that it holds. The manifest must
still give their digests and sizes, which the API does not tell. So an image that envbuild loads or pulls lists them in
an annotation. An image from `docker pull` has none, since that skips the blobs of layers that are unpacked already.
"""

import hashlib
import json
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

Blob = dict[str, Any]
"""An OCI descriptor."""

ANNOTATED_FROM = "1.48"
"""The API of Docker 28, the first whose `inspect` shows annotations."""

_ANNOTATION = "envbuild.blobs"
_TYPE = "application/vnd.oci.image."
_COMPRESSIONS = {b"\x1f\x8b": "+gzip", b"\x28\xb5\x2f\xfd": "+zstd"}
_SYSTEM_SOCKET = "/run/containerd/containerd.sock"
_SYSTEM_SETTINGS = Path("/etc/containerd/config.toml")


def is_cache_of(engine: Mapping[str, Any]) -> bool:
    """Whether an engine, as `docker info` describes it, keeps its images there."""
    return "io.containerd.snapshotter" in str(engine.get("DriverStatus"))


def own_directory(engine: Mapping[str, Any]) -> Path | None:
    """The system's containerd keeps images in a directory of its own. One that Docker starts keeps them in Docker's."""
    if not is_cache_of(engine) or (engine.get("Containerd") or {}).get("Address") != _SYSTEM_SOCKET:
        return None
    root = None
    with suppress(OSError, ValueError):
        root = tomllib.loads(_SYSTEM_SETTINGS.read_text(encoding="utf-8")).get("root")
    return Path(root or "/var/lib/containerd")


def blobs_of(image: Mapping[str, Any]) -> list[Blob]:
    """The layers of an inspected image that the engine is sure to hold as blobs."""
    annotations = (image.get("Descriptor") or {}).get("annotations") or {}
    with suppress(ValueError, TypeError, KeyError):
        listed = json.loads(annotations.get(_ANNOTATION, "[]"))
        return [{key: blob[key] for key in ("mediaType", "digest", "size")} for blob in listed]
    return []


def blob_of(layer: Path) -> Blob:
    """Describe a layer's file, which is named by its sha256 and may be compressed."""
    return {"mediaType": media_type_of(layer), "digest": f"sha256:{layer.name}", "size": layer.stat().st_size}


def media_type_of(layer: Path) -> str:
    """Return the OCI media type of a layer's file, judged by its first bytes."""
    with layer.open("rb") as file:
        start = file.read(4)
    compression = next((name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), "")
    return f"{_TYPE}layer.v1.tar{compression}"


def archive(config: bytes, blobs: Sequence[Blob], sent: Sequence[Path]) -> dict[str, bytes | Path]:
    """The files of an OCI archive of an image with these layers, of which it carries only `sent`."""
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}manifest.v1+json",
        "config": _describe(config, f"{_TYPE}config.v1+json"),
        "layers": blobs,
    }
    body = json.dumps(manifest).encode()
    return _layout(_describe(body, f"{_TYPE}manifest.v1+json"), blobs, [config, body, *sent])


def supplement(
    reference: str, media_type: str, manifest: bytes, blobs: Sequence[Blob], sent: Sequence[Path]
) -> dict[str, bytes | Path]:
    """The files of an OCI archive that adds the blobs `sent` to a pulled image, which keeps its ID and its name."""
    top = _describe(manifest, media_type) | {"annotations": {"io.containerd.image.name": reference}}
    return _layout(top, blobs, [manifest, *sent])


def _describe(content: bytes, media_type: str) -> Blob:
    return {"mediaType": media_type, "digest": f"sha256:{hashlib.sha256(content).hexdigest()}", "size": len(content)}


def _layout(top: Blob, blobs: Sequence[Blob], contents: Sequence[bytes | Path]) -> dict[str, bytes | Path]:
    files: dict[str, bytes | Path] = {
        f"blobs/sha256/{content.name if isinstance(content, Path) else hashlib.sha256(content).hexdigest()}": content
        for content in contents
    }
    top = top | {"annotations": top.get("annotations", {}) | {_ANNOTATION: json.dumps(blobs)}}
    return files | {
        "oci-layout": b'{"imageLayoutVersion": "1.0.0"}',
        "index.json": json.dumps({"schemaVersion": 2, "manifests": [top]}).encode(),
    }
