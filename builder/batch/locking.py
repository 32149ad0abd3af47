"""`envbuild ci lock`: writing each image's lock and Dockerfile beside its list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from builder.batch.entries import ListedImage
from builder.batch.outcomes import Outcome, for_each
from builder.model import lockfile
from builder.model.lock import LOCK_FILE, Lock
from builder.model.lock_diff import changes
from builder.project import obtain_lock
from builder.project.locking import read_if_valid
from builder.render import render
from builder.services import Services


def lock_all(entries: Sequence[ListedImage], services: Services, *, upgrade: bool) -> Iterator[Outcome]:
    def lock(entry: ListedImage) -> Outcome:
        path = entry.folder / LOCK_FILE
        old = read_if_valid(path)
        new = obtain_lock(entry.goal_with(None if upgrade else old), services)
        if old and entry.goal_with(old).lock and _same_image(old, new):
            new = old  # a later snapshot time alone would publish the same files again
        name = new.environment.name  # not the entry's, if its packages need another Python
        folder = entry.folder.with_name(name)
        lockfile.write(new, folder / LOCK_FILE)
        (folder / "Dockerfile").write_bytes(str(render(new).context["Dockerfile"]).encode())
        if new == old:
            return Outcome(name, "unchanged")
        return Outcome(name, "locked", f"{len(changes(old, new))} packages changed" if old else "new")

    return for_each(entries, lock, services.reporter)


def _same_image(old: Lock, new: Lock) -> bool:
    return replace(new, snapshots=old.snapshots, recipe=old.recipe, request=old.request) == old
