"""Reads the `images` section of images.yaml. Each block expands to one image for each combination of its values."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.model.options import OPTIONS, Options
from envbuild.project.readers.keys import FIELDS, check_format, convert, items_of, options_from, suggest_key
from envbuild.project.readers.text import YamlNode, parse_yaml, read_document

FORMAT = 1
MAX_IMAGES = 10_000

# A block has the keys of envbuild.yaml, with `spec` in place of `frameworks`. It has no `matrix` key, because the whole
# list uses one matrix, and no keys for the application layer.
_FIELDS = {"spec": "specs"} | {
    key: name for key, name in FIELDS.items() if name not in ("specs", "matrix") and not OPTIONS[name].is_application
}
_SHARED = [key for key, name in _FIELDS.items() if OPTIONS[name].kind == "list" and key != "spec"]
"""The keys whose whole list applies to every image. The other keys are axes: each value makes a separate image."""
_AXES = [key for key in _FIELDS if key not in _SHARED]
_KEYS = (*_AXES, *_SHARED, "exclude")
_EXAMPLE = "such as `- spec: [tf==2.9, torch]`"

Axes = dict[str, tuple[Any, ...]]


class ImageRow(NamedTuple):
    """One image of the list."""

    options: Options
    location: Location
    """The line of the block that defines the image. Its text lists the values that were chosen for this image."""


def read_image_list(path: Path, directory: Path) -> list[ImageRow]:
    """Read an images.yaml. `directory` is where the command runs, and becomes each row's `Options.directory`."""
    top = parse_yaml(read_document(path), str(path)).value
    if not isinstance(top, dict) or "images" not in top:
        raise BadInput(f"{path} has no `images:` key. Under it, list what to build, {_EXAMPLE}.")
    check_format(top.get("format"), path, FORMAT)
    if "hardware" not in top:  # matrix.yaml also has an `images` section, next to other top-level keys
        _check_top_level_keys(top, path)
    blocks = top["images"].value or []
    if not isinstance(blocks, list):
        raise BadInput.at(Location(str(path), top["images"].line), f"`images` takes a list of blocks, {_EXAMPLE}.")
    rows: list[ImageRow] = []
    for block in blocks:
        rows += _expand(block, path, directory, limit=MAX_IMAGES - len(rows))
    return rows


def _check_top_level_keys(top: dict[str, YamlNode], path: Path) -> None:
    for key, node in top.items():
        if key in ("format", "images"):
            continue
        advice = "Remove this line."
        if key in _KEYS:
            advice = f"Indent `{key}` under its block."
        elif key == "registry":
            advice = "A registry is set with --registry."
        raise BadInput.at(Location(str(path), node.line), f"only `format` and `images` can be top-level keys. {advice}")


def _expand(block: YamlNode, path: Path, directory: Path, limit: int) -> Iterator[ImageRow]:
    location = Location(str(path), block.line)
    nodes = {"spec": block} if isinstance(block.value, str) else _keys(block, path, _KEYS)
    axes = {key: _values(nodes[key], path, key) for key in _AXES if key in nodes}
    shared = {_FIELDS[key]: _values(nodes[key], path, key) for key in _SHARED if key in nodes}
    if "spec" not in axes and "files" not in shared:
        raise BadInput.at(location, f"this block names no framework. Give it a `spec`, {_EXAMPLE}, or `files`.")
    if math.prod(map(len, axes.values())) > limit:
        raise BadInput.at(
            location, f"with this block, the list has over {MAX_IMAGES} images. List fewer values, or split the file."
        )

    rules = nodes["exclude"].items if "exclude" in nodes else []
    exclusions = [_exclusion(rule, axes, path) for rule in rules]
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        if not any(all(chosen[key] in excluded for key, excluded in rule.items()) for rule in exclusions):
            yield _row(chosen, shared, location, directory)


def _row(chosen: dict[str, Any], shared: Axes, block: Location, directory: Path) -> ImageRow:
    values = {_FIELDS[key]: value for key, value in chosen.items()}
    values["specs"] = tuple(chosen.get("spec", "").split())
    options = options_from(values | shared, directory)
    labels = [value if key == "spec" else f"{key}: {_shown(value)}" for key, value in chosen.items()]
    text = ", ".join(labels or [file.name for file in options.files])
    return ImageRow(options, Location(block.file, block.line, text))


def _exclusion(rule: YamlNode, axes: Axes, path: Path) -> Axes:
    """Read an `exclude` rule. One that matches nothing is an error, as a typo would publish an unwanted image."""
    excluded = {key: _values(node, path, key) for key, node in _keys(rule, path, list(axes)).items()}
    location = Location(str(path), rule.line)
    if not excluded:
        raise BadInput.at(
            location, "this exclusion is empty. Give a key and a value to exclude, such as `python: 3.8`."
        )
    for key, values in excluded.items():
        if unknown := set(values) - set(axes[key]):
            raise BadInput.at(
                location,
                f"this block's `{key}` has no {_shown(min(unknown))}. Write the excluded value exactly as the block "
                "lists it.",
            )
    return excluded


def _keys(node: YamlNode, path: Path, known: Sequence[str]) -> dict[str, YamlNode]:
    if not isinstance(node.value, dict):
        raise BadInput.at(Location(str(path), node.line), f"keys are expected here: {', '.join(known)}.")
    for key, value in node.value.items():
        if key not in known:
            location = Location(str(path), value.line, key)
            advice = suggest_key(key, known, {"frameworks": "spec"})
            raise BadInput.at(location, f"`{location.text}` is not a key here. {advice}")
    return {key: value for key, value in node.value.items() if not value.is_null}


def _values(node: YamlNode, path: Path, key: str) -> tuple[Any, ...]:
    items = items_of(node)
    if not items and key in _AXES:
        raise BadInput.at(Location(str(path), node.line), f"`{key}` has no value. Give it one, or leave the key out.")
    values = []
    for item in items:
        location = Location(str(path), item.line)
        if not isinstance(item.value, str) or not item.value.strip():
            raise BadInput.at(
                location, f"`{key}` takes a plain value or a list of them. Put a value in quotes if it has `: `."
            )
        text = item.value.strip()
        if key == "spec":
            text = re.sub(r" ?([=<>!~,]+) ?", r"\1", " ".join(text.split()))
        values.append(convert(_FIELDS[key], text, location))
    return tuple(dict.fromkeys(values))


def _shown(value: str | bool) -> str:
    """Format a value as it is written in YAML, without secrets or control codes."""
    return str(value).lower() if isinstance(value, bool) else Location("", text=value).text
