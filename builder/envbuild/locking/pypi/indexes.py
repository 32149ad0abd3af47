"""Reads the releases that Python indexes list, and picks the files that suit one Python version and platform."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path

from packaging import tags
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.locking.pypi.metadata import ArchiveMetadata, read_metadata
from envbuild.locking.pypi.problem import PYPI, IndexRoutes
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import download, measure
from envbuild.locking.sources.pages import IndexFile, filename_in
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import CudaPart, SourceRelease
from envbuild.model.platform import Platform
from envbuild.util.reporter import SILENT

FilesByVersion = dict[Version, list[IndexFile]]


class PythonIndexes:
    """Looks up packages on Python indexes for one Python version and platform. Each page is downloaded only once."""

    def __init__(self, python: str, platform: Platform, sources: Sources, cache: Cache) -> None:
        self.python, self.platform, self.sources, self.cache = python, platform, sources, cache
        self.markers = platform.markers(python)
        version = (3, int(python.partition(".")[2]))
        interpreter = f"cp3{version[1]}"
        abi = f"{interpreter}m" if version < (3, 8) else interpreter
        platform_tags = platform.wheel_tags(platform.glibc)
        supported = [
            *tags.cpython_tags(version, [abi], platform_tags),
            *tags.compatible_tags(version, interpreter, platform_tags),
        ]
        self._ranks = {tag: rank for rank, tag in enumerate(supported)}
        self._pages: dict[tuple[str, str], FilesByVersion] = {}
        self._metadata: dict[LockedFile, ArchiveMetadata] = {}
        self.metadata_overrides: dict[tuple[str, str], SourceRelease] = {}
        """Corrected dependencies for the wheels whose metadata uv cannot parse, by package name and version."""

    def for_python(self, python: str) -> "PythonIndexes":
        """Return a view of the same indexes for another Python version. The two views share downloaded pages."""
        other = PythonIndexes(python, self.platform, self.sources, self.cache)
        other._pages = self._pages
        return other

    def releases(self, index: str, name: str) -> FilesByVersion:
        """Return a package's files on a particular index, grouped by version."""
        if (index, name) not in self._pages:
            self._pages[index, name] = _group_by_version(self.sources.project_files(index, name))
        return self._pages[index, name]

    def index_for(self, name: str, routes: IndexRoutes) -> str:
        """Return the index that supplies a package. An unreachable index raises an error, and is never skipped."""
        if name in routes.exclusive:
            return routes.exclusive[name]
        if routes.order == [PYPI]:
            return PYPI
        return next((index for index in routes.order if self.releases(index, name)), PYPI)

    def releases_of(self, name: str, routes: IndexRoutes) -> FilesByVersion:
        """Return a package's files on the index that supplies the package, grouped by version."""
        return self.releases(self.index_for(name, routes), name)

    def prefetch(self, names: Iterable[str], routes: IndexRoutes) -> None:
        """Download the index pages of several packages in parallel, so that later lookups need no request."""
        run_all([partial(self.releases_of, name, routes) for name in dict.fromkeys(names)], self.cache)

    def has_upload_times(self, index: str) -> bool:
        """Return whether an index mirrors PyPI including upload times, judging by the index's page for pip."""
        return any(upload_date(files) for files in self.releases(index, "pip").values())

    def entry_for(self, file: LockedFile) -> IndexFile | None:
        """Return the index's entry for a locked file, or None if the index no longer lists the file."""
        entries = self.releases(file.url or file.source, file.name).get(Version(file.version), [])
        return next((entry for entry in entries if entry.filename == file.path), None)

    def rank(self, filename: str) -> int | None:
        """Rank a wheel by its tags, with lower numbers for more specific wheels. An unusable file gives None."""
        try:
            wheel_tags = parse_wheel_filename(filename)[3]
        except ValueError:
            return None
        return min((self._ranks[tag] for tag in wheel_tags if tag in self._ranks), default=None)

    def best_wheel(self, files: Sequence[IndexFile]) -> IndexFile | None:
        """Return the most specific wheel that this Python version and platform can install, if there is one."""
        usable = [file for file in files if self.rank(file.filename) is not None]
        return min(usable, key=lambda file: self.rank(file.filename) or 0, default=None)

    def fetch(self, file: LockedFile) -> Path:
        """Download a locked file, and return its path in the cache."""
        return download(file, {}, sources=self.sources, cache=self.cache, reporter=SILENT)

    def metadata(self, file: LockedFile) -> ArchiveMetadata:
        """Download a wheel or a source archive, and return the metadata inside it."""
        if file not in self._metadata:
            self._metadata[file] = read_metadata(file, self.fetch(file))
        return self._metadata[file]

    def declared_release(self, file: LockedFile) -> SourceRelease:
        """Return a file's name and version, together with any dependencies that the file declares."""
        release = self.metadata(file).release
        return SourceRelease(file.name, file.version, release.requires if release else ())

    def override_metadata(self, name: str, version: str, routes: IndexRoutes) -> bool:
        """Read a wheel's dependencies into `metadata_overrides`. Return whether a new override was added."""
        index = self.index_for(name, routes)
        wheel = self.best_wheel(self.releases(index, name).get(Version(version), []))
        if not wheel or (name, version) in self.metadata_overrides:
            return False
        self.metadata_overrides[name, version] = self.declared_release(self.locked(name, version, index, wheel))
        return True

    def standalone_wheel(self, name: str, version: str) -> LockedFile:
        """Return the newest matching wheel of a package that is only unpacked, ignoring what the package requires."""
        releases = self.releases(PYPI, name)
        specifier = SpecifierSet("" if version == "*" else f"=={version}")
        matching = specifier.filter(releases, prereleases=True)
        with_wheel = [candidate for candidate in matching if self.best_wheel(releases[candidate])]
        chosen = max(specifier.filter(with_wheel), default=None)
        wheel = self.best_wheel(releases[chosen]) if chosen else None
        if not wheel:
            cause = f"the index lists no wheel of this package for Linux on {self.platform.title}"
            raise http.unreachable(PYPI, f"{name} {version}", cause)
        return self.locked(name, str(chosen), PYPI, wheel)

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Return a wheel from PyPI for each CUDA part."""
        return [replace(self.standalone_wheel(part.name, part.version), take=part.take) for part in parts]

    def locked(self, name: str, version: str, index: str, file: IndexFile) -> LockedFile:
        """Convert an index entry into a locked file. A size or hash that the index omits is fetched from the file."""
        source, index_url = ("index", index) if "://" in index else (index, None)
        size, sha256 = file.size, file.digests.get("sha256")
        if sha256 and size is None:  # an HTML index states no sizes
            with http.reaching(source, file.url), http.get(self.sources.session, file.url) as response:
                size = int(response.headers.get("Content-Length", 0))
        if not (sha256 and size):
            measured = measure(self.sources.session, source, file.url, self.cache)
            size, sha256 = measured.size, sha256 or measured.sha256
        return LockedFile(name, version, source, path=filename_in(file.url), size=size, sha256=sha256, url=index_url)


def find_sdist(files: Sequence[IndexFile]) -> IndexFile | None:
    """Return the source archive among a release's files, preferring .tar.gz to .zip."""
    return next((file for suffix in (".tar.gz", ".zip") for file in files if file.filename.endswith(suffix)), None)


def upload_date(files: Iterable[IndexFile]) -> date | None:
    """Return the earliest upload date of the files, or None if the index reports no upload times."""
    return min((file.upload_time.date() for file in files if file.upload_time), default=None)


def _group_by_version(files: Iterable[IndexFile]) -> FilesByVersion:
    releases: FilesByVersion = {}
    for version, group in groupby(files, lambda file: file.version or ""):
        with suppress(InvalidVersion):  # some old files have invalid names
            releases.setdefault(Version(version), []).extend(group)
    return releases
