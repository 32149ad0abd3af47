"""What Python indexes list, and which of those files one Python can use."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging import tags
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.locking.metadata import ArchiveMetadata, read_contents
from envbuild.locking.problem import USUAL, Routes
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import download, measure
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import CudaPart, SourceRelease
from envbuild.model.platform import LINUX_AMD64
from envbuild.util.reporter import SILENT

Releases = dict[Version, list[IndexFile]]


class PythonIndexes:
    """The indexes as one Python on one glibc sees them. Each page is read once."""

    def __init__(self, python: str, glibc: int, sources: Sources, cache: Cache) -> None:
        self.python, self.glibc, self.sources, self.cache = python, glibc, sources, cache
        self.markers = LINUX_AMD64.markers(python)
        version = (3, int(python.partition(".")[2]))
        interpreter = f"cp3{version[1]}"
        abi = f"{interpreter}m" if version < (3, 8) else interpreter
        platforms = LINUX_AMD64.wheel_tags(glibc)
        ranked = [
            *tags.cpython_tags(version, [abi], platforms),
            *tags.compatible_tags(version, interpreter, platforms),
        ]
        self._ranks = {tag: rank for rank, tag in enumerate(ranked)}
        self._pages: dict[tuple[str, str], Releases] = {}
        self._contents: dict[LockedFile, ArchiveMetadata] = {}
        self.restated: dict[tuple[str, str], SourceRelease] = {}
        """The wheels whose metadata uv cannot parse, by name and version. uv is told what they require."""

    def for_python(self, python: str) -> "PythonIndexes":
        """The same indexes, with the pages that have been read, as another Python sees them."""
        other = PythonIndexes(python, self.glibc, self.sources, self.cache)
        other._pages = self._pages
        return other

    def releases(self, source: str, name: str) -> Releases:
        if (source, name) not in self._pages:
            self._pages[source, name] = _by_version(self.sources.project_files(source, name))
        return self._pages[source, name]

    def source_of(self, name: str, routes: Routes) -> str:
        """The index that supplies a package. One that cannot be asked is an error, and is never passed over."""
        if name in routes.only:
            return routes.only[name]
        if routes.order == [USUAL]:
            return USUAL
        return next((index for index in routes.order if self.releases(index, name)), USUAL)

    def releases_of(self, name: str, routes: Routes) -> Releases:
        """A package's releases on the index that supplies it."""
        return self.releases(self.source_of(name, routes), name)

    def read_pages(self, names: Iterable[str], routes: Routes) -> None:
        """Read side by side what would otherwise be read in turn."""
        run_all([partial(self.releases_of, name, routes) for name in dict.fromkeys(names)], self.cache)

    def gives_upload_times(self, source: str) -> bool:
        """Whether it mirrors PyPI with its dates. pip stands for the rest."""
        return any(upload_day(files) for files in self.releases(source, "pip").values())

    def listing_of(self, file: LockedFile) -> IndexFile | None:
        """A locked file as its index lists it."""
        files = self.releases(file.url or file.source, file.name).get(Version(file.version), [])
        return next((listed for listed in files if listed.filename == file.path), None)

    def rank(self, filename: str) -> int | None:
        """Lower for a wheel that fits more closely. None for any other file."""
        try:
            offered = parse_wheel_filename(filename)[3]
        except ValueError:
            return None
        return min((self._ranks[tag] for tag in offered if tag in self._ranks), default=None)

    def best_wheel(self, files: Sequence[IndexFile]) -> IndexFile | None:
        usable = [file for file in files if self.rank(file.filename) is not None]
        return min(usable, key=lambda file: self.rank(file.filename) or 0, default=None)

    def fetch(self, file: LockedFile) -> Path:
        return download(file, {}, sources=self.sources, cache=self.cache, reporter=SILENT)

    def contents(self, file: LockedFile) -> ArchiveMetadata:
        if file not in self._contents:
            self._contents[file] = read_contents(file, self.fetch(file))
        return self._contents[file]

    def restate(self, name: str, version: str, routes: Routes) -> bool:
        """Add a wheel to `restated`, and return whether that is news."""
        index = self.source_of(name, routes)
        wheel = self.best_wheel(self.releases(index, name).get(Version(version), []))
        if not wheel or (name, version) in self.restated:
            return False
        release = self.contents(self.locked(name, version, index, wheel)).release
        self.restated[name, version] = SourceRelease(name, version, release.requires if release else ())
        return True

    def tool(self, name: str, version: str) -> LockedFile:
        """A wheel that is only unpacked, so its dependencies and the Python that it asks for do not matter."""
        releases = self.releases(USUAL, name)
        wanted = SpecifierSet("" if version == "*" else f"=={version}")
        matching = wanted.filter(releases, prereleases=True)
        chosen = max(wanted.filter([one for one in matching if self.best_wheel(releases[one])]), default=None)
        wheel = self.best_wheel(releases[chosen]) if chosen else None
        if not wheel:
            cause = f"the index lists no wheel of it for Linux on {LINUX_AMD64.title}"
            raise http.unreachable(USUAL, f"{name} {version}", cause)
        return self.locked(name, str(chosen), USUAL, wheel)

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        return [replace(self.tool(part.name, part.version), take=part.take) for part in parts]

    def locked(self, name: str, version: str, index: str, file: IndexFile) -> LockedFile:
        """A listed file, with the size and the hash that its index may leave out."""
        source, address = ("index", index) if "://" in index else (index, None)
        size, sha256 = file.size, file.digests.get("sha256")
        if sha256 and size is None:  # an HTML index states no sizes
            with http.reaching(source, file.url), http.get(self.sources.session, file.url) as response:
                size = int(response.headers.get("Content-Length", 0))
        if not (sha256 and size):
            size, measured = measure(self.sources.session, source, file.url, self.cache)
            sha256 = sha256 or measured
        return LockedFile(name, version, source, path=filename_in(file.url), size=size, sha256=sha256, url=address)


def sdist_in(files: Sequence[IndexFile]) -> IndexFile | None:
    return next((file for ending in (".tar.gz", ".zip") for file in files if file.filename.endswith(ending)), None)


def upload_day(files: Iterable[IndexFile]) -> date | None:
    """The day of the first upload among these files."""
    return min((file.upload_time.date() for file in files if file.upload_time), default=None)


def filename_in(url: str) -> str:
    return unquote(urlsplit(url).path.rpartition("/")[2])


def _by_version(files: Iterable[IndexFile]) -> Releases:
    releases: Releases = {}
    for version, alike in groupby(files, lambda file: file.version or ""):
        with suppress(InvalidVersion):  # old indexes hold misnamed files
            releases.setdefault(Version(version), []).extend(alike)
    return releases
