"""Parses the keys and values that envbuild.yaml and images.yaml have in common."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.model.options import OPTIONS, Options
from envbuild.project.readers.text import YamlNode, split_groups

FIELDS = {option.key: name for name, option in OPTIONS.items() if option.key}
"""Maps each YAML key to the field of `Options` that it sets."""

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MISTAKEN = {word: option.key for option in OPTIONS.values() for word in option.mistaken_for if option.key}


def nearest(start: Path, *names: str) -> Path | None:
    """Find a file with one of these names in `start` or a parent directory, up to the root of the repository.

    The result is a relative path if `start` is.
    """
    resolved = start.resolve()
    for directory in (resolved, *resolved.parents):
        for path in (directory / name for name in names):
            if path.is_file():
                return path if start.is_absolute() else start / os.path.relpath(path, resolved)
        if (directory / ".git").exists() or directory == Path.home():
            break
    return None


def check_format(node: YamlNode | None, file: Path, supported: int) -> None:
    """Raise BadInput if the file has a `format` key whose value is not the supported format."""
    if node and node.value != str(supported):
        newer = isinstance(node.value, str) and re.fullmatch(r"[1-9]\d*", node.value)
        advice = "Upgrade envbuild." if newer else f"Write `format: {supported}`."
        raise BadInput.at(Location(str(file), node.line), f"this envbuild reads format {supported} only. {advice}")


def items_of(node: YamlNode) -> list[YamlNode]:
    """Return the items of a list, rejoining version ranges that YAML split at a comma, as in `[numpy>=1.20,<1.24]`."""
    items: list[YamlNode] = []
    for item in node.items:
        if items and isinstance(items[-1].value, str) and isinstance(item.value, str) and re.match("[<=~]", item.value):
            items[-1] = YamlNode(f"{items[-1].value},{item.value}", items[-1].line)
        else:
            items.append(item)
    return items


def convert(name: str, text: str, location: Location) -> str | bool | Path:
    """Convert a value from a YAML file to the type of the `Options` field called `name`."""
    option = OPTIONS[name]
    if option.kind == "switch":
        if text.lower() not in _SWITCHES:
            hint = " A GPU's name goes under `card`." if name == "gpu" else ""
            raise BadInput.at(location, f"`{option.key}` is true or false.{hint}")
        return _SWITCHES[text.lower()]
    if option.is_path:
        file = Path(location.file)
        path = file.parent / text.replace("\\", "/")
        if "\0" in text or not split_groups(path)[0].exists():
            raise BadInput.at(location, f"{text!r} does not exist. Paths are relative to the directory of {file.name}.")
        return path
    return text


def options_from(values: Mapping[str, Any], directory: Path) -> Options:
    """Create options from converted values. The files have no `cpu` key, so `gpu: false` means the CPU."""
    return Options(**values, cpu=values.get("gpu") is False, directory=directory)


def suggest_key(key: str, known: Sequence[str], mistaken: Mapping[str, str] | None = None) -> str:
    """Return a suggestion for an unknown key. `mistaken` maps more commonly mistyped keys to the correct ones."""
    from difflib import get_close_matches

    meant = {word: correct for word, correct in {**_MISTAKEN, **(mistaken or {})}.items() if correct in known}
    close = get_close_matches(key.lower(), [*known, *meant], n=1)
    return f"Did you mean `{meant.get(close[0], close[0])}`?" if close else f"The keys are {', '.join(known)}."
