"""Writing a folder that a plain `docker build` builds."""

import shutil
import tempfile
from pathlib import Path

from builder.build.disk import check_room, size_of
from builder.build.layers import LayerCache
from builder.build.overlaps import Overlaps
from builder.errors import BadInput
from builder.events import Reporter
from builder.model.lock import Code, Lock
from builder.model.payload import Packed
from builder.render import render
from builder.sources.addresses import Sources
from builder.store.files import Store

_ALWAYS_RENDERED = {"Dockerfile", "envbuild.lock", "conda", "wheels", "installers.tar"}
_RENDERED = {
    *_ALWAYS_RENDERED,
    *("debian.tar", "cuda.tar", "cudnn.tar", "cuda-links.tar", "devel.tar", "toolchain.tar", "project.tar"),
    *("debian", "apt", "packages", "sources", "builders", "compiler", "scripts", "gcc", "builds"),
}


def check_folder(folder: Path) -> None:
    """Refuse a folder in which rendering would overwrite the user's own files, or mix with them."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Give -o a new or empty directory.")
    held = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if held and not _ALWAYS_RENDERED <= held <= _RENDERED:
        raise BadInput(f"{folder} holds files that envbuild did not render. Give -o a new or empty directory.")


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

    folder.mkdir(parents=True, exist_ok=True)
    with reporter.step(f"Write {folder}"), tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        for name, entry in context.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            content = cache.content(entry)
            if isinstance(content, bytes):
                (new / name).write_bytes(content)
            else:
                shutil.copyfile(content, new / name)
        old.mkdir()
        for name in _RENDERED:
            if (folder / name).exists():
                (folder / name).rename(old / name)
        for path in list(new.iterdir()):
            path.rename(folder / path.name)
