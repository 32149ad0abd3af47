"""Choosing conda-forge packages: Python, CUDA before 12, and micromamba."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

import rattler
from rattler.exceptions import GatewayError, SolverError

from envbuild.cache import indexes
from envbuild.cache.answers import recall
from envbuild.cache.content import WRITE_FAULTS, Cache, unwritable
from envbuild.errors import Conflict
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.channel import open_channel
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import CudaPart
from envbuild.model.platform import LINUX_AMD64
from envbuild.util.redact import redact


class CondaForge:
    def __init__(self, glibc: int, sources: Sources, cache: Cache, *, quick: bool = False) -> None:
        """If `quick`, an answer of the same day will do, since loading the channel's index takes a second."""
        self.quick = quick
        self._system = {"__glibc": f"2.{glibc}", "__linux": "4.18", "__unix": "0"}
        self._cache, self._root = cache, sources.root("conda-forge")
        self._channel, client = open_channel(self._root)
        self._gateway = rattler.Gateway(cache_dir=cache.root / indexes.CONDA, client=client)

    def python(self, version: str, extra: Sequence[str], kept: Sequence[LockedFile] = ()) -> list[LockedFile]:
        """Python, `extra`, and the libraries under them, from `kept` where those fit.

        Any other Python package is PyPI's to supply.
        """
        specs = [f"python {version}.*", *extra]
        return self._todays(("python", specs, kept), lambda: self._with_libraries(specs, kept))

    def _with_libraries(self, specs: list[str], kept: Sequence[LockedFile]) -> list[LockedFile]:
        records = {record.name.normalized: record for record in self._solve(specs, kept)}
        needs = {name: [_name(spec) for spec in record.depends] for name, record in records.items()}
        wanted = [_name(spec) for spec in specs]
        for name in wanted:  # grows as it goes
            libraries = [need for need in needs[name] if need in records and "python" not in needs[need]]
            wanted += [library for library in libraries if library not in wanted]
        return [_locked(records[name]) for name in wanted]

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Solved together, so that cuDNN is the build for this toolkit."""
        files = self._named([f"{part.name} {part.version}" for part in parts]) if parts else []
        return [replace(file, take=part.take) for file, part in zip(files, parts, strict=True)]

    def tool(self, name: str, version: str) -> LockedFile:
        return self._named([f"{name} =={version}"])[0]

    def _named(self, specs: list[str]) -> list[LockedFile]:
        """The file for each spec, without what it depends on."""

        def choose() -> list[LockedFile]:
            records = {record.name.normalized: record for record in self._solve(specs)}
            return [_locked(records[_name(spec)]) for spec in specs]

        return self._todays(specs, choose)

    def _todays(self, question: object, choose: Callable[[], list[LockedFile]]) -> list[LockedFile]:
        asked = (redact(self._root), self._system, date.today(), question)
        return recall(self._cache, "conda", asked, list[LockedFile], choose, afresh=not self.quick)

    def _solve(self, specs: list[str], kept: Sequence[LockedFile] = ()) -> list[rattler.RepoDataRecord]:
        system = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in self._system.items()
        ]
        channels = [self._channel]
        subdirs = [rattler.Subdir(LINUX_AMD64.conda_subdir), rattler.Subdir("noarch")]

        async def solve() -> list[rattler.RepoDataRecord]:
            listed = await self._gateway.query(channels, subdirs, [file.name for file in kept], recursive=False)
            hashes = {bytes.fromhex(file.sha256) for file in kept}
            return await rattler.solve(
                channels,
                [rattler.MatchSpec(spec) for spec in specs],
                gateway=self._gateway,
                platforms=subdirs,
                locked_packages=[record for records in listed for record in records if record.sha256 in hashes],
                virtual_packages=system,
            )

        try:
            return asyncio.run(solve())
        except GatewayError as error:
            if fault := WRITE_FAULTS.search(str(error)):
                raise unwritable(self._cache.root, fault[0]) from error
            raise http.unreachable("conda-forge", self._root, str(error).split("Caused by: ")[-1].strip()) from error
        except SolverError as error:
            raise Conflict(
                f"conda-forge has no set of packages for {', '.join(specs)}. If you use a mirror, check that it is "
                f"complete; otherwise try another --python.\n{redact(str(error))}"
            ) from error


def _name(spec: str) -> str:
    return re.split(r"[ =<>!\[]", spec)[0]


def _locked(record: rattler.RepoDataRecord) -> LockedFile:
    if not (record.sha256 and record.size):
        raise http.unreachable("conda-forge", str(record.file_name), "the index gives no sha256 or size for it")
    path = f"{record.subdir}/{record.file_name}"
    return LockedFile(
        record.name.normalized, str(record.version), "conda-forge", path, size=record.size, sha256=record.sha256.hex()
    )
