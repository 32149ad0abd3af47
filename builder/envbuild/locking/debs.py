"""Choosing .deb files: Debian's for the base and for CUDA 11's nvcc, and NVIDIA's for CUDA 8.0 and 9.0."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property, partial

from envbuild.cache.answers import recall
from envbuild.cache.content import Cache
from envbuild.errors import BadInput, UnknownVersion
from envbuild.locking.apt_index import Edition, Index, current_edition, read_debian, read_flat
from envbuild.locking.apt_solver import AptSelection, newest
from envbuild.locking.layers import Placed
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.system import BaseSystem
from envbuild.model.lock import LayerName, LockedFile
from envbuild.model.lock_spec import CudaPart
from envbuild.model.platform import LINUX_AMD64

SUITES = {"debian": LINUX_AMD64.debian_suite, "debian-security": f"{LINUX_AMD64.debian_suite}-security"}

_BESIDE_ESSENTIAL = (
    "apt",
    "ca-certificates",
    "libgomp1",  # cuSOLVER links it
    "mawk",  # base-files needs some awk
    "netbase",  # /etc/protocols and /etc/services
    "usr-is-merged",  # or else usrmerge, and all of Perl with it
)


class Debian:
    """Debian's archive. Its index is read on first need, since a user's own base may need none of it."""

    def __init__(
        self,
        sources: Sources,
        system: BaseSystem,
        kept: Mapping[LayerName, Sequence[LockedFile]] | None = None,
        snapshots: Mapping[str, str] | None = None,
        cache: Cache | None = None,
    ) -> None:
        """`kept` are the packages of an earlier lock on the same system, and `snapshots` its moments.

        The `store` keeps what was chosen, for as long as Debian's lists stay the same.
        """
        self._sources, self.system, self._cache = sources, system, cache
        earlier = [file for files in (kept or {}).values() for file in files]
        self._kept = {file.name: file for file in earlier if not file.take}
        self._kept_parts = {file.name: file for file in earlier if file.take}
        self._is_relock = bool(kept)
        self._kept_moments = {source: moment for source, moment in (snapshots or {}).items() if source in SUITES}
        self._moments: dict[str, str] = {}
        self._editions: dict[str, Edition] = {}

    @property
    def snapshots(self) -> dict[str, str]:
        """For each source, a moment at which the snapshot archive held the files that name no other."""
        return self._moments | self._kept_moments

    def lock(self, *, base: Sequence[str] = (), apt: Sequence[str] = (), builders: Sequence[str] = ()) -> Placed:
        """The packages of three layers, each of which holds what it takes beyond those before it.

        On our own base, `base` is beside Debian's essential packages. The user's keeps what it has already.
        """
        installed = self.system.debs
        if installed is None:
            if apt:
                raise BadInput(
                    f"{', '.join(apt)} would come from Debian {LINUX_AMD64.debian_release}, and your base image is "
                    "something else. Install such packages in the base image itself, or leave --base out."
                )
            return []
        if self.system.image and not (base or apt or builders):
            return []
        choose = partial(self._choose, installed, base=base, apt=apt, builders=builders)
        if not self._cache:
            return choose()[0]
        self._editions = self._editions or {one: current_edition(self._sources, one, SUITES[one]) for one in SUITES}
        lists = [(edition.sha256, edition.moment) for edition in self._editions.values()]
        earlier = (self._is_relock, self._kept, self._kept_moments)
        question = (lists, earlier, bool(self.system.image), sorted(installed), base, apt, builders)
        placed, moments = recall(self._cache, "debian", question, tuple[Placed, dict[str, str]], choose)
        self._moments |= moments
        return placed

    def _choose(
        self, installed: Set[tuple[str, str]], *, base: Sequence[str], apt: Sequence[str], builders: Sequence[str]
    ) -> tuple[Placed, dict[str, str]]:
        """The packages, and the moments of the lists that they were chosen from."""
        if not self.system.image:
            essential = [name for name, stanzas in self.index.items() if "\nEssential: yes" in stanzas[0].text]
            base = [*essential, *_BESIDE_ESSENTIAL, *base]

        # A first lock brings the user's base up to date where it touches it. A later one has no reason to.
        versions = dict(installed) if self._is_relock else {}
        versions |= {name: file.version for name, file in self._kept.items()}
        selection = AptSelection(self.index, versions)
        layers: tuple[LayerName, ...] = ("base", "apt", "builders")
        placed: Placed = []
        for layer, names in zip(layers, selection.groups([base, apt, builders]), strict=True):
            wanted = [name for name in names if (name, selection.version(name)) not in installed]
            placed += [(layer, self._file(name, selection.version(name))) for name in wanted]
        return placed, dict(self._moments)

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Files of the non-free area. They are only unpacked, so they serve any base."""
        return [self._part(part) for part in parts]

    def _part(self, part: CudaPart) -> LockedFile:
        kept = self._kept_parts.get(part.name)
        if kept and (kept.source, kept.take) == (part.source, part.take) and fnmatchcase(kept.version, part.version):
            return kept
        index, moment = self._non_free
        self._moments.setdefault(part.source, moment)
        file = _newest_of(part, index)
        return file if moment == self.snapshots[part.source] else replace(file, snapshot=moment)

    @cached_property
    def _non_free(self) -> tuple[Index, str]:
        return read_debian(self._sources, "debian", SUITES["debian"], "non-free")

    @cached_property
    def index(self) -> Index:
        index: Index = {}
        for source, suite in SUITES.items():
            first = self._editions[source].root if self._editions else None
            packages, self._moments[source] = read_debian(self._sources, source, suite, first=first)
            for name, stanzas in packages.items():
                index.setdefault(name, []).extend(stanzas)
        return index

    def _file(self, name: str, version: str) -> LockedFile:
        listed = [stanza.locked() for stanza in self.index.get(name, ()) if stanza.fields["Version"] == version]
        kept = self._kept.get(name)
        if kept and kept.version == version and all(file.sha256 == kept.sha256 for file in listed):
            return kept
        file = listed[0]
        moment = self._moments[file.source]
        return file if moment == self.snapshots[file.source] else replace(file, snapshot=moment)


def lock_nvidia(parts: Sequence[CudaPart], sources: Sources) -> list[LockedFile]:
    indexes = {source: read_flat(sources, source) for source in sorted({part.source for part in parts})}
    return [_newest_of(part, indexes[part.source]) for part in parts]


def _newest_of(part: CudaPart, index: Index) -> LockedFile:
    matching = [stanza for stanza in index.get(part.name, []) if fnmatchcase(stanza.fields["Version"], part.version)]
    if not matching:
        raise UnknownVersion(
            f"{part.source} does not list {part.name} {part.version}. If it is a mirror, check that it is complete."
        )
    return replace(newest(matching).locked(), take=part.take)
