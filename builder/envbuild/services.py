"""The resources that the stages share: the matrix, the hardware, the cache, the package sources and the engine."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from envbuild.errors import NetworkError, from_os_error
from envbuild.matrix import Matrix, load
from envbuild.model.lockfile import sha256
from envbuild.model.machine import Machine
from envbuild.util.reporter import SILENT, Reporter
from envbuild.util.resources import MATRIX, code_digest

if TYPE_CHECKING:
    import docker

    from envbuild.cache.content import Cache
    from envbuild.locking.sources.addresses import Sources


class Services:
    """The settings and resources of one command, or of one project in the Python API.

    Each resource is created on first use, and its libraries are imported only then, so that `resolve` starts quickly.
    `with` blocks may be nested. Leaving the outermost one closes the connection to the engine, and converts an OSError
    into an EnvbuildError.
    """

    def __init__(
        self,
        reporter: Reporter = SILENT,
        *,
        offline: bool = False,
        cache: str | os.PathLike[str] | None = None,
        engine: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.reporter = reporter
        self.offline = offline
        self.env = {**os.environ, **(env or {})}
        """The environment variables, as they were when this object was created."""
        cache = cache or self.env.get("ENVBUILD_CACHE")
        self._cache_directory = Path(cache).expanduser().absolute() if cache else None
        self._engine_name = engine or self.env.get("ENVBUILD_ENGINE")
        self._cache: Cache | None = None
        self._connections = ExitStack()
        self._depth = 0

    def __enter__(self) -> Self:
        self._depth += 1
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        vars(self).pop("engine", None)
        self._connections.close()
        if isinstance(error, OSError):
            raise from_os_error(error) from error

    def use_matrix(self, path: Path | None) -> None:
        """Use the user's matrix file, if there is one, in place of envbuild's. Call this before anything else."""
        if path:
            self.matrix = load(path)

    @cached_property
    def matrix(self) -> Matrix:
        return load()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of envbuild's code and of the matrix in use, for the keys of cached results that depend on them."""
        matrix = Path(self.matrix.path or MATRIX).read_bytes()
        return sha256(code_digest().encode() + matrix)

    @cached_property
    def machine(self) -> Machine:
        """This machine's GPUs and driver. The matrix supplies any compute capability that the driver omits."""
        from envbuild.matrix.gpus import identify
        from envbuild.runtime.hardware import detect

        return identify(self.matrix, detect())

    @property
    def cache(self) -> "Cache":
        """The cache. A failure abandons the object to stop its worker threads, so a new one is created after that."""
        from envbuild.cache.content import Cache

        if self._cache is None or self._cache.abandoned:
            self._cache = Cache(self._cache_directory)
        return self._cache

    @cached_property
    def sources(self) -> "Sources | None":
        """The package sources, or None when offline."""
        if self.offline:
            return None
        from envbuild.locking.sources.addresses import Sources

        return Sources(self.matrix.addresses, self.env)

    @property
    def online_sources(self) -> "Sources":
        """The package sources, for work that cannot be done offline."""
        if not self.sources:
            raise NetworkError("This needs the network. Run the command without --offline.")
        return self.sources

    @cached_property
    def engine(self) -> "docker.APIClient":
        from envbuild.runtime.engine.client import connect

        return self._connections.enter_context(connect(self._engine_name))
