"""Chooses .deb files: Debian's for the base system and CUDA 11's nvcc, and NVIDIA's for CUDA 8.0 and 9.0."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property, partial

from envbuild.cache.content import Cache
from envbuild.cache.records import recall
from envbuild.errors import BadInput, UnknownVersion
from envbuild.locking.debian.index import AptIndex, DebianArchive, IndexVersion, read_flat_repository
from envbuild.locking.debian.solver import AptSolver, newest
from envbuild.locking.layers import Placements
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.system import BaseSystem
from envbuild.model.lock import LayerName, LockedFile
from envbuild.model.lock_spec import CudaPart
from envbuild.model.platform import Platform

_SOURCES = ("debian", "debian-security")
_ALWAYS_INSTALLED = (
    "apt",
    "ca-certificates",
    "libgomp1",  # cuSOLVER links against it
    "mawk",  # base-files needs an awk
    "netbase",  # provides /etc/protocols and /etc/services
    "usr-is-merged",  # the alternative is usrmerge, which needs all of Perl
)
"""The packages that the default base system has in addition to Debian's essential packages."""


class DebianPackages:
    """Chooses Debian packages for a base system. The index is read only when needed, which may be never.

    `kept` and `snapshots` are the packages and snapshot timestamps of a previous lock for the same base system. With a
    `cache`, each result is reused until Debian's indexes change.
    """

    def __init__(
        self,
        platform: Platform,
        sources: Sources,
        system: BaseSystem,
        *,
        kept: Mapping[LayerName, Sequence[LockedFile]] | None = None,
        snapshots: Mapping[str, str] | None = None,
        cache: Cache | None = None,
    ) -> None:
        self.system = system
        self._archive, self._platform, self._cache = DebianArchive(platform, sources), platform, cache
        kept_files = [file for files in (kept or {}).values() for file in files]
        self._kept = {file.name: file for file in kept_files if not file.take}
        self._kept_cuda_parts = {file.name: file for file in kept_files if file.take}
        self._is_relock = bool(kept)
        self._kept_timestamps = {source: value for source, value in (snapshots or {}).items() if source in _SOURCES}
        self._timestamps: dict[str, str] = {}
        self._index_versions: dict[str, IndexVersion] = {}

    @property
    def snapshots(self) -> dict[str, str]:
        """For each source, the timestamp of a Debian snapshot that has the locked files. A file may override it."""
        return self._timestamps | self._kept_timestamps

    @cached_property
    def index(self) -> AptIndex:
        """The packages in Debian's `main` area, including security updates."""
        index: AptIndex = {}
        for source in _SOURCES:
            known_root = self._index_versions[source].root if self._index_versions else None
            packages, self._timestamps[source] = self._archive.read_index(source, preferred_root=known_root)
            for name, stanzas in packages.items():
                index.setdefault(name, []).extend(stanzas)
        return index

    def lock(self, *, base: Sequence[str] = (), apt: Sequence[str] = (), builders: Sequence[str] = ()) -> Placements:
        """Choose the packages for the layers `base`, `apt` and `builders`. No layer repeats a lower layer's packages.

        On the default base system, Debian's essential packages are added to `base`. On the user's own base image,
        packages that are already installed are left out.
        """
        installed = self.system.debs
        if installed is None:
            if apt:
                raise BadInput(
                    f"{', '.join(apt)} would come from Debian {self._platform.debian_release}, but your base image "
                    "runs another system. Install these packages in the base image itself, or leave --base out."
                )
            return []
        if self.system.image and not (base or apt or builders):
            return []
        choose = partial(self._choose, installed, base=base, apt=apt, builders=builders)
        if not self._cache:
            return choose()[0]
        if not self._index_versions:
            self._index_versions = {source: self._archive.index_version(source) for source in _SOURCES}
        indexes = [(version.sha256, version.timestamp) for version in self._index_versions.values()]
        previous = (self._is_relock, self._kept, self._kept_timestamps)
        key = (indexes, previous, bool(self.system.image), sorted(installed), base, apt, builders)
        placements, timestamps = recall(self._cache, "debian", key, tuple[Placements, dict[str, str]], choose)
        self._timestamps |= timestamps
        return placements

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Return a file from Debian's non-free area for each CUDA part. Parts are only unpacked, so any base works."""
        return [self._cuda_part(part) for part in parts]

    def _choose(
        self, installed: Set[tuple[str, str]], *, base: Sequence[str], apt: Sequence[str], builders: Sequence[str]
    ) -> tuple[Placements, dict[str, str]]:
        """Return the chosen packages, and the snapshot timestamps of the indexes that list them."""
        if not self.system.image:
            essential = [name for name, stanzas in self.index.items() if "\nEssential: yes" in stanzas[0].text]
            base = [*essential, *_ALWAYS_INSTALLED, *base]

        # A first lock updates any package of the user's base image that it needs. A later lock leaves those alone.
        versions = dict(installed) if self._is_relock else {}
        versions |= {name: file.version for name, file in self._kept.items()}
        solver = AptSolver(self.index, versions, self._platform)
        layers: tuple[LayerName, ...] = ("base", "apt", "builders")
        placements: Placements = []
        for layer, names in zip(layers, solver.solve([base, apt, builders]), strict=True):
            missing = [name for name in names if (name, solver.version(name)) not in installed]
            placements += [(layer, self._file(name, solver.version(name))) for name in missing]
        return placements, dict(self._timestamps)

    def _file(self, name: str, version: str) -> LockedFile:
        listed = [stanza.locked() for stanza in self.index.get(name, ()) if stanza.fields["Version"] == version]
        kept = self._kept.get(name)
        if kept and kept.version == version and all(file.sha256 == kept.sha256 for file in listed):
            return kept
        return self._with_snapshot(listed[0], self._timestamps[listed[0].source])

    def _cuda_part(self, part: CudaPart) -> LockedFile:
        kept = self._kept_cuda_parts.get(part.name)
        if kept and (kept.source, kept.take) == (part.source, part.take) and fnmatchcase(kept.version, part.version):
            return kept
        index, timestamp = self._non_free
        self._timestamps.setdefault(part.source, timestamp)
        return self._with_snapshot(_newest_file(part, index), timestamp)

    def _with_snapshot(self, file: LockedFile, timestamp: str) -> LockedFile:
        """Record a file's snapshot timestamp on the file, if it differs from the timestamp of the whole lock."""
        return file if timestamp == self.snapshots[file.source] else replace(file, snapshot=timestamp)

    @cached_property
    def _non_free(self) -> tuple[AptIndex, str]:
        return self._archive.read_index("debian", "non-free")


def lock_nvidia(parts: Sequence[CudaPart], sources: Sources) -> list[LockedFile]:
    """Return a file from NVIDIA's apt repositories for each CUDA part."""
    indexes = {source: read_flat_repository(sources, source) for source in sorted({part.source for part in parts})}
    return [_newest_file(part, indexes[part.source]) for part in parts]


def _newest_file(part: CudaPart, index: AptIndex) -> LockedFile:
    matching = [stanza for stanza in index.get(part.name, []) if fnmatchcase(stanza.fields["Version"], part.version)]
    if not matching:
        raise UnknownVersion(
            f"{part.source} does not list {part.name} {part.version}. If you use a mirror, check that it is complete."
        )
    return replace(newest(matching).locked(), take=part.take)
