"""The images and tags of one repository in a container registry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct

from envbuild.errors import RegistryError
from envbuild.image.registry.client import Client
from envbuild.image.registry.content import IMMUTABLE_TAG_STATUSES, RepositoryContent
from envbuild.image.registry.credentials import credentials_for
from envbuild.image.registry.tags import highest, successor
from envbuild.model import oci
from envbuild.model.oci import Descriptor
from envbuild.model.platform import LINUX_AMD64, Platform

_MAX_PAGES = 1000
_MAX_SUCCESSORS_TRIED = 5


class _Settings(Struct):
    labels: dict[str, str] | None = msgspec.field(default=None, name="Labels")
    entrypoint: list[str] | None = msgspec.field(default=None, name="Entrypoint")
    command: list[str] | None = msgspec.field(default=None, name="Cmd")
    workdir: str | None = msgspec.field(default=None, name="WorkingDir")
    variables: list[str] | None = msgspec.field(default=None, name="Env")


class _RootFs(Struct):
    diff_ids: list[str] | None = None


class _ImageConfig(Struct):
    created: str = ""
    config: _Settings | None = None
    rootfs: _RootFs | None = None


class _TagPage(Struct):
    tags: list[str] | None = None


@dataclass(frozen=True)
class RemoteImage:
    """An image in a registry."""

    top: Descriptor
    """The document that the image's tags point at: its manifest, or an index that lists the manifest."""
    manifest: bytes
    """The bytes of the document that `top` describes."""
    labels: dict[str, str]
    layers: tuple[str, ...]
    """The digests of the uncompressed layers, as an engine reports them."""
    size: int
    """The number of bytes to download."""
    created: str
    command: tuple[str, ...] = ()
    """The image's entry point followed by its default command."""
    workdir: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    blobs: tuple[Descriptor, ...] = ()
    """The layers as the registry stores them, usually compressed."""


class Repository:
    """The images and tags of one repository. `content` gives access to its blobs and manifests."""

    def __init__(self, client: Client) -> None:
        self._client, self.address, self.content = client, client.address, RepositoryContent(client)
        self._listed_tags: list[str] | None = None

    def credentials(self) -> dict[str, str]:
        """Read Docker's current credentials for the registry, for the engine to pull with."""
        return credentials_for(self.address)

    @property
    def is_plain_http(self) -> bool:
        return self._client.is_plain_http

    def check_writable(self) -> None:
        """Raise an error unless the credentials allow a push.

        A token may grant less than was requested, so this stores the empty blob that every attachment refers to.
        """
        self.content.put_blob(oci.EMPTY, b"{}")

    def image(self, reference: str, platform: Platform = LINUX_AMD64) -> RemoteImage | None:
        """Return the image that has this tag or digest, if any. `platform` chooses among the images of an index."""
        if not (reply := self.content.get("manifests", reference)):
            return None
        manifest = self._client.decode(reply.body, oci.Manifest)
        top = oci.describe(manifest.media_type or reply.headers.get("Content-Type", oci.MANIFEST), reply.body)
        for entry in manifest.manifests or ():
            built_for = entry.platform or {}
            if built_for.get("os") == "linux" and built_for.get("architecture") == platform.architecture:
                manifest = self.content.read_manifest(entry)
                break
        if not manifest.config or not manifest.config.media_type.endswith((".image.v1+json", "image.config.v1+json")):
            return RemoteImage(top, reply.body, labels={}, layers=(), size=0, created="")
        config = self._client.decode(self.content.read("blobs", manifest.config), _ImageConfig)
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
            variables=oci.parse_env(settings.variables),
            blobs=tuple(manifest.layers or ()),
        )

    def put_image(self, config: bytes, blobs: Sequence[Descriptor]) -> RemoteImage | None:
        """Create an untagged image from layers that the repository has, and read it back."""
        body = oci.manifest(self.content.put_blob(oci.CONFIG, config), blobs)
        digest = oci.describe(oci.MANIFEST, body).digest
        self.content.put_manifest(digest, oci.MANIFEST, body)
        return self.image(digest)

    def tags(self) -> list[str]:
        """Return every well-formed tag in the repository."""
        pages = (self._client.decode(page, _TagPage).tags or () for page in self._pages("tags/list?n=1000"))
        self._listed_tags = [tag for page in pages for tag in page if re.fullmatch(r"\w[\w.-]{0,127}", tag, re.ASCII)]
        return self._listed_tags

    def digest(self, tag: str) -> str | None:
        """Return the digest that a tag points at, or None if there is no such tag."""
        return self.content.digest(tag)

    def latest(self, tag: str) -> str:
        """Return the current name of a moving tag: the tag itself or, where tags are immutable, its last successor."""
        return successor(tag, self._last_number(tag))

    def tag_once(self, image: RemoteImage, tag: str) -> bool:
        """Tag an image unless the tag exists. Return whether the tag now names this image."""
        if earlier := self.digest(tag):
            return earlier == image.top.digest
        return self.point(tag, image.top.media_type, image.manifest)

    def move_tag(self, image: RemoteImage, tag: str) -> str:
        """Point a moving tag at an image, and return the name that was written: the tag, or a successor."""
        return self.move(tag, image.top.media_type, image.manifest)

    def move(self, tag: str, media_type: str, body: bytes) -> str:
        """Point a moving tag at a manifest or an index, and return the name that was written."""
        last = self._last_number(tag)
        for number in range(last, last + _MAX_SUCCESSORS_TRIED):  # another push may take the next name first
            if self.point(name := successor(tag, number), media_type, body):
                return name
        raise RegistryError(f"Other pushes to {self.address} keep taking the tag {tag}. Push again.")

    def point(self, tag: str, media_type: str, body: bytes) -> bool:
        """Point a tag at a manifest or an index. Return False if the tag exists and is immutable."""
        if self.digest(tag) == oci.describe(media_type, body).digest:
            return True
        try:
            self.content.put_manifest(tag, media_type, body)
        except RegistryError as error:
            if error.status not in IMMUTABLE_TAG_STATUSES or not self.digest(tag):
                raise
            return False
        return True

    def _last_number(self, tag: str) -> int:
        # The list of tags bridges any successors that were deleted. It is read once, so newer ones are probed for.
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
        raise self._client.bad_response("it claims to have every tag")

    def _pages(self, path: str | None) -> Iterator[bytes]:
        for number in range(_MAX_PAGES):
            if path is None:
                return
            if not (reply := self._client.call("GET", path)):
                if number:
                    raise self._client.bad_response("a page of the tag list is missing")
                return
            yield reply.body
            path = reply.next_page
        raise self._client.bad_response(f"the tag list has over {_MAX_PAGES} pages")
