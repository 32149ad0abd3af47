"""Reading an image back out of the engine, with `docker save`."""

import hashlib
import json
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import docker

from envbuild.cache import tars
from envbuild.errors import BuildFailed
from envbuild.runtime.engine.client import engine_errors, failure


class SavedImage(NamedTuple):
    """An image's configuration and layers, in files that are named by their sha256."""

    image: str
    config: Path
    layers: list[Path | None]
    """The layers as the engine stores them, possibly compressed. A layer that the engine did not export is None."""

    def layer(self, number: int) -> Path:
        if path := self.layers[number]:
            return path
        # containerd's store skips a layer in a pull if another image has it, and then cannot export it.
        raise BuildFailed(
            f"The engine cannot save all layers of {self.image}, which was pulled. Build it here with --rebuild; "
            "or for a base image, remove the images that share its layers and pull it again."
        )


def save(engine: docker.APIClient, image: str, directory: Path) -> SavedImage:
    """Export an image's configuration and layers into a directory."""
    files: dict[str, Path] = {}
    links: dict[str, str] = {}
    with tar_stream(engine, f"images/{image}/get", {}, f"reading {image}") as stream:
        for info, content in tars.read(stream):
            if content:
                files[info.name] = _write(content, directory)
            elif info.issym():  # a layer that the image has twice
                links[info.name] = posixpath.normpath(posixpath.join(posixpath.dirname(info.name), info.linkname))
    listing = json.loads(files["manifest.json"].read_bytes())[0]
    return SavedImage(image, files[listing["Config"]], [files.get(links.get(name, name)) for name in listing["Layers"]])


@contextmanager
def tar_stream(engine: docker.APIClient, path: str, query: dict[str, str], doing: str) -> Iterator[object]:
    """Yield the engine's response to a GET request as a file, which tarfile needs. docker-py gives only chunks."""
    url, headers = f"{engine.base_url}/v{engine.api_version}/{path}", {"Accept-Encoding": "identity"}
    with engine_errors(doing), engine.get(url, params=query, headers=headers, stream=True) as reply:
        if not reply.ok:
            raise failure(doing, reply.text)
        yield reply.raw


def _write(content: IO[bytes], directory: Path) -> Path:
    digest = hashlib.sha256()
    with (directory / "partial").open("wb") as file:
        while chunk := content.read(1 << 20):
            digest.update(chunk)
            file.write(chunk)
    return (directory / "partial").replace(directory / digest.hexdigest())
