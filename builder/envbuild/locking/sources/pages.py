"""A project's page on a Python index.

Locking a hundred packages reads as many long pages, which pypi_simple takes seconds over. It is left the HTML pages.
"""

from datetime import datetime
from urllib.parse import urljoin

import msgspec
import pypi_simple
import requests
from msgspec import Struct, field

_JSON = pypi_simple.ACCEPT_JSON_ONLY


class IndexFile(Struct, rename="kebab", gc=False):
    """A file as its index lists it (PEP 691 and 700)."""

    filename: str
    link: str = field(name="url")
    digests: dict[str, str] = field(name="hashes")
    requires_python: str | None = None
    yanked: bool | str | None = False
    size: int | None = None
    upload_time: datetime | None = None
    page: str = field(default="", name="_page")
    """The address that `link` may be relative to."""
    version: str | None = field(default=None, name="_version")
    kind: str | None = field(default=None, name="_kind")
    """`wheel`, `sdist`, or that of an older format."""

    @property
    def url(self) -> str:
        return urljoin(self.page, self.link)

    @property
    def is_yanked(self) -> bool:
        return self.yanked not in (False, None)


class _Page(Struct):
    files: list[IndexFile]


def files_on(response: requests.Response, project: str) -> list[IndexFile]:
    """Raises ValueError or msgspec's error for an answer that is no such page."""
    if response.headers.get("Content-Type", "").lower().startswith(_JSON):
        files = msgspec.json.decode(response.content, type=_Page, strict=False).files
    else:
        files = [
            IndexFile(one.filename, one.url, one.digests, one.requires_python, yanked=one.is_yanked)
            for one in pypi_simple.ProjectPage.from_response(response, project).packages
        ]
    for file in files:
        file.page, (file.version, file.kind) = response.url, _version_and_kind(file.filename, project)
    return files


def _version_and_kind(filename: str, project: str) -> tuple[str | None, str | None]:
    if filename.endswith(".whl") and len(parts := filename.split("-")) >= 5:
        return parts[1], "wheel"
    try:
        return pypi_simple.parse_filename(filename, project)[1:]
    except pypi_simple.UnparsableFilenameError:
        return None, None
