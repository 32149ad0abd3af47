"""Finding the image in a registry that a job is to name, and adding a report to it."""

import re
from dataclasses import dataclass

from envbuild.errors import BadInput, RegistryError, UnknownVersion
from envbuild.export.cluster.job import JobImage
from envbuild.image.registry.address import RegistryAddress, parse_address
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model import labels
from envbuild.model.lock import Lock
from envbuild.model.report import Report
from envbuild.pipeline import Goal
from envbuild.pipeline.code import with_code
from envbuild.pipeline.packing import with_application
from envbuild.pipeline.publish.layout import attach_report, open_repository
from envbuild.pipeline.publish.matching import Matcher
from envbuild.pipeline.publish.pull import tags_to_try
from envbuild.services import Services
from envbuild.util.reporter import SILENT

_PROMPT = ("python",)  # what an image runs if its project has no command
_REFERENCE = re.compile(r"(.+/[^:@/]+)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?", re.ASCII)


@dataclass(frozen=True)
class PublishedImage:
    repository: Repository
    image: RemoteImage

    @property
    def source(self) -> JobImage:
        image, address = self.image, self.repository.address
        return JobImage(
            "registry",
            f"{address}@{image.top.digest}",
            environment=labels.environment_in(image.labels),
            command=() if image.command == _PROMPT else image.command,
            code_directory=image.workdir if image.labels.get(labels.CARRIES) == "files" else None,
            variables=image.variables,
            plain_http=self.repository.is_plain_http,
        )

    def check_takes_reports(self) -> None:
        """Refuse now what would be refused after the wait in the queue."""
        if not self.source.environment:
            raise BadInput(f"envbuild did not make {self.source.location}, so it has no reports. Leave --push out.")
        self.repository.check_writable()

    def add_report(self, report: Report, lock: Lock | None) -> None:
        """`lock` is the one that the checks found in the image."""
        if not lock or not labels.describe(self.image.labels, lock):
            raise RegistryError("The image's lock is not the one that its labels name. Make and push it again.")
        attach_report(self.repository, self.image, report)


def by_name(name: str) -> PublishedImage:
    """Look up `REPOSITORY[:TAG][@DIGEST]`."""
    if not (match := _REFERENCE.fullmatch(name)):
        # Not echoed: it may hold a login.
        raise BadInput(
            "A cluster's nodes cannot see this machine's images. Publish it with `envbuild push`, and give its whole "
            "name in the registry, such as ghcr.io/team/images:TAG."
        )
    repository, reference = open_repository(parse_address(match[1])), match[3] or match[2] or "latest"
    if not (image := repository.image(reference)) or not image.layers:
        raise UnknownVersion(
            f"{repository.address} has no x86-64 image {reference}. "
            f"`envbuild list --registry {repository.address}` shows what it has."
        )
    return PublishedImage(repository, image)


def by_goal(goal: Goal, address: RegistryAddress, services: Services, *, made_by: str) -> PublishedImage:
    """Look up the image that `made_by` would publish now: that of this very request or lock, and code."""
    if not goal.application:
        goal = with_code(goal, services.cache)
    elif goal.lock:
        goal = with_application(goal, services.cache, SILENT)
    else:
        raise BadInput(
            f"With no lock, the image's tag cannot be told. Give --image the name that `{made_by} --push` prints."
        )
    repository, matcher = open_repository(address), Matcher(goal, services, exact=True)
    for tag, _ in tags_to_try(repository, matcher):
        if (image := repository.image(tag)) and not matcher.objection(image.labels):
            return PublishedImage(repository, image)
    what = " with the files, commit and settings that the project has now" if goal.packed else " as it is now"
    raise UnknownVersion(
        f"{address} has no image of {goal.environment.name}{what}. Publish it, or name an earlier one.",
        [f"{made_by} --push" if address.from_project else f"{made_by} --push --registry {address}"],
    )
