"""Recording which registry an image was pulled from.

An image from the registry that a project file names is reused only with that registry. Otherwise a cloned repository
could plant an image that other projects would then run.
"""

import shutil
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.image.registry.address import RegistryAddress


def record(cache: Cache, image_id: str, registry: RegistryAddress, *, new: bool) -> None:
    """Record where an image was pulled from. `new` is false if the engine already had the image."""
    path = _record_path(cache, image_id)
    if not registry.from_project:
        path.unlink(missing_ok=True)
    elif new:
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(registry), encoding="ascii")


def inherit(cache: Cache, image_id: str, *, parent: str) -> None:
    """Give an image the recorded registry of the image that it was derived from."""
    if _record_path(cache, parent).exists():
        shutil.copyfile(_record_path(cache, parent), _record_path(cache, image_id))


def allows(cache: Cache, image_id: str, registry: RegistryAddress | None) -> bool:
    """Return whether a command that uses this registry may reuse the image."""
    path = _record_path(cache, image_id)
    return not path.exists() or path.read_bytes() == str(registry).encode()


def _record_path(cache: Cache, image_id: str) -> Path:
    # This is not an ordinary cache record: a damaged or pruned record must not make the image usable everywhere.
    return cache.root / "origins" / image_id.removeprefix("sha256:")
