"""The tags and reports of envbuild's images in a repository. They are part of the stored format."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import msgspec

from envbuild import __version__
from envbuild.errors import RegistryError
from envbuild.image.registry import attachments
from envbuild.image.registry.address import RegistryAddress
from envbuild.image.registry.attachments import Attachment
from envbuild.image.registry.client import Client
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.locking.sources import http
from envbuild.model import lockfile
from envbuild.model.oci import Descriptor
from envbuild.model.report import Level, Report
from envbuild.util.text import printable

REPORT = "application/vnd.envbuild.report.v1+json"
SBOM = "application/vnd.cyclonedx+json"

_LEVEL, _CREATED = "envbuild.level", "org.opencontainers.image.created"
_PASSING: tuple[Level, ...] = ("cpu", "gpu-ready", "gpu")


@dataclass(frozen=True)
class _StoredReport:
    format: int
    envbuild: str
    report: Report


def open_repository(address: RegistryAddress) -> Repository:
    return Repository(Client(address, http.open_session(()), http.describe))


def fixed_tag(name: str, lock_digest: str, code: str | None = None) -> str:
    """Return the tag that identifies a lock's image. It is written last and once, so it shows a completed push.

    If the lock has local packages, the tag includes `code`, the hash of their source.
    """
    digest = lockfile.sha256(f"{lock_digest} {code}".encode()) if code else lock_digest
    return f"{name}-{digest[:12]}"


def candidate_tag(name: str) -> str:
    """Return the tag that an image has after it is uploaded and before it is promoted."""
    return f"{name}-candidate"


def attach_report(repository: Repository, image: RemoteImage, report: Report, *others: Attachment) -> None:
    """Attach a report and any other files to an image. The report's logs are left out, as they describe the machine."""
    stored = _StoredReport(
        1, __version__, replace(report, checks=tuple(replace(check, log="") for check in report.checks))
    )
    annotations = {_LEVEL: report.level, _CREATED: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
    attachments.attach(repository, image, [*others, Attachment(REPORT, msgspec.json.encode(stored), annotations)])


def level_of(repository: Repository, image: RemoteImage) -> Level:
    """Return the highest verification level in any report that is attached to an image."""
    return _best(repository, image)[0]


def report_of(repository: Repository, image: RemoteImage) -> Report:
    """Return the newest of the reports with the highest level that are attached to an image."""
    if not (attachment := _best(repository, image)[1]):
        return Report("unverified")
    try:
        document = _printable(msgspec.json.decode(attachments.read(repository, attachment)))
        return msgspec.convert(document, _StoredReport).report
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise RegistryError(
            f"A report in {repository.address} cannot be read: {error}. Push the image again."
        ) from error


def _best(repository: Repository, image: RemoteImage) -> tuple[Level, Descriptor | None]:
    reports = attachments.find(repository, image, REPORT)
    reports.sort(key=lambda report: (report.annotations or {}).get(_CREATED, ""))
    newest = {(report.annotations or {}).get(_LEVEL): report for report in reports}
    return next(((level, newest[level]) for level in reversed(_PASSING) if level in newest), ("unverified", None))


def _printable(value: object) -> object:
    """Remove control codes from a decoded report, which is untrusted and may be printed to a terminal."""
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return printable(value, replacement=" ") if isinstance(value, str) else value
