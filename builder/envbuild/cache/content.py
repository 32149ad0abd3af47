"""The cache directory. Each file is named by its sha256, and is written atomically."""

import hashlib
import os
import re
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import platformdirs
from filelock import FileLock, Timeout

from envbuild.errors import Abandoned, BadInput, DiskFull, EnvbuildError

FORMAT = "v1"
WRITE_FAULTS = re.compile("No space left on device|Disk quota exceeded|Read-only file system")
_ALWAYS_HASHED = 8 << 20
"""The size in bytes up to which a named file is hashed before it is used. Records and locks are far smaller."""


def sha256_of(path: Path) -> str:
    """Return the sha256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unwritable(root: Path, cause: str) -> EnvbuildError:
    """Return the error to raise when envbuild, or a program that it ran, could not write to the cache."""
    if re.search("No space left on device|Disk quota exceeded", cause):
        return DiskFull(
            f"The disk that holds the cache, {root}, is full. Free some space (`envbuild prune`), or set "
            "ENVBUILD_CACHE to a directory on a larger disk."
        )
    return BadInput(f"Cannot write to the cache, {root}: {cause}. Set ENVBUILD_CACHE to another directory.")


def discard(path: Path) -> None:
    """Remove a file or a directory if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _fingerprint(path: Path) -> str:
    """Return a file's name, size and modification time, which change when the file is written."""
    status = path.stat()
    return f"{path.name} {status.st_size} {status.st_mtime_ns}"


def _mark_used(path: Path) -> None:
    """Update a file's access time, which `prune` relies on. Many file systems do not update it on reading."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


class Cache:
    """The directory in which downloads and layers are kept. It is safe to share between threads and processes."""

    def __init__(self, home: Path | None = None) -> None:
        home = home or Path(os.environ.get("ENVBUILD_CACHE") or platformdirs.user_cache_path("envbuild", False))
        self.root = home.expanduser().absolute() / FORMAT
        try:
            for directory in ("files", "names", "partial", "busy", "users"):
                (self.root / directory).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(self.root, error.strerror or str(error)) from error
        self._verified: set[str] = set()
        """The fingerprints of the files whose hashes have been checked."""
        self._writing: set[Path] = set()
        self._thread_locks: dict[str, threading.Lock] = {}
        self._stopped: set[threading.Thread] = set()

    @property
    def identity(self) -> str:
        """A short name that distinguishes this cache from other caches without revealing its path."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    def path(self, sha256: str) -> Path:
        """Return the path for the file with this hash, whether or not the file exists."""
        return self.root / "files" / sha256

    def has(self, sha256: str) -> bool:
        """Return whether the file with this hash exists and is undamaged. An unmodified file is hashed only once."""
        path = self.path(sha256)
        if not path.is_file():
            return False
        if _fingerprint(path) not in self._verified:
            if sha256_of(path) != sha256:
                return False
            self._verified.add(_fingerprint(path))
            _mark_used(path)
        return True

    def keep(self, partial: Path, sha256: str) -> Path:
        """Move a finished file into the cache. The caller must already have computed its hash."""
        path = partial.replace(self.path(sha256))
        self._verified.add(_fingerprint(path))
        return path

    def named(self, name: str) -> Path | None:
        """Return the file that was last stored under a name, or None if that file is missing or damaged."""
        try:
            pointer = (self.root / "names" / name).read_text(encoding="ascii", errors="ignore")
            path = self.path(sha256 := pointer[:64])
            if not (sha256.isalnum() and path.is_file()):
                return None
            _mark_used(path)
            # A crash can zero a file and keep its size and time, so only large layers are trusted without hashing.
            # The engine checks the hash of each layer itself.
            is_trusted = path.stat().st_size > _ALWAYS_HASHED and pointer == _fingerprint(path)
            return path if is_trusted or self.has(sha256) else None
        except OSError:
            return None

    def put(self, chunks: Iterable[bytes], name: str | None = None) -> Path:
        """Store a stream of bytes and return the file's path. If `name` is given, `named` finds the file by it."""
        digest = hashlib.sha256()
        with self.scratch() as partial:
            with partial.open("wb") as output:
                for chunk in chunks:
                    self.check_wanted()
                    digest.update(chunk)
                    output.write(chunk)
            path = self.keep(partial, digest.hexdigest())
        if name:
            (self.root / "names" / name).write_text(_fingerprint(path), encoding="ascii")
        return path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield a path for a temporary file or directory. If the process is killed, `prune` removes what is left."""
        with self._partial(uuid4().hex) as partial:
            try:
                yield partial
            finally:
                discard(partial)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Prevent pruning during the `with` block. This holds a file lock, which ends even if the process is killed."""
        lease = FileLock(self.root / "users" / uuid4().hex)
        try:
            with FileLock(self.root / "gate"):
                lease.acquire()
        except OSError as error:
            raise unwritable(self.root, error.strerror or str(error)) from error
        try:
            yield
        finally:
            lease.release()
            with suppress(OSError):
                Path(lease.lock_file).unlink()

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Yield whether no process is using the cache. No process can start using it during the `with` block."""
        with FileLock(self.root / "gate"):
            others = 0
            for path in (self.root / "users").iterdir():
                try:
                    FileLock(path, timeout=0).acquire().lock.release()
                    path.unlink(missing_ok=True)
                except Timeout:
                    others += 1
            yield not others

    @contextmanager
    def producing(self, name: str) -> Iterator[Path]:
        """Lock `name` against other threads and processes, and yield the temporary path to write that file to.

        The path may already hold a partial file from an earlier attempt.
        """
        # Threads wait on a lock of their own first, because a file lock can only be polled.
        thread_lock, file_lock = (
            self._thread_locks.setdefault(name, threading.Lock()),
            FileLock(self.root / "busy" / name),
        )
        with ExitStack() as held:
            while not thread_lock.acquire(timeout=0.5):
                self.check_wanted()
            held.callback(thread_lock.release)
            while not file_lock.is_locked:
                self.check_wanted()
                with suppress(Timeout):
                    file_lock.acquire(timeout=0.5)
            held.callback(file_lock.release)
            yield held.enter_context(self._partial(name))

    @contextmanager
    def _partial(self, name: str) -> Iterator[Path]:
        partial = self.root / "partial" / name
        self._writing.add(partial)
        try:
            yield partial
        except KeyboardInterrupt:
            discard(partial)
            raise
        finally:
            self._writing.discard(partial)

    def check_wanted(self) -> None:
        """Raise `Abandoned` in a worker that has been stopped. Workers call this between chunks."""
        if threading.current_thread() in self._stopped:
            raise Abandoned

    @property
    def abandoned(self) -> bool:
        """Whether a failure has stopped some worker threads. Other threads may still use the cache."""
        return bool(self._stopped)

    def abandon(self, workers: Iterable[threading.Thread], *, keep_downloads: bool) -> None:
        """Stop these worker threads and remove their partial files, even if a thread is blocked on the network.

        With `keep_downloads` the partial files stay, so that the next run can resume after a network error.
        """
        self._stopped.update(workers)
        if keep_downloads:
            return
        for partial in list(self._writing):
            with suppress(OSError):
                partial.unlink()
