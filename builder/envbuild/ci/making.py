"""`envbuild make --all`: making each image of a list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from envbuild.checks.junit import JUNIT_FILE, junit_of_all
from envbuild.ci.entries import ListedImage, already_published
from envbuild.ci.outcomes import ImageOutcome, for_each
from envbuild.errors import VERIFICATION_FAILED, BadInput
from envbuild.image.build.layers import forget
from envbuild.image.render import render
from envbuild.model.image_spec import Layer
from envbuild.model.lock import Lock
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.lock import ensure_locked
from envbuild.pipeline.make import make_image
from envbuild.pipeline.publish.push import open_for_writing
from envbuild.pipeline.resolution import Locked
from envbuild.runtime.engine import usage
from envbuild.services import Services
from envbuild.util.files import check_replaceable, replace_file


def make_list(
    entries: Sequence[ListedImage],
    settings: MakeSettings,
    services: Services,
    *,
    free: bool,
    locked: bool,
    junit: Path | None,
) -> list[ImageOutcome]:
    """Make each image of the list, continuing after any that fails."""
    if free and services.offline:
        raise BadInput("--free would empty the cache that --offline depends on. Leave one of them out.")
    if locked:
        _check_locked(entries)
    outcomes = _make_each(entries, settings, services, free=free)
    return list(_with_junit(outcomes, junit) if junit else outcomes)


def _check_locked(entries: Sequence[ListedImage]) -> None:
    """Raise BadInput if any image has a missing or stale lock. This implements --locked."""
    for entry in entries:
        if not isinstance(entry.resolve(), Locked):
            raise BadInput(f"{entry.directory} has no lock, or a stale one. Lock, and commit it.", ["envbuild ci lock"])


def _make_each(
    entries: Sequence[ListedImage], settings: MakeSettings, services: Services, *, free: bool
) -> Iterator[ImageOutcome]:
    """Make each image. With `free`, remove an image and its cached files once the next has reused their layers."""
    published: set[str] = set()
    if settings.push and not settings.rebuild:
        wanting_gpu = {entry.name for entry in entries if settings.require_gpu and entry.environment.gpu}
        published = already_published(entries, open_for_writing(settings.registry)) - wanting_gpu
    sweeper = _Sweeper(services)

    def make_one(entry: ListedImage) -> ImageOutcome:
        if entry.name in published:
            return ImageOutcome(entry.name, "skipped", "the registry has it")
        resolution = entry.resolve()
        if free:
            resolution = ensure_locked(resolution)
            sweeper.keep_files_of(resolution.lock)
        require_gpu = settings.require_gpu and bool(entry.environment.gpu)
        image = make_image(resolution, replace(settings, require_gpu=require_gpu, reuse_report=True, exact=True))
        if free and image.source != "local":
            sweeper.keep_image(image.name)
        return _outcome(entry, image)

    yield from for_each(entries, make_one, services.reporter)
    sweeper.keep_files_of(None)
    sweeper.keep_image(None)


def _with_junit(outcomes: Iterator[ImageOutcome], path: Path) -> Iterator[ImageOutcome]:
    """Yield the outcomes, rewriting the JUnit file after each so that a job that times out still leaves one."""
    reports = []
    check_replaceable(path, JUNIT_FILE)
    replace_file(path, junit_of_all([]))
    for outcome in outcomes:
        reports.append((outcome.name, outcome.checks))
        replace_file(path, junit_of_all(reports))
        yield outcome


def _outcome(entry: ListedImage, image: Image) -> ImageOutcome:
    report = image.report
    if report.failures:
        detail = "; ".join(f"{check.name}: {check.detail}" for check in report.failures)
        return ImageOutcome(
            entry.name, "failed", detail, level=report.level, exit_status=VERIFICATION_FAILED, report=report
        )
    detail = f"pushed as {image.published.references[-1]}" if image.published else image.name
    return ImageOutcome(entry.name, image.source, detail, level=report.level, report=report)


class _Sweeper:
    """Saves disk space by keeping only the latest image and the cached files of the latest lock."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._layers: tuple[Layer, ...] = ()
        self._image: str | None = None

    def keep_files_of(self, lock: Lock | None) -> None:
        layers = render(lock).layers if lock else ()
        forget(self._services.cache, self._layers, keeping=layers)
        self._layers = layers

    def keep_image(self, image: str | None) -> None:
        if self._image:
            usage.remove(self._services.engine, self._image)
        self._image = image
