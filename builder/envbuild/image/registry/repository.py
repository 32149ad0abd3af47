"""What a repository holds: tags, images, and the files attached to an image."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Annotated, NamedTuple
from urllib.parse import urlencode

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from envbuild.errors import RegistryError
from envbuild.image.registry.client import Client, Reply
from envbuild.image.registry.logins import login_for
from envbuild.image.registry.tags import highest, successor
from envbuild.model.platform import LINUX_AMD64

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_INDEX = "application/vnd.oci.image.index.v1+json"
_CONFIG = "application/vnd.oci.image.config.v1+json"
_LAYER = "application/vnd.oci.image.layer.v1.tar"
GZIP_LAYER, ZSTD_LAYER = f"{_LAYER}+gzip", f"{_LAYER}+zstd"
_EMPTY = "application/vnd.oci.empty.v1+json"
_BYTES = "application/octet-stream"
_KIND = "envbuild.attachment"
_DOCKER = "application/vnd.docker.distribution.manifest"
# Without all of these, GHCR and Docker Hub answer 404 for an image that they have.
_ACCEPT = {"Accept": f"{_INDEX}, {_MANIFEST}, {_DOCKER}.list.v2+json, {_DOCKER}.v2+json"}
_MAX_PAGES = 1000
_SECONDS_BEFORE_UPLOADS = (0, 1, 5)
_REFUSALS_TO_OVERWRITE = (400, 401, 403, 405, 409, 412)  # registries do not agree on a status
_MOST_SUCCESSORS_TRIED = 5


class Descriptor(Struct, frozen=True, rename="camel", omit_defaults=True):
    """An OCI descriptor: a reference to a manifest or a blob."""

    media_type: str
    digest: Annotated[str, Meta(pattern=r"^sha256:[0-9a-f]{64}\Z")]
    size: int
    artifact_type: str | None = None
    annotations: dict[str, str] | None = None
    platform: dict[str, object] | None = None


class _Manifest(Struct, rename="camel", omit_defaults=True):
    """The manifest of an image, an attachment or an index. One of Docker's first schema has none of these parts."""

    schema_version: int
    media_type: str | None = None
    artifact_type: str | None = None
    config: Descriptor | None = None
    layers: list[Descriptor] | None = None
    manifests: list[Descriptor] | None = None
    subject: Descriptor | None = None
    annotations: dict[str, str] | None = None


class _Settings(Struct):
    labels: dict[str, str] | None = msgspec.field(default=None, name="Labels")
    entrypoint: list[str] | None = msgspec.field(default=None, name="Entrypoint")
    command: list[str] | None = msgspec.field(default=None, name="Cmd")
    workdir: str | None = msgspec.field(default=None, name="WorkingDir")
    variables: list[str] | None = msgspec.field(default=None, name="Env")


class _Layers(Struct):
    diff_ids: list[str] | None = None


class _Config(Struct):
    created: str = ""
    config: _Settings | None = None
    rootfs: _Layers | None = None


class _Tags(Struct):
    tags: list[str] | None = None


@dataclass(frozen=True)
class RemoteImage:
    """An image in a registry."""

    top: Descriptor
    """What its tags point at: its manifest, or an index that holds that."""
    manifest: bytes
    labels: dict[str, str]
    layers: tuple[str, ...]
    """Their digests when unpacked, as an engine gives them."""
    size: int
    """To download."""
    created: str
    command: tuple[str, ...] = ()
    """What it runs when it is given none, with its entry point."""
    workdir: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    blobs: tuple[Descriptor, ...] = ()
    """Its layers as they are stored."""


class Attachment(NamedTuple):
    """A file to attach to an image."""

    kind: str
    """Its media type."""
    content: bytes
    annotations: Mapping[str, str]


