"""Parses a project's page on a Python package index.

Locking reads about a hundred long pages, which takes pypi_simple several seconds. JSON pages are therefore decoded
with msgspec, and pypi_simple parses only HTML pages.
"""

from datetime import datetime
from urllib.parse import unquote, urljoin, urlsplit

import msgspec
import pypi_simple
import requests
from msgspec import Struct, field

_JSON = pypi_simple.ACCEPT_JSON_ONLY


class IndexFile(Struct, rename="kebab", gc=False):
    """One file as a Python package index lists it (PEP 691 and PEP 700)."""

    filename: str
    link: str = field(name="url")
    digests: dict[str, str] = field(name="hashes")
    requires_python: str | None = None
    yanked: bool | str | None = False
    size: int | None = None
    upload_time: datetime | None = None
    page: str = field(default="", name="_page")
    """The URL of the index page, against which a relative `link` is resolved."""
    version: str | None = field(default=None, name="_version")
    kind: str | None = field(default=None, name="_kind")
    """The file's format: `wheel`, `sdist`, or an older format such as `egg`."""

    @property
    def url(self) -> str:
        return urljoin(self.page, self.link)

    @property
    def is_yanked(self) -> bool:
        return self.yanked not in (False, None)


class _ProjectPage(Struct):
    files: list[IndexFile]


def parse_page(response: requests.Response, project: str) -> list[IndexFile]:
    """Return the files that a project page lists. Raises `ValueError` or `MsgspecError` if the page is malformed."""
    if response.headers.get("Content-Type", "").lower().startswith(_JSON):
        files = msgspec.json.decode(response.content, type=_ProjectPage, strict=False).files
    else:
        files = [
            IndexFile(entry.filename, entry.url, entry.digests, entry.requires_python, yanked=entry.is_yanked)
            for entry in pypi_simple.ProjectPage.from_response(response, project).packages
        ]
    for file in files:
        file.page, (file.version, file.kind) = response.url, _version_and_kind(file.filename, project)
    return files


def filename_in(url: str) -> str:
    """Return the file name at the end of a URL's path, with percent escapes decoded."""
    return unquote(urlsplit(url).path.rpartition("/")[2])


def _version_and_kind(filename: str, project: str) -> tuple[str | None, str | None]:
    if filename.endswith(".whl") and len(parts := filename.split("-")) >= 5:
        return parts[1], "wheel"
    try:
        return pypi_simple.parse_filename(filename, project)[1:]
    except pypi_simple.UnparsableFilenameError:
        return None, None
