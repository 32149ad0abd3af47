"""Writing a folder that a plain `docker build` builds."""

import shutil
import tempfile
from pathlib import Path

import msgspec

from builder.build.disk import check_room, size_of
from builder.build.layers import LayerCache
from builder.build.overlaps import Overlaps
from builder.errors import BadInput
from builder.events import Reporter
from builder.model.lock import Code, Lock
from builder.model.payload import Packed
from builder.place import some_of
from builder.render import render
from builder.snapshot import snapshot, user_changes
from builder.sources.addresses import Sources
from builder.store.files import Store

_RECORD = ".envbuild-rendered"
"""A snapshot of the files as they were rendered."""
_HASH_UP_TO = 1 << 24


def check_folder(folder: Path) -> None:
    """Refuse a directory that holds anything but an unchanged rendering. An added file could end up in the image."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Give -o a new or empty directory.")
    if not folder.exists() or not any(folder.iterdir()):
        return
    try:
        rendered = msgspec.json.decode((folder / _RECORD).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.MsgspecError):
        raise BadInput(f"{folder} holds files that may be yours. Give -o a new or empty directory.") from None
    if changed := user_changes(rendered, _snapshot(folder)):
        raise BadInput(
            f"These files in {folder} were added or edited since it was rendered: {some_of(changed, 5)}. "
            "Move them away or delete them, or give -o another directory."
        )


def _entries(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if path.name != _RECORD]


def _snapshot(folder: Path) -> dict[str, str]:
    return snapshot(folder, _entries(folder), hash_up_to=_HASH_UP_TO)


def write_context(
    lock: Lock,
    folder: Path,
    *,
    store: Store,
    sources: Sources | None,
    reporter: Reporter,
    code: Code | None = None,
    packed: Packed | None = None,
) -> None:
    """Write a lock's Dockerfile and all its files. An earlier rendering is replaced only once the new one is whole."""
    items = [entry for entry in render(lock, code, packed).context.values() if not isinstance(entry, str)]
    cache = LayerCache(store, sources, lock.snapshots, reporter)
    check_room([(store.root, sum(map(size_of, cache.missing(items)))), (folder, sum(map(size_of, items)))])
    cache.get_all(items)
    context = render(lock, code, packed, Overlaps(lock, cache).install_order).context

    check_folder(folder)  # again, after what may have been minutes
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _entries(folder)
    with reporter.step(f"Write {folder}"), tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        for name, entry in context.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            content = cache.content(entry)
            if isinstance(content, bytes):
                (new / name).write_bytes(content)
            else:
                shutil.copyfile(content, new / name)
        (new / _RECORD).write_bytes(msgspec.json.encode(_snapshot(new)))
        old.mkdir()
        for name in earlier:
            (folder / name).rename(old / name)
        for name in (_RECORD, *_entries(new)):
            (new / name).replace(folder / name)
