"""containerd's image store, the default from Docker 29: what it takes in an archive, and where it keeps that.

It wants every layer of a Docker archive, but lets an OCI archive leave out the blobs that it holds. The manifest must
still give their digests and sizes, which the API does not tell. So an image that we load lists them in an annotation.
A pulled image has none, and rightly: a pull skips the blobs of layers that are unpacked already.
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
_SYSTEM_SOCKET = "/run/containerd/containerd.sock"
_SYSTEM_SETTINGS = Path("/etc/containerd/config.toml")


def is_store_of(engine: Mapping[str, Any]) -> bool:
    """Whether an engine, as `docker info` describes it, keeps its images there."""
    return "io.containerd.snapshotter" in str(engine.get("DriverStatus"))


def own_folder(engine: Mapping[str, Any]) -> Path | None:
    """The system's containerd keeps images in a folder of its own. One that Docker starts keeps them in Docker's."""
    if not is_store_of(engine) or (engine.get("Containerd") or {}).get("Address") != _SYSTEM_SOCKET:
        return None
    root = None
    with suppress(OSError, ValueError):
        root = tomllib.loads(_SYSTEM_SETTINGS.read_text(encoding="utf-8")).get("root")
    return Path(root or "/var/lib/containerd")


def blobs_of(image: Mapping[str, Any]) -> list[Blob]:
    """The layers of an inspected image that the engine is sure to hold as blobs."""
    annotations = (image.get("Descriptor") or {}).get("annotations") or {}
    with suppress(ValueError, TypeError):
        return list(json.loads(annotations.get(_ANNOTATION, "[]")))
    return []


def blob_of(layer: Path, unpacked: str) -> Blob:
    """Describe a file that is named by its sha256. `unpacked` is the digest of the tar file that it is, or holds."""
    digest = f"sha256:{layer.name}"
    kind = "layer.v1.tar" if digest == unpacked else "layer.v1.tar+gzip"
    return {"mediaType": _TYPE + kind, "digest": digest, "size": layer.stat().st_size}


def archive(config: bytes, blobs: Sequence[Blob], sent: Sequence[Path]) -> dict[str, bytes | Path]:
    """The files of an OCI archive of an image with these layers, of which it carries only `sent`."""
    files: dict[str, bytes | Path] = {f"blobs/sha256/{path.name}": path for path in sent}

    def add(content: bytes, kind: str) -> Blob:
        sha256 = hashlib.sha256(content).hexdigest()
        files[f"blobs/sha256/{sha256}"] = content
        return {"mediaType": _TYPE + kind, "digest": f"sha256:{sha256}", "size": len(content)}

    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}manifest.v1+json",
        "config": add(config, "config.v1+json"),
        "layers": blobs,
    }
    top = add(json.dumps(manifest).encode(), "manifest.v1+json") | {"annotations": {_ANNOTATION: json.dumps(blobs)}}
    return files | {
        "oci-layout": b'{"imageLayoutVersion": "1.0.0"}',
        "index.json": json.dumps({"schemaVersion": 2, "manifests": [top]}).encode(),
    }
