"""Choosing conda-forge packages: Python, CUDA before 12, and micromamba."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

import rattler
from rattler.exceptions import GatewayError, SolverError

from builder.errors import Conflict
from builder.model.lock import LockedFile
from builder.model.platform import PLATFORM
from builder.model.recipe import CudaPart
from builder.redact import redact
from builder.sources import http
from builder.sources.addresses import Sources
from builder.sources.channel import open_channel
from builder.store import indexes
from builder.store.files import WRITE_FAULTS, Store, unwritable


class CondaForge:
    def __init__(self, glibc: int, sources: Sources, store: Store) -> None:
        self._system = {"__glibc": f"2.{glibc}", "__linux": "4.18", "__unix": "0"}
        self._store, self._root = store, sources.root("conda-forge")
        self._channel, client = open_channel(self._root)
        self._gateway = rattler.Gateway(cache_dir=store.root / indexes.CONDA, client=client)

    def python(self, version: str, extra: Sequence[str], kept: Sequence[LockedFile] = ()) -> list[LockedFile]:
        """Python, `extra`, and the libraries under them, from `kept` where those fit.

        Any other Python package is PyPI's to supply.
        """
        specs = [f"python {version}.*", *extra]
        records = {record.name.normalized: record for record in self._solve(specs, kept)}
        needs = {name: [_name(spec) for spec in record.depends] for name, record in records.items()}
        wanted = [_name(spec) for spec in specs]
        for name in wanted:  # grows as it goes
            libraries = [need for need in needs[name] if need in records and "python" not in needs[need]]
            wanted += [library for library in libraries if library not in wanted]
        return [_locked(records[name]) for name in wanted]

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Solved together, so that cuDNN is the build for this toolkit."""
        specs = [f"{part.name} {part.version}" for part in parts]
        records = {record.name.normalized: record for record in self._solve(specs)} if parts else {}
        return [replace(_locked(records[part.name]), take=part.take) for part in parts]

    def tool(self, name: str, version: str) -> LockedFile:
        return next(
            _locked(record) for record in self._solve([f"{name} =={version}"]) if record.name.normalized == name
        )

    def _solve(self, specs: list[str], kept: Sequence[LockedFile] = ()) -> list[rattler.RepoDataRecord]:
        system = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in self._system.items()
        ]
        channels = [self._channel]
        subdirs = [rattler.Subdir(PLATFORM.conda_subdir), rattler.Subdir("noarch")]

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
                raise unwritable(self._store.root, fault[0]) from error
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
