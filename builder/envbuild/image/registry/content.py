"""Reading and writing the blobs and manifests of a repository, with their digests checked."""

import hashlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Literal
from urllib.parse import urlencode

from envbuild.errors import RegistryError
from envbuild.image.registry.client import Client, Reply
from envbuild.model import oci
from envbuild.model.oci import Descriptor

IMMUTABLE_TAG_STATUSES = (400, 401, 403, 405, 409, 412)
"""The HTTP statuses with which registries refuse to overwrite a tag. They do not agree on one."""

_DOCKER = "application/vnd.docker.distribution.manifest"
# Without all of these, GHCR and Docker Hub answer 404 for an image that they have.
_ACCEPT = {"Accept": f"{oci.INDEX}, {oci.MANIFEST}, {_DOCKER}.list.v2+json, {_DOCKER}.v2+json"}
_SECONDS_BEFORE_UPLOADS = (0, 1, 5)

_Collection = Literal["manifests", "blobs"]


class RepositoryContent:
    """The blobs and manifests of one repository."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def digest(self, tag: str) -> str | None:
        """Return the digest that a tag points at, or None if there is no such tag.

        Unlike reading the manifest, this does not count against Docker Hub's rate limit.
        """
        if not (reply := self.client.call("HEAD", f"manifests/{tag}", headers=_ACCEPT)):
            return None
        if digest := reply.headers.get("Docker-Content-Digest"):
            return digest
        reply = self.get("manifests", tag)  # older registries leave the header out
        return oci.describe(oci.MANIFEST, reply.body).digest if reply else None

    def get(self, collection: _Collection, reference: str) -> Reply | None:
        """Fetch a manifest or a small blob by tag or digest. Return None if the repository does not have it."""
        headers = _ACCEPT if collection == "manifests" else None
        reply = self.client.call("GET", f"{collection}/{reference}", headers=headers)
        if reply and ":" in reference and oci.describe("", reply.body).digest != reference:
            raise self.client.bad_response(f"the content of {reference} does not match its digest")
        return reply

    def read(self, collection: _Collection, descriptor: Descriptor) -> bytes:
        """Return a manifest or a small blob that another manifest refers to, and that must therefore exist."""
        if not (reply := self.get(collection, descriptor.digest)):
            raise self.client.bad_response(f"it lacks {descriptor.digest}, which one of its manifests refers to")
        return reply.body

    def read_manifest(self, descriptor: Descriptor) -> oci.Manifest:
        return self.client.decode(self.read("manifests", descriptor), oci.Manifest)

    def has(self, blob: Descriptor) -> bool:
        return self.client.call("HEAD", f"blobs/{blob.digest}") is not None

    def download(self, blob: Descriptor, path: Path, advance: Callable[[int], None]) -> None:
        """Write a large blob to a file, and check its digest. `advance` is told how many bytes have arrived."""
        digest = hashlib.sha256()
        with self.client.stream(f"blobs/{blob.digest}") as chunks, path.open("wb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
                advance(file.tell())
                if file.tell() > blob.size:
                    break
        if f"sha256:{digest.hexdigest()}" != blob.digest:
            raise self.client.bad_response(f"the content of {blob.digest} does not match its digest")

    def upload(self, blob: Descriptor, content: bytes | IO[bytes]) -> None:
        """Store a blob. An interrupted upload cannot be resumed, so it is started again, up to three times in all."""
        failure = RegistryError(f"{self.client.address.host} lost the upload of {blob.digest}. Push again.")
        for seconds in _SECONDS_BEFORE_UPLOADS:
            time.sleep(seconds)
            url = self._start_upload(blob)
            try:
                if self.client.call("PUT", url, headers={"Content-Type": "application/octet-stream"}, body=content):
                    return
            except RegistryError as error:
                if error.status in (403, 413):
                    raise
                failure = error
            if self.has(blob):  # only the reply was lost
                return
        raise failure

    def put_blob(self, media_type: str, content: bytes) -> Descriptor:
        """Store a small blob, and return its descriptor."""
        blob = oci.describe(media_type, content)
        self.upload(blob, content)
        return blob

    def put_manifest(self, reference: str, media_type: str, body: bytes) -> Mapping[str, str]:
        """Store a manifest under a tag or its digest, and return the headers of the reply."""
        try:
            return self._write("PUT", f"manifests/{reference}", {"Content-Type": media_type}, body).headers
        except RegistryError as error:
            # A request is repeated if its reply is lost, and a registry with immutable tags refuses the repetition.
            if error.status in IMMUTABLE_TAG_STATUSES and self.digest(reference) == oci.describe("", body).digest:
                return {}
            raise

    def _start_upload(self, blob: Descriptor) -> str:
        url = self._write("POST", "blobs/uploads/").headers.get("Location", "")
        return url + ("&" if "?" in url else "?") + urlencode({"digest": blob.digest})

    def _write(self, method: str, path: str, headers: Mapping[str, str] | None = None, body: bytes = b"") -> Reply:
        if reply := self.client.call(method, path, headers=headers, body=body):
            return reply
        address = self.client.address
        raise RegistryError(f"{address.host} has no repository {address.path}. Create it there first.")
