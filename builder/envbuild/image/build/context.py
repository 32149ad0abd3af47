"""Writing a build context: a directory from which a plain `docker build` builds a lock's image."""

import shutil
import tempfile
from pathlib import Path

import msgspec

from envbuild.cache.content import Cache
from envbuild.errors import BadInput
from envbuild.image.build.disk import check_room, size_of
from envbuild.image.build.layers import LayerCache
from envbuild.image.build.overlaps import Overlaps
from envbuild.image.render.dockerfile import build_context
from envbuild.locking.sources.addresses import Sources
from envbuild.model.application import ApplicationLayer
from envbuild.model.location import some_of
from envbuild.model.lock import Code, Lock
from envbuild.util.reporter import Reporter
from envbuild.util.snapshot import snapshot, user_changes

_RECORD = ".envbuild-rendered"
"""The file that records the state of the rendered files, so that the user's later edits can be found."""
_HASH_UP_TO = 1 << 24


def check_directory(directory: Path) -> None:
    """Reject a directory unless it is empty or an unedited build context. An added file could end up in the image."""
    if directory.exists() and not directory.is_dir():
        raise BadInput(f"{directory} is a file. Give -o a new or empty directory.")
    if not directory.exists() or not any(directory.iterdir()):
        return
    try:
        rendered = msgspec.json.decode((directory / _RECORD).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.MsgspecError):
        raise BadInput(f"{directory} holds files that may be yours. Give -o a new or empty directory.") from None
    if changed := user_changes(rendered, _snapshot(directory)):
        raise BadInput(
            f"These files in {directory} were added or edited since it was rendered: {some_of(changed, 5)}. "
            "Move them away or delete them, or give -o another directory."
        )


def _entries(directory: Path) -> list[str]:
    return [path.name for path in directory.iterdir() if path.name != _RECORD]


def _snapshot(directory: Path) -> dict[str, str]:
    return snapshot(directory, _entries(directory), hash_up_to=_HASH_UP_TO)


def write_context(
    lock: Lock,
    directory: Path,
    *,
    cache: Cache,
    sources: Sources | None,
    reporter: Reporter,
    code: Code | None = None,
    packed: ApplicationLayer | None = None,
) -> None:
    """Write a lock's Dockerfile and its input files. An earlier context is replaced once the new one is complete."""
    items = [entry for entry in build_context(lock, code, packed).values() if not isinstance(entry, str)]
    layer_cache = LayerCache(cache, sources, lock.snapshots, reporter)
    check_room([(cache.root, sum(map(size_of, layer_cache.missing(items)))), (directory, sum(map(size_of, items)))])
    layer_cache.get_all(items)
    context = build_context(lock, code, packed, Overlaps(lock, layer_cache).install_order)

    check_directory(directory)  # again, since the downloads may have taken minutes
    directory.mkdir(parents=True, exist_ok=True)
    earlier = _entries(directory)
    with reporter.step(f"Write {directory}"), tempfile.TemporaryDirectory(prefix=".partial-", dir=directory) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        for name, entry in context.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            content = layer_cache.content(entry)
            if isinstance(content, bytes):
                (new / name).write_bytes(content)
            else:
                shutil.copyfile(content, new / name)
        (new / _RECORD).write_bytes(msgspec.json.encode(_snapshot(new)))
        old.mkdir()
        for name in earlier:
            (directory / name).rename(old / name)
        for name in (_RECORD, *_entries(new)):
            (new / name).replace(directory / name)
