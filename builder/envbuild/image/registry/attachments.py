"""Attaching files, such as verification reports and SBOMs, to an image in a registry, and reading them back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from envbuild.errors import RegistryError
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model import oci
from envbuild.model.oci import Descriptor

_TYPE_ANNOTATION = "envbuild.attachment"


class Attachment(NamedTuple):
    """A file to attach to an image."""

    media_type: str
    content: bytes
    annotations: Mapping[str, str]


class _Stored(NamedTuple):
    manifest: Descriptor
    needs_referrers_tag: bool
    """Whether the manifest is an OCI referrer that the registry does not list by itself."""


def attach(repository: Repository, image: RemoteImage, files: Sequence[Attachment]) -> None:
    """Attach files to an image.

    Each file becomes an OCI referrer, so that other tools find it. It is also added to an index under a tag of
    envbuild's own, which works on every registry.
    """
    stored = [_store(repository, image, file) for file in files]
    if unlisted := [file.manifest for file in stored if file.needs_referrers_tag]:
        # This is the standard's fallback for registries with no referrers API. If the tag is immutable, only other
        # tools miss the file.
        tag = _referrers_tag(image)
        repository.point(tag, oci.INDEX, _index_with(repository, tag, unlisted))
    tag = _attachments_tag(image)
    index = _index_with(repository, repository.latest(tag), [file.manifest for file in stored])
    repository.move(tag, oci.INDEX, index)


def find(repository: Repository, image: RemoteImage, media_type: str) -> list[Descriptor]:
    """Return the manifests of the files of one media type that are attached to an image."""
    entries = _entries(repository, repository.latest(_attachments_tag(image)))
    return [entry for entry in entries if (entry.annotations or {}).get(_TYPE_ANNOTATION) == media_type]


def read(repository: Repository, manifest: Descriptor) -> bytes:
    """Return the content of the attached file that has this manifest."""
    if not (files := repository.content.read_manifest(manifest).layers):
        raise repository.content.client.bad_response("an attachment holds no file")
    return repository.content.read("blobs", files[0])


def is_index_tag(tag: str) -> bool:
    """Return whether a tag names a list of attachments rather than an image."""
    return tag.startswith("sha256-")


def _store(repository: Repository, image: RemoteImage, attachment: Attachment) -> _Stored:
    content, media_type = repository.content, attachment.media_type
    annotations = {**attachment.annotations, _TYPE_ANNOTATION: media_type}
    empty, file = content.put_blob(oci.EMPTY, b"{}"), content.put_blob(media_type, attachment.content)
    body = oci.manifest(empty, [file], artifact_type=media_type, subject=image.top, annotations=annotations)
    entry = replace(oci.describe(oci.MANIFEST, body), artifact_type=media_type, annotations=annotations)
    try:
        headers = content.put_manifest(entry.digest, oci.MANIFEST, body)
        return _Stored(entry, needs_referrers_tag="OCI-Subject" not in headers)
    except RegistryError as error:
        if error.status not in (400, 405, 415):
            raise
    # GitLab accepts only the media types that it knows, so there the file is stored as an image with one layer.
    config, layer = replace(empty, media_type=oci.CONFIG), replace(file, media_type=oci.LAYER)
    body = oci.manifest(config, [layer], annotations=annotations)
    entry = replace(oci.describe(oci.MANIFEST, body), annotations=annotations)
    content.put_manifest(entry.digest, oci.MANIFEST, body)
    return _Stored(entry, needs_referrers_tag=False)


def _entries(repository: Repository, tag: str) -> list[Descriptor]:
    reply = repository.content.get("manifests", tag)
    return (repository.content.client.decode(reply.body, oci.Manifest).manifests or []) if reply else []


def _index_with(repository: Repository, tag: str, added: Sequence[Descriptor]) -> bytes:
    """Return an index of the entries that a tag lists now, followed by `added`."""
    return oci.index({entry.digest: entry for entry in (*_entries(repository, tag), *added)}.values())


def _referrers_tag(image: RemoteImage) -> str:
    return image.top.digest.replace(":", "-")


def _attachments_tag(image: RemoteImage) -> str:
    return f"{_referrers_tag(image)}.envbuild"
