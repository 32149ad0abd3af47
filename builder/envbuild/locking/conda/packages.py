"""Chooses the conda-forge files for a lock."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path

import msgspec
import rattler

from envbuild.cache import indexes
from envbuild.cache.content import WRITE_FAULTS, Cache, unwritable
from envbuild.cache.records import recall
from envbuild.errors import Conflict
from envbuild.locking.conda import solver
from envbuild.locking.conda.solver import CondaChannel, CondaQuery, CondaRecord, CondaResult
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import CudaPart
from envbuild.model.platform import Platform
from envbuild.util import process
from envbuild.util.redact import redact


class CondaForge:
    """Chooses packages from conda-forge for one platform.

    `reuse_recent` allows a result that was cached earlier today, because loading the index takes a second.
    """

    def __init__(self, platform: Platform, sources: Sources, cache: Cache, *, reuse_recent: bool = False) -> None:
        self.reuse_recent = reuse_recent
        self._subdir, self._network, self._cache = platform.conda_subdir, sources.network, cache
        self._virtual_packages = {"__glibc": f"2.{platform.glibc}", "__linux": "4.18", "__unix": "0"}
        url = sources.root("conda-forge")
        self._channel = CondaChannel(url, redact(url), str(cache.root / indexes.CONDA))

    def python(self, version: str, extra_specs: Sequence[str], kept: Sequence[LockedFile] = ()) -> list[LockedFile]:
        """Return the files for Python, `extra_specs` and their native libraries, preferring the files in `kept`.

        Dependencies that are Python packages are left out, because those come from PyPI.
        """
        specs = [f"python {version}.*", *extra_specs]
        return self._cached(("python", specs, kept), lambda: self._with_libraries(specs, kept))

    def cuda(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Return a file for each CUDA part. The parts are solved together, so that cuDNN matches the toolkit."""
        files = self._without_dependencies([f"{part.name} {part.version}" for part in parts]) if parts else []
        return [replace(file, take=part.take) for file, part in zip(files, parts, strict=True)]

    def tool(self, name: str, version: str) -> LockedFile:
        """Return the file for an exact version of a package, without its dependencies."""
        return self._without_dependencies([f"{name} =={version}"])[0]

    def _with_libraries(self, specs: list[str], kept: Sequence[LockedFile]) -> list[LockedFile]:
        records = self._solve(specs, kept)
        dependencies = {name: [_name(spec) for spec in record.depends] for name, record in records.items()}
        wanted = [_name(spec) for spec in specs]
        for name in wanted:  # the list grows during the loop
            for dependency in dependencies[name]:
                if dependency in records and "python" not in dependencies[dependency] and dependency not in wanted:
                    wanted.append(dependency)
        return [_locked(records[name]) for name in wanted]

    def _without_dependencies(self, specs: list[str]) -> list[LockedFile]:
        def choose() -> list[LockedFile]:
            records = self._solve(specs)
            return [_locked(records[_name(spec)]) for spec in specs]

        return self._cached(specs, choose)

    def _cached(self, inputs: object, choose: Callable[[], list[LockedFile]]) -> list[LockedFile]:
        key = (self._channel.public_url, self._subdir, self._virtual_packages, date.today(), inputs)
        return recall(self._cache, "conda", key, list[LockedFile], choose, afresh=not self.reuse_recent)

    def _solve(self, specs: list[str], kept: Sequence[LockedFile] = ()) -> dict[str, CondaRecord]:
        preferred = {file.name: file.sha256 for file in kept}
        query = CondaQuery(self._channel, self._subdir, self._virtual_packages, specs, preferred)
        result = solver.solve(query, self._gateway) if self._network.matches_process else self._solve_in_child(query)
        if result.fetch_error is not None:
            if write_failure := WRITE_FAULTS.search(result.fetch_error):
                raise unwritable(self._cache.root, write_failure[0])
            cause = result.fetch_error.split("Caused by: ")[-1].strip()
            raise http.unreachable("conda-forge", self._channel.url, cause)
        if result.conflict is not None:
            raise Conflict(
                f"conda-forge has no set of packages that satisfies {', '.join(specs)}. If you use a mirror, check "
                f"that it is complete; otherwise try another --python.\n{redact(result.conflict)}"
            )
        return {record.name: record for record in result.records}

    @cached_property
    def _gateway(self) -> rattler.Gateway:
        return solver.open_gateway(self._channel)

    def _solve_in_child(self, query: CondaQuery) -> CondaResult:
        """Run the conda solver in a child process, whose environment has the user's proxy and CA bundle."""
        argv = [sys.executable, "-P", solver.__file__]
        # In the current directory, PYTHONPATH=. would let an untrusted repository replace the child's imports.
        directory = Path(solver.__file__).parent
        result = process.run(
            argv, stdin=msgspec.json.encode(query).decode(), cwd=directory, env=self._network.child_env()
        )
        try:
            return msgspec.json.decode(result.stdout, type=CondaResult)
        except msgspec.DecodeError:
            last_line = result.stderr.strip().rpartition("\n")[2]
            return CondaResult(fetch_error=last_line or f"the solver exited with status {result.returncode}")


def _name(spec: str) -> str:
    return re.split(r"[ =<>!\[]", spec)[0]


def _locked(record: CondaRecord) -> LockedFile:
    if not (record.sha256 and record.size):
        raise http.unreachable("conda-forge", record.filename, "the index gives no sha256 or size for this file")
    path = f"{record.subdir}/{record.filename}"
    return LockedFile(record.name, record.version, "conda-forge", path, size=record.size, sha256=record.sha256)
