"""Scanning a repository, with a cache for each file's scan and for the results that are computed from the scans."""

import zlib
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from envbuild.cache import records
from envbuild.cache.content import Cache
from envbuild.cache.stamps import stamp
from envbuild.detection.entry_points import EntryPoint
from envbuild.detection.evidence import Evidence, read_tree
from envbuild.detection.file_scan import ScannedFile, scan
from envbuild.detection.tables import tables
from envbuild.detection.tree import SourceTree, walk
from envbuild.matrix import Matrix
from envbuild.project.files.git import git
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.scripts import is_script

T = TypeVar("T")

_TEXT_SUFFIXES = {"", ".txt", ".in", ".pip", ".toml", ".cfg", ".yml", ".yaml", ".lock", ".md", ".rst", ".markdown"}
_FILES_PER_RECORD = 128


class _CachedValue(msgspec.Struct, Generic[T]):
    value: T
    consulted: dict[str, str]
    """The stamp of each file that the value depends on, other than those already hashed into the record's name."""


class ProjectScanner:
    """Gathers a repository's evidence on first use, and caches results until the repository changes.

    `fingerprint` identifies envbuild's code and the matrix. `command` holds the entry points of the user's command.
    """

    def __init__(
        self,
        root: Path,
        matrix: Matrix,
        cache: Cache,
        fingerprint: str,
        command: Sequence[EntryPoint] = (),
        file_cache: FileCache | None = None,
    ) -> None:
        self.root, self.command = root, tuple(command)
        self.file_cache = file_cache or FileCache()
        self._matrix, self._cache, self._fingerprint = matrix, cache, fingerprint

    @cached_property
    def tree(self) -> SourceTree:
        here = self.root.resolve()
        return walk(self.root, top_only=here in (Path.home(), Path(here.anchor)), file_cache=self.file_cache)

    @cached_property
    def evidence(self) -> Evidence:
        return read_tree(self.tree, self._matrix, self.command, self._scan_all())

    @property
    def history(self) -> list[str]:
        """The state of the git history and today's date, on which the estimate of the code's date depends."""
        commit = git(self.root, "rev-parse", "--is-shallow-repository", "HEAD")
        # Deepening a shallow clone changes its history without changing its HEAD.
        oldest = git(self.root, "rev-list", "--max-parents=0", "HEAD") if commit.startswith("true") else ""
        return [commit, oldest, str(date.today())]

    def cached(self, topic: str, key: object, kind: type[T]) -> T | None:
        """Return the value that `save` stored for this key, or None if the repository or the command has changed."""
        result = records.load(self._cache, self._name(topic, key), _CachedValue[kind])  # type: ignore[valid-type]
        if result and all(stamp(self.root / path) == old for path, old in result.consulted.items()):
            return result.value
        return None

    def save(self, topic: str, key: object, value: object, also_read: Sequence[Path] = ()) -> None:
        """Cache a value that was computed from the evidence and from the files in `also_read`."""
        paths = [*self.evidence.documents.consulted, *self.evidence.code.consulted, *also_read]
        consulted = {str(path.absolute()): stamp(path) for path in sorted(paths)}
        if all(name.isprintable() for name in consulted):  # JSON cannot hold a name that is not UTF-8
            records.save(self._cache, self._name(topic, key), _CachedValue(value, consulted))

    def _name(self, topic: str, key: object) -> str:
        return records.name_for(topic, [self._state, self.command, key])

    @cached_property
    def _stamps(self) -> dict[Path, str]:
        documents = (path for path in self.tree.shallow if path.suffix.lower() in _TEXT_SUFFIXES or is_script(path))
        return {path: stamp(path) for path in [*self.tree.sources, *documents]}

    @cached_property
    def _state(self) -> str:
        files = [f"{path} {found}" for path, found in self._stamps.items()]
        where = [str(self.root.resolve()), str(self.root)]
        return records.name_for("state", [self._fingerprint, where, files, sorted(self.tree.extensions)])

    def _scan_all(self) -> dict[Path, ScannedFile]:
        """Scan the source files that have changed, and load the other scans from the cache, where they are sharded."""
        count = 1 << (len(self.tree.sources) // _FILES_PER_RECORD).bit_length()
        shards: dict[int, dict[str, Path]] = {}
        for path in self.tree.sources:
            name = ascii(self.tree.parts(path))
            shards.setdefault(zlib.crc32(name.encode()) % count, {})[name] = path
        sources = {}
        for number, paths in shards.items():
            record = records.name_for("scans", [self._fingerprint, str(self.root.resolve()), count, number])
            old = records.load(self._cache, record, dict[str, tuple[str, ScannedFile]]) or {}
            new = {}
            for name, path in paths.items():
                is_current = name in old and old[name][0] == self._stamps[path]
                sources[path] = old[name][1] if is_current else scan(path, tables().watched)
                new[name] = self._stamps[path], sources[path]
            if new != old:
                records.save(self._cache, record, new)
        return {path: sources[path] for path in self.tree.sources}
