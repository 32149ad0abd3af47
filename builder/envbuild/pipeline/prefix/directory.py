"""The directory of `make --prefix`: checking that envbuild may write there, and undoing a failed installation."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.image.render.prefix import ENTRIES, LOCK, SCRATCH
from envbuild.model import lockfile
from envbuild.model.location import some_of
from envbuild.model.lock import Lock
from envbuild.util.files import replace_file
from envbuild.util.reporter import SILENT, Reporter
from envbuild.util.snapshot import snapshot, user_changes

FORMAT = 1

_MARKER = ".envbuild-prefix"
_LONGEST = 100  # older kernels cut a #! line at 127 bytes, and conda's packages leave room for at most 255


def check_directory(directory: Path) -> None:
    """Reject an absolute path at which an environment cannot be installed."""
    if odd := re.search(r"[^A-Za-z0-9_./+@-]", str(directory)):
        raise BadInput(
            f"{directory} has {odd[0]!r} in it. The path goes into #! lines, search paths and compiler flags, so give "
            "--prefix a path with only ASCII letters, digits and `._-+@`."
        )
    if len(str(directory)) > _LONGEST:
        raise BadInput(f"{directory} is too long for a #! line. Give --prefix a path of at most {_LONGEST} characters.")
    existing = next(path for path in (directory, *directory.parents) if path.exists())
    if not existing.is_dir():
        raise BadInput(f"{existing} is a file. Give --prefix a new or empty directory.")
    if existing == directory and any(directory.iterdir()) and not _marker(directory):
        raise BadInput(
            f"{directory} holds files that envbuild did not install. Give --prefix a new or empty directory."
        )
    if _marker(directory).get("format", FORMAT) != FORMAT:
        raise BadInput(f"{directory} was installed by a later envbuild. Upgrade envbuild, or give another directory.")


def installed_lock(directory: Path) -> Lock | None:
    """Return the lock of the installation in a directory, or None if it is absent, unfinished or has been moved."""
    with suppress(BadInput, OSError):
        if _marker(directory).get("finished_at") == str(directory):
            return lockfile.read(directory / LOCK)
    return None


def installed_steps(directory: Path) -> object:
    """Return the hash of the steps that made an installation, or None if it records none."""
    return _marker(directory).get("steps")


@contextmanager
def replacing(directory: Path, reporter: Reporter = SILENT, *, steps: str | None = None) -> Iterator[None]:
    """Move an earlier installation aside while the block installs a new one, and restore it if the block fails.

    An environment cannot be built elsewhere and moved, since it contains its own path. Only envbuild's entries are
    replaced, and files that the user added to them or edited are first saved in `saved-N`. `steps` is recorded for
    `installed_steps`.
    """
    created = [path for path in (directory / "bin", directory, *directory.parents) if not path.exists()]
    before = _marker(directory)
    written = _written(directory, before)
    changed = [] if written is None else user_changes(written, snapshot(directory, ENTRIES))
    saved = next(path for number in count(1) if not os.path.lexists(path := directory / f"saved-{number}"))
    old = directory / SCRATCH / "old"
    set_aside = False
    try:
        directory.mkdir(parents=True, exist_ok=True)
        _save(directory, changed, saved)  # first, so that they also survive a process that is killed
        _mark(directory, {"format": FORMAT})  # marks the directory as envbuild's but unfinished, in case of a kill
        _remove(directory / SCRATCH)
        old.mkdir(parents=True)
        _move_entries(directory, old)
        set_aside = True
        yield
        files = snapshot(directory, ENTRIES)
        _mark(directory, {"format": FORMAT, "finished_at": str(directory), "steps": steps, "files": files})
    except BaseException:
        if set_aside:
            for name in ENTRIES:
                _remove(directory / name)
        _move_entries(old, directory)
        _remove(directory / SCRATCH)
        with suppress(OSError):
            if before:
                _mark(directory, before if written is None else before | {"files": written})
            else:
                (directory / _MARKER).unlink()
            _remove(saved)
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise
    _remove(directory / SCRATCH)
    if changed:
        reporter.warn(f"The files that were added or edited in {directory} are now in {saved}: {some_of(changed, 5)}.")


def _written(directory: Path, marker: dict[str, object]) -> dict[str, str] | None:
    """Return the snapshot of the installation as envbuild finished it, or None if it was never finished."""
    if "finished_at" not in marker:
        return None
    if isinstance(files := marker.get("files"), dict):
        return files
    # A marker with no snapshot was written last, so any file that changed after it is the user's.
    finished = (directory / _MARKER).stat().st_mtime_ns
    now = snapshot(directory, ENTRIES)
    return {name: now[name] for name in now if (directory / name).lstat().st_ctime_ns <= finished}


def _save(directory: Path, names: list[str], saved: Path) -> None:
    for name in names:
        (saved / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(directory / name, saved / name, follow_symlinks=False)
        except OSError:  # the file system has no hard links
            shutil.copy2(directory / name, saved / name, follow_symlinks=False)


def _move_entries(source: Path, target: Path) -> None:
    for name in ENTRIES:
        if os.path.lexists(source / name):
            (target / name).parent.mkdir(exist_ok=True)
            (source / name).rename(target / name)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _marker(directory: Path) -> dict[str, object]:
    with suppress(OSError, ValueError):
        if isinstance(marker := json.loads((directory / _MARKER).read_bytes()), dict) and "format" in marker:
            return marker
    return {}


def _mark(directory: Path, marker: dict[str, object]) -> None:
    replace_file(directory / _MARKER, f"{json.dumps(marker)}\n".encode())
