"""The outside world, as one command sees it."""

import hashlib
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from envbuild.matrix import Matrix, load
from envbuild.model.machine import Machine
from envbuild.util.reporter import SILENT, Reporter
from envbuild.util.resources import MATRIX, code_digest

if TYPE_CHECKING:
    import docker

    from envbuild.cache.content import Cache
    from envbuild.locking.sources.addresses import Sources


class Services:
    """The matrix, this machine, the store, the package sources and the engine.

    Each is made on first use, and its libraries are imported only then: `resolve` needs just the matrix, and must
    start at once. Leaving the `with` block closes the engine.
    """

    def __init__(self, reporter: Reporter = SILENT, *, offline: bool = False) -> None:
        self.reporter = reporter
        self.offline = offline
        self._cache: Cache | None = None
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def use_matrix(self, path: Path | None) -> None:
        """Take the user's own matrix, if there is one, in place of envbuild's. Call it before anything else."""
        if path:
            self.matrix = load(path)

    @cached_property
    def matrix(self) -> Matrix:
        return load()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of envbuild's code and of the matrix in use, for the keys of results that depend on them."""
        matrix = Path(self.matrix.path or MATRIX).read_bytes()
        return hashlib.sha256(code_digest().encode() + matrix).hexdigest()

    @cached_property
    def machine(self) -> Machine:
        """This machine's cards and driver, with the capabilities that an old driver does not report."""
        from envbuild.matrix.gpus import identify
        from envbuild.runtime.hardware import detect

        return identify(self.matrix, detect())

    @property
    def cache(self) -> "Cache":
        """The store. A failure abandons it, to stop the workers that hold it; whoever goes on gets it afresh."""
        from envbuild.cache.content import Cache

        if self._cache is None or self._cache.abandoned:
            self._cache = Cache()
        return self._cache

    @cached_property
    def sources(self) -> "Sources | None":
        """The package sources, or None when offline."""
        if self.offline:
            return None
        from envbuild.locking.sources.addresses import Sources

        return Sources(self.matrix.addresses)

    @cached_property
    def engine(self) -> "docker.APIClient":
        from envbuild.runtime.engine.client import connect

        return self._opened.enter_context(connect())
