"""Which registry a pulled image came from.

An image from a project's own registry serves only there, so that a cloned repository cannot plant one for others.
"""

import shutil
from pathlib import Path

from builder.registry.address import Address
from builder.store.files import Store


def record(store: Store, image: str, registry: Address, *, new: bool) -> None:
    """Note where an image was pulled from. `new` is false for an image that the engine had already."""
    note = _note(store, image)
    if not registry.from_project:
        note.unlink(missing_ok=True)
    elif new:
        note.parent.mkdir(exist_ok=True)
        note.write_text(str(registry), encoding="ascii")


def hand_on(store: Store, image: str, derived: str) -> None:
    """Give an image the origin of the one that it was built on."""
    if _note(store, image).exists():
        shutil.copyfile(_note(store, image), _note(store, derived))


def allows(store: Store, image: str, registry: Address | None) -> bool:
    note = _note(store, image)
    return not note.exists() or note.read_bytes() == str(registry).encode()  # a damaged note allows nothing


def _note(store: Store, image: str) -> Path:
    return store.root / "origins" / image.removeprefix("sha256:")