class Repository:
    """The images and attachments of one repository."""

    def __init__(self, client: Client) -> None:
        self._client, self.address = client, client.address
        self._listed_tags: list[str] | None = None

    def credentials(self) -> dict[str, str]:
        """Read Docker's current credentials for the registry, for the engine to pull with."""
        return login_for(self.address)

    @property
    def is_plain_http(self) -> bool:
        return self._client.is_plain_http

    def tags(self) -> list[str]:
        """Every well-formed tag."""
        pages = (self._client.decode(page, _Tags).tags or () for page in self._pages("tags/list?n=1000"))
        self._listed_tags = [tag for page in pages for tag in page if re.fullmatch(r"\w[\w.-]{0,127}", tag, re.ASCII)]
        return self._listed_tags

    def digest(self, tag: str) -> str | None:
        """The digest that a tag points at, or None if there is no such tag.

        Unlike `image`, this does not count against Docker Hub's limit.
        """
        if not (reply := self._client.call("HEAD", f"manifests/{tag}", headers=_ACCEPT)):
            return None
        if digest := reply.headers.get("Docker-Content-Digest"):
            return digest
        reply = self._get("manifests", tag)  # older registries leave the header out
        return _describe(_MANIFEST, reply.body).digest if reply else None

    def latest(self, tag: str) -> str:
        """Return the name that stands for a moving tag: the tag itself, or its last successor."""
        return successor(tag, self._last_number(tag))

    def _last_number(self, tag: str) -> int:
        """The list of tags bridges successors that were deleted. It is read once, so later ones are probed for."""
        if self._listed_tags is None:
            try:
                self.tags()
            except RegistryError as error:
                if error.status not in (401, 403, 405):  # credentials may allow pulling and not listing
                    raise
                self._listed_tags = []
        first = highest(self._listed_tags or (), tag)
        for number in range(first, first + _MAX_PAGES):
            if not self.digest(successor(tag, number + 1)):
                return number
        raise self._client.garbled("it claims to have every tag")

    def image(self, reference: str) -> RemoteImage | None:
        """The image for our platform under a tag or a digest, if there is one."""
        if not (reply := self._get("manifests", reference)):
            return None
        manifest = self._client.decode(reply.body, _Manifest)
        top = _describe(manifest.media_type or reply.headers.get("Content-Type", _MANIFEST), reply.body)
        for entry in manifest.manifests or ():
            platform = entry.platform or {}
            if platform.get("os") == "linux" and platform.get("architecture") == LINUX_AMD64.architecture:
                manifest = self._client.decode(self._part("manifests", entry), _Manifest)
                break
        if not manifest.config or not manifest.config.media_type.endswith((".image.v1+json", "image.config.v1+json")):
            return RemoteImage(top, reply.body, labels={}, layers=(), size=0, created="")
        config = self._client.decode(self._part("blobs", manifest.config), _Config)
        settings, layers = config.config or _Settings(), config.rootfs and config.rootfs.diff_ids
        return RemoteImage(
            top,
            reply.body,
            labels=settings.labels or {},
            layers=tuple(layers or ()),
            size=sum(layer.size for layer in manifest.layers or ()),
            created=config.created,
            command=(*(settings.entrypoint or ()), *(settings.command or ())),
            workdir=settings.workdir,
            variables=dict(pair.partition("=")[::2] for pair in settings.variables or ()),
            blobs=tuple(manifest.layers or ()),
        )

    def has(self, blob: Descriptor) -> bool:
        return self._client.call("HEAD", f"blobs/{blob.digest}") is not None

    def download(self, blob: Descriptor, path: Path, advance: Callable[[int], None]) -> None:
        """Write a large blob to a file, and check its digest."""
        digest = hashlib.sha256()
        with self._client.stream(f"blobs/{blob.digest}") as chunks, path.open("wb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
                advance(file.tell())
                if file.tell() > blob.size:
                    break
        if f"sha256:{digest.hexdigest()}" != blob.digest:
            raise self._client.garbled(f"{blob.digest} has other content than its digest says")

    def upload(self, blob: Descriptor, content: bytes | IO[bytes]) -> None:
        """Store a blob. An upload that breaks off cannot be resumed, so a new one is started."""
        failure = RegistryError(f"{self.address.host} lost the upload of {blob.digest}. Push again.")
        for wait in _SECONDS_BEFORE_UPLOADS:
            time.sleep(wait)
            location = self._place_for(blob)
            try:
                if self._client.call("PUT", location, headers={"Content-Type": _BYTES}, body=content):
                    return
            except RegistryError as error:
                if error.status in (403, 413):
                    raise
                failure = error
            if self.has(blob):  # only the reply was lost
                return
        raise failure

    def put_image(self, config: bytes, blobs: Sequence[Descriptor]) -> RemoteImage | None:
        """Make an untagged image of layers that the repository has, and read it back."""
        body = msgspec.json.encode(_Manifest(2, _MANIFEST, config=self._upload(_CONFIG, config), layers=list(blobs)))
        digest = _describe(_MANIFEST, body).digest
        self._put_manifest(digest, _MANIFEST, body)
        return self.image(digest)

    def tag_once(self, image: RemoteImage, tag: str) -> bool:
        """Write a tag that never moves, unless it exists. Return whether it now names the image."""
        if earlier := self.digest(tag):
            return earlier == image.top.digest
        return self._point(tag, image.top.media_type, image.manifest)

    def move_tag(self, image: RemoteImage, tag: str) -> str:
        """Point a moving tag at an image, and return the name that was written: the tag, or a successor."""
        return self._move(tag, image.top.media_type, image.manifest)

    def _move(self, tag: str, kind: str, body: bytes) -> str:
        last = self._last_number(tag)
        for number in range(last, last + _MOST_SUCCESSORS_TRIED):  # another push may take the next one first
            if self._point(name := successor(tag, number), kind, body):
                return name
        raise RegistryError(f"Other pushes to {self.address} keep taking the tag {tag}. Push again.")

    def _point(self, tag: str, kind: str, body: bytes) -> bool:
        """Point a tag at a manifest. Return False if the tag exists and the registry does not let it change."""
        if self.digest(tag) == _describe(kind, body).digest:
            return True
        try:
            self._put_manifest(tag, kind, body)
        except RegistryError as error:
            if error.status not in _REFUSALS_TO_OVERWRITE or not self.digest(tag):
                raise
            return False
        return True

    def check_writable(self) -> None:
        """Raise unless we may push, by storing the empty file that every attachment refers to.

        A token may grant less than was asked.
        """
        self._upload(_EMPTY, b"{}")

    def attach(self, image: RemoteImage, files: Sequence[Attachment]) -> None:
        """Attach files to an image.

        Each is an OCI referrer, for other tools to find, and is in a list of our own, which every registry can keep.
        """
        stored = [self._put_attachment(image, file) for file in files]
        if unlisted := [entry for entry, needs_listing in stored if needs_listing]:
            # The standard's way, with no referrers API. If the tag cannot change, only other tools miss the file.
            self._point(_referrers_tag(image), _INDEX, self._list_with(_referrers_tag(image), unlisted))
        ours = _attachments_tag(image)
        self._move(ours, _INDEX, self._list_with(self.latest(ours), [entry for entry, _ in stored]))

    def _put_attachment(self, image: RemoteImage, attachment: Attachment) -> tuple[Descriptor, bool]:
        """Store a file. Return its descriptor, and whether it is a referrer that the registry does not list itself."""
        kind, notes = attachment.kind, {**attachment.annotations, _KIND: attachment.kind}
        empty, file = self._upload(_EMPTY, b"{}"), self._upload(kind, attachment.content)
        body = msgspec.json.encode(
            _Manifest(
                2, _MANIFEST, artifact_type=kind, config=empty, layers=[file], subject=image.top, annotations=notes
            )
        )
        entry = replace(_describe(_MANIFEST, body), artifact_type=kind, annotations=notes)
        try:
            return entry, "OCI-Subject" not in self._put_manifest(entry.digest, _MANIFEST, body)
        except RegistryError as error:
            if error.status not in (400, 405, 415):
                raise
        # GitLab takes only the media types that it knows, so there the file poses as an image.
        config, layer = replace(empty, media_type=_CONFIG), replace(file, media_type=_LAYER)
        body = msgspec.json.encode(_Manifest(2, _MANIFEST, config=config, layers=[layer], annotations=notes))
        entry = replace(_describe(_MANIFEST, body), annotations=notes)
        self._put_manifest(entry.digest, _MANIFEST, body)
        return entry, False

    def attachments(self, image: RemoteImage, kind: str) -> list[Descriptor]:
        """The files of one kind that are attached to an image."""
        entries = self._list(self.latest(_attachments_tag(image)))
        return [entry for entry in entries if (entry.annotations or {}).get(_KIND) == kind]

    def read(self, attachment: Descriptor) -> bytes:
        """The content of an attached file."""
        if not (files := self._client.decode(self._part("manifests", attachment), _Manifest).layers):
            raise self._client.garbled("an attachment holds no file")
        return self._part("blobs", files[0])

    def _list(self, tag: str) -> list[Descriptor]:
        reply = self._get("manifests", tag)
        return (self._client.decode(reply.body, _Manifest).manifests or []) if reply else []

    def _list_with(self, tag: str, added: Sequence[Descriptor]) -> bytes:
        """Return an index of what a tag lists now and these entries."""
        entries = {entry.digest: entry for entry in (*self._list(tag), *added)}
        return msgspec.json.encode(_Manifest(2, _INDEX, manifests=list(entries.values())))

    def _pages(self, path: str | None) -> Iterator[bytes]:
        for number in range(_MAX_PAGES):
            if path is None:
                return
            if not (reply := self._client.call("GET", path)):
                if number:
                    raise self._client.garbled("a page of a list is missing")
                return
            yield reply.body
            path = reply.next_page
        raise self._client.garbled(f"a list has over {_MAX_PAGES} pages")

    def _get(self, kind: str, reference: str) -> Reply | None:
        reply = self._client.call("GET", f"{kind}/{reference}", headers=_ACCEPT if kind == "manifests" else None)
        if reply and ":" in reference and _describe("", reply.body).digest != reference:
            raise self._client.garbled(f"{reference} has other content than its digest says")
        return reply

    def _part(self, kind: str, part: Descriptor) -> bytes:
        if not (reply := self._get(kind, part.digest)):
            raise self._client.garbled(f"it lacks {part.digest}, which it refers to")
        return reply.body

    def _upload(self, kind: str, content: bytes) -> Descriptor:
        file = _describe(kind, content)
        self.upload(file, content)
        return file

    def _place_for(self, blob: Descriptor) -> str:
        location = self._write("POST", "blobs/uploads/").headers.get("Location", "")
        return location + ("&" if "?" in location else "?") + urlencode({"digest": blob.digest})

    def _put_manifest(self, reference: str, kind: str, body: bytes) -> Mapping[str, str]:
        """Store a manifest, and return the headers of the reply."""
        try:
            return self._write("PUT", f"manifests/{reference}", kind, body).headers
        except RegistryError as error:
            # A request is repeated if its reply is lost, and a registry with immutable tags refuses the repetition.
            if error.status in _REFUSALS_TO_OVERWRITE and self.digest(reference) == _describe(kind, body).digest:
                return {}
            raise

    def _write(self, method: str, path: str, kind: str | None = None, body: bytes = b"") -> Reply:
        if reply := self._client.call(method, path, headers={"Content-Type": kind} if kind else None, body=body):
            return reply
        raise RegistryError(f"{self.address.host} has no repository {self.address.path}. Create it there first.")


def _referrers_tag(image: RemoteImage) -> str:
    return image.top.digest.replace(":", "-")


def _attachments_tag(image: RemoteImage) -> str:
    return f"{_referrers_tag(image)}.envbuild"


def _describe(kind: str, content: bytes) -> Descriptor:
    return Descriptor(kind, f"sha256:{hashlib.sha256(content).hexdigest()}", len(content))
