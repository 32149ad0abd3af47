"""`envbuild ci lock`: writing each image's lock and Dockerfile beside its list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from envbuild.ci.entries import ListedImage
from envbuild.ci.outcomes import ImageOutcome, for_each
from envbuild.image.render.dockerfile import dockerfile
from envbuild.model import lockfile
from envbuild.model.lock import LOCK_FILE, Lock
from envbuild.model.lock_diff import changes
from envbuild.pipeline.lock import ensure_locked
from envbuild.pipeline.lock_cache import read_if_valid
from envbuild.pipeline.resolution import Locked
from envbuild.services import Services
from envbuild.util.files import FileKind, check_replaceable, has_text, replace_files


def lock_all(entries: Sequence[ListedImage], services: Services, *, upgrade: bool) -> Iterator[ImageOutcome]:
    def lock(entry: ListedImage) -> ImageOutcome:
        path = entry.directory / LOCK_FILE
        old = read_if_valid(path)
        new = ensure_locked(entry.resolve_with(None if upgrade else old)).lock
        if old and isinstance(entry.resolve_with(old), Locked) and _same_image(old, new):
            new = old  # a later snapshot time alone would publish the same files again
        name = new.environment.name  # this differs from the entry's name if the packages need another Python
        directory = entry.directory.with_name(name)
        _write(new, directory, services)
        if new == old:
            return ImageOutcome(name, "unchanged")
        return ImageOutcome(name, "locked", f"{len(changes(old, new))} packages changed" if old else "new")

    return for_each(entries, lock, services.reporter)


def _write(lock: Lock, directory: Path, services: Services) -> None:
    """Write a lock and its Dockerfile together."""
    path, text = directory / "Dockerfile", dockerfile(lock)
    check_replaceable(path, FileKind("a Dockerfile that envbuild rendered", "Rendered by envbuild"))
    if path.is_file() and not has_text(path, text):
        earlier = read_if_valid(directory / LOCK_FILE)
        # A manual edit looks the same as the output of another envbuild release, so both get a backup.
        if not (earlier and has_text(path, dockerfile(earlier))):
            backup = services.cache.put([path.read_bytes()])
            services.reporter.warn(f"{path} differs from its lock and is rewritten. The old file is saved as {backup}.")
    replace_files({directory / LOCK_FILE: lockfile.dumps(lock).encode(), path: text.encode()})


def _same_image(old: Lock, new: Lock) -> bool:
    return replace(new, snapshots=old.snapshots, spec_digest=old.spec_digest, inputs=old.inputs) == old
