"""Which registry a pulled image came from.

An image from a project's own registry serves only there, so that a cloned repository cannot plant one for others.
"""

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


def allows(store: Store, image: str, registry: Address | None) -> bool:
    note = _note(store, image)
    return not note.exists() or note.read_text(encoding="ascii") == str(registry)


def _note(store: Store, image: str) -> Path:
    return store.root / "origins" / image.removeprefix("sha256:")
