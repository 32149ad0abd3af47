"""Listing envbuild's images in the engine or in a repository, using only their labels."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from envbuild.cache import reports
from envbuild.image.registry import attachments
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.image.registry.tags import number_of
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import incompatibility
from envbuild.model import labels
from envbuild.model.environment import Environment
from envbuild.model.report import Level, Report
from envbuild.model.request import Request
from envbuild.pipeline.publish import layout
from envbuild.runtime.engine import images
from envbuild.services import Services
from envbuild.util.text import printable

_VERSION = r"\d+(?:\.\d+)*"
_NAME = re.compile(rf"(?P<releases>.*?)-?\b(?:cpu|cuda(?P<cuda>{_VERSION}))-py(?P<python>{_VERSION})(?:-.*)?")


@dataclass(frozen=True, kw_only=True)
class ImageSummary:
    """One image, as `envbuild list` shows it."""

    tags: tuple[str, ...]
    digest: str
    environment: Environment
    lock: str
    level: Level
    size: int
    created: str
    report: Report | None = None


@dataclass(frozen=True)
class ImageFilter:
    """Selects the images that have one of the request's frameworks, and that satisfy the rest of the request."""

    request: Request
    matrix: Matrix

    def keeps(self, environment: Environment) -> bool:
        versions = {framework.name: framework.version for framework in environment.frameworks}
        if not self._allows(versions, environment.python, environment.cuda):
            return False
        return not environment.gpu or not incompatibility(environment, self.request.target(), self.matrix)

    def may_keep(self, tag: str) -> bool:
        """Return False if a tag already shows that its image does not match. Only envbuild's own tags can."""
        if not (name := _NAME.fullmatch(tag)):
            return True
        frameworks = {entry.short or key: key for key, entry in self.matrix.frameworks.items()}
        words = (name["releases"] or f"cuda{name['cuda']}").split("-")
        releases = filter(None, (re.fullmatch(r"([a-z]+)(\d.*)", word) for word in words))
        versions = {frameworks[release[1]]: release[2] for release in releases if release[1] in frameworks}
        if not versions or not all(re.fullmatch(_VERSION, version) for version in versions.values()):
            return True
        return self._allows(versions, name["python"], name["cuda"])

    def _allows(self, versions: Mapping[str, str], python: str, cuda: str | None) -> bool:
        request = self.request
        specs = [spec for spec in request.specs if spec.framework in versions]
        if not any(versions[spec.framework] in SpecifierSet(spec.versions) for spec in specs):
            return False
        if request.python not in (None, python):
            return False
        return request.allows_cuda(cuda) if cuda else not (request.cuda or request.names_hardware)


def published(repository: Repository, wanted: ImageFilter, *, with_reports: bool) -> Iterator[ImageSummary]:
    """Yield the repository's images that the filter keeps."""
    found: dict[str, RemoteImage] = {}
    tags = defaultdict(list)
    for tag in sorted(repository.tags()):
        # Docker Hub counts each manifest that is read, and allows an anonymous user 100 in six hours.
        if attachments.is_index_tag(tag) or not wanted.may_keep(tag):
            continue
        if image := found.get(repository.digest(tag) or "") or repository.image(tag):
            found[image.top.digest] = image
            tags[image.top.digest].append(tag)
    for digest, image in found.items():
        if (environment := labels.environment_in(image.labels)) and wanted.keeps(environment):
            candidate = layout.candidate_tag(labels.tag_of(image.labels))
            names = [tag for tag in tags[digest] if not number_of(tag, candidate)] or tags[digest]
            yield ImageSummary(
                tags=tuple(names),
                digest=digest,
                environment=environment,
                lock=image.labels[labels.LOCK],
                level=layout.level_of(repository, image),
                size=image.size,
                created=printable(image.created[:10]),
                report=layout.report_of(repository, image) if with_reports else None,
            )


def local(services: Services, wanted: ImageFilter, *, with_reports: bool) -> Iterator[ImageSummary]:
    """Yield the engine's images that the filter keeps, each with its last verification level on this machine."""
    for inspected in images.ours(services.engine):
        found = images.labels_of(inspected)
        if (environment := labels.environment_in(found)) and wanted.keeps(environment):
            report = reports.recall(services.cache, inspected["Id"], services.machine)
            yield ImageSummary(
                tags=tuple(images.tags_of(inspected)),
                digest=inspected["Id"],
                environment=environment,
                lock=found[labels.LOCK],
                level=report.level,
                size=images.size(services.engine, inspected["Id"]),
                created=images.created_of(inspected)[:10],
                report=report if with_reports else None,
            )
