"""The store: files named by their sha256, which appear whole or not at all."""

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

from envbuild.cache import indexes
from envbuild.errors import Abandoned, BadInput, DiskFull, EnvbuildError

FORMAT = "v1"
WRITE_FAULTS = re.compile("No space left on device|Disk quota exceeded|Read-only file system")
_ALWAYS_HASHED = 8 << 20
"""The size in bytes up to which a named file is hashed before use. Every record and lock is far smaller."""


def sha256_of(path: Path) -> str:
    """The sha256 of a file, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unwritable(root: Path, cause: str) -> EnvbuildError:
    """The error for a store that cannot be written, whichever program found that out."""
    if re.search("No space left on device|Disk quota exceeded", cause):
        return DiskFull(
            f"The disk of the store, {root}, is full. Free some space (`envbuild prune`), or set ENVBUILD_CACHE to a "
            "directory on a larger disk."
        )
    return BadInput(f"Cannot write to the store, {root}: {cause}. Set ENVBUILD_CACHE to another directory.")


def discard(path: Path) -> None:
    """Remove a file or a directory, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _fingerprint(path: Path) -> str:
    """A file's name, size and time, which change when it is touched."""
    status = path.stat()
    return f"{path.name} {status.st_size} {status.st_mtime_ns}"


def _mark_used(path: Path) -> None:
    """Set the time of last access, which `prune` goes by. Many disks do not record reading."""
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
        indexes.remove_secrets(self.root)
        self._sound: set[str] = set()
        """The fingerprints of the files that have been read and found whole."""
        self._writing: set[Path] = set()
        self._turns: dict[str, threading.Lock] = {}
        self._stopped: set[threading.Thread] = set()

    @property
    def identity(self) -> str:
        """A name that tells stores apart without showing a path."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    def path(self, sha256: str) -> Path:
        """Where the file with this hash is, or would be."""
        return self.root / "files" / sha256

    def has(self, sha256: str) -> bool:
        """Whether the file is there and undamaged. It is read again only if it has been touched."""
        path = self.path(sha256)
        if not path.is_file():
            return False
        if _fingerprint(path) not in self._sound:
            if sha256_of(path) != sha256:
                return False
            self._sound.add(_fingerprint(path))
            _mark_used(path)
        return True

    def keep(self, partial: Path, sha256: str) -> Path:
        """Take in a finished file whose hash the caller has computed."""
        path = partial.replace(self.path(sha256))
        self._sound.add(_fingerprint(path))
        return path

    def named(self, name: str) -> Path | None:
        """What was last put under a name, if it is still there and undamaged."""
        try:
            pointer = (self.root / "names" / name).read_text(encoding="ascii", errors="ignore")
            path = self.path(sha256 := pointer[:64])
            if not (sha256.isalnum() and path.is_file()):
                return None
            _mark_used(path)
            # A crash can zero a file and keep its size and time, so only a large layer is trusted on those two.
            # The engine checks the hash of each layer itself.
            is_trusted = path.stat().st_size > _ALWAYS_HASHED and pointer == _fingerprint(path)
            return path if is_trusted or self.has(sha256) else None
        except OSError:
            return None

    def put(self, chunks: Iterable[bytes], name: str | None = None) -> Path:
        """Keep a stream of bytes, and remember it under `name`."""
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
        """The place for a file or directory that is removed afterwards, or by `prune` if the command is killed."""
        with self._partial(uuid4().hex) as partial:
            try:
                yield partial
            finally:
                discard(partial)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep anything from being pruned meanwhile. The sign is a lock, so a command that is killed leaves none."""
        sign = FileLock(self.root / "users" / uuid4().hex)
        try:
            with FileLock(self.root / "gate"):
                sign.acquire()
        except OSError as error:
            raise unwritable(self.root, error.strerror or str(error)) from error
        try:
            yield
        finally:
            sign.release()
            with suppress(OSError):
                Path(sign.lock_file).unlink()

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Whether nobody has the store in use. Nobody can begin to meanwhile."""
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
        """The sole right to make `name`, and where to write it meanwhile. An earlier attempt may have left a start."""
        # Threads wait for each other apart from the file's lock, which can only be polled.
        turn, lock = self._turns.setdefault(name, threading.Lock()), FileLock(self.root / "busy" / name)
        with ExitStack() as held:
            while not turn.acquire(timeout=0.5):
                self.check_wanted()
            held.callback(turn.release)
            while not lock.is_locked:
                self.check_wanted()
                with suppress(Timeout):
                    lock.acquire(timeout=0.5)
            held.callback(lock.release)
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
        """Whether a failure has stopped workers that used this store. Every other thread may go on using it."""
        return bool(self._stopped)

    def abandon(self, workers: Iterable[threading.Thread], *, keep_downloads: bool) -> None:
        """Stop these workers, and remove what they have half written even where one is stuck on a silent server.

        Downloads that the network cut short are worth keeping: the next run resumes them.
        """
        self._stopped.update(workers)
        if keep_downloads:
            return
        for partial in list(self._writing):
            with suppress(OSError):
                partial.unlink()
