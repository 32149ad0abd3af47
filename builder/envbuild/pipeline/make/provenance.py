"""Which registry a pulled image came from.

An image from a project's own registry serves only there, so that a cloned repository cannot plant one for others.
"""

import shutil
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.image.registry.address import RegistryAddress


def record(cache: Cache, image: str, registry: RegistryAddress, *, new: bool) -> None:
    """Note where an image was pulled from. `new` is false for an image that the engine had already."""
    note = _note(cache, image)
    if not registry.from_project:
        note.unlink(missing_ok=True)
    elif new:
        note.parent.mkdir(exist_ok=True)
        note.write_text(str(registry), encoding="ascii")


def hand_on(cache: Cache, image: str, derived: str) -> None:
    """Give an image the origin of the one that it was built on."""
    if _note(cache, image).exists():
        shutil.copyfile(_note(cache, image), _note(cache, derived))


def allows(cache: Cache, image: str, registry: RegistryAddress | None) -> bool:
    note = _note(cache, image)
    return not note.exists() or note.read_bytes() == str(registry).encode()  # a damaged note allows nothing


def _note(cache: Cache, image: str) -> Path:
    return cache.root / "origins" / image.removeprefix("sha256:")
