"""Finds the published image that a cluster job should use, and attaches reports to it."""

import re
from dataclasses import dataclass

from envbuild.errors import BadInput, RegistryError, UnknownVersion
from envbuild.export.cluster.job import JobImage
from envbuild.image.registry.address import RegistryAddress, parse_address
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model import labels
from envbuild.model.lock import Lock
from envbuild.model.platform import Platform
from envbuild.model.report import Report
from envbuild.pipeline.packing import pack
from envbuild.pipeline.publish.layout import attach_report, open_repository
from envbuild.pipeline.publish.pull import tags_to_try
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked, Resolution
from envbuild.util.reporter import SILENT

_DEFAULT_COMMAND = ("python",)  # what an image runs if its project has no command
_REFERENCE = re.compile(r"(.+/[^:@/]+)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?", re.ASCII)


@dataclass(frozen=True)
class PublishedImage:
    """An image in a registry, looked up for one platform."""

    repository: Repository
    image: RemoteImage
    platform: Platform

    @property
    def source(self) -> JobImage:
        image, address = self.image, self.repository.address
        return JobImage(
            "registry",
            f"{address}@{image.top.digest}",
            environment=labels.environment_in(image.labels),
            command=() if image.command == _DEFAULT_COMMAND else image.command,
            code_directory=image.workdir if image.labels.get(labels.CARRIES) == "files" else None,
            variables=image.variables,
            plain_http=self.repository.is_plain_http,
            platform=self.platform,
        )

    def check_takes_reports(self) -> None:
        """Raise an error if a report cannot be attached to the image, so that the user learns this before the job
        queues.
        """
        if not self.source.environment:
            raise BadInput(
                f"envbuild did not make {self.source.location}, so a report cannot be attached to it. Leave --push out."
            )
        self.repository.check_writable()

    def add_report(self, report: Report, lock: Lock | None) -> None:
        """Attach a report to the image. `lock` is the lock that the checks found in it, which must match its labels."""
        if not lock or not labels.match_lock(self.image.labels, lock):
            raise RegistryError("The image's lock does not match its labels. Make and push the image again.")
        attach_report(self.repository, self.image, report)


def by_name(name: str, platform: Platform) -> PublishedImage:
    """Look up the image `REPOSITORY[:TAG][@DIGEST]` in its registry."""
    if not (match := _REFERENCE.fullmatch(name)):
        # The name is not shown, since it may contain credentials.
        raise BadInput(
            "A cluster's nodes cannot use this machine's local images. Publish the image with `envbuild push`, and "
            "give its full name in the registry, such as ghcr.io/team/images:TAG."
        )
    repository, reference = open_repository(parse_address(match[1])), match[3] or match[2] or "latest"
    if not (image := repository.image(reference)) or not image.layers:
        raise UnknownVersion(
            f"{repository.address} has no {platform.title} image {reference}. "
            f"`envbuild list --registry {repository.address}` shows what it has."
        )
    return PublishedImage(repository, image, platform)


def by_resolution(resolution: Resolution, address: RegistryAddress, *, made_by: str) -> PublishedImage:
    """Look up the image that the command `made_by` would publish now, with exactly this lock or plan and this code."""
    if resolution.project.application and not isinstance(resolution, Locked):
        raise BadInput(
            f"Without a lock, the image's tag is unknown. Give --image the name that `{made_by} --push` prints."
        )
    query = ImageQuery(resolution, pack(resolution, SILENT), exact=True)
    repository = open_repository(address)
    for tag, _ in tags_to_try(repository, query):
        if (image := repository.image(tag)) and not query.mismatch(image.labels):
            return PublishedImage(repository, image, resolution.environment.platform)
    what = (
        " with the files, commit and settings that the project has now"
        if query.archives.application
        else " as it is now"
    )
    raise UnknownVersion(
        f"{address} has no image of {resolution.environment.name}{what}. Publish it, or name an earlier one.",
        [f"{made_by} --push" if address.from_project else f"{made_by} --push --registry {address}"],
    )
