"""Adding a row to the text of a matrix file, keeping its comments and layout so that a diff shows only that row."""

from typing import Any

import msgspec
import yaml

from envbuild.errors import BadInput
from envbuild.matrix.schema import FrameworkBuild, Release
from envbuild.matrix.versions import numbers
from envbuild.util.yaml_files import YAML_LOADER

_WIDTH = 120


def insert_row(text: str, framework: str, table: str, row: Release | FrameworkBuild) -> str:
    """Return the text of a valid matrix with a new row in one of a framework's tables, in version order."""
    rows = _at(yaml.compose(text, Loader=YAML_LOADER), "frameworks", framework, table)
    if not isinstance(rows, yaml.SequenceNode) or rows.flow_style or not all(old.flow_style for old in rows.value):
        raise BadInput(f"Cannot add to {framework}'s {table}: each row must be written as `- {{...}}`.")
    key, start = ("version", row.version) if isinstance(row, Release) else ("versions", row.versions.low)
    earlier = [old for old in rows.value if numbers(_at(old, key).value.partition("-")[0]) <= numbers(start)]
    above = earlier[-1] if earlier else rows.value[-1]
    lines = text.split("\n")
    ending = "\r" if lines[0].endswith("\r") else ""
    at = above.end_mark.line + 1
    lines[at:at] = [line + ending for line in _lines(row, " " * rows.start_mark.column)]
    return "\n".join(lines)


def _at(node: Any, *keys: str) -> Any:
    for key in keys:
        node = next(value for name, value in node.value if name.value == key)
    return node


def _lines(row: Release | FrameworkBuild, indent: str) -> list[str]:
    fields = sorted(msgspec.structs.fields(row), key=lambda field: field.name == "source")
    stated = [field for field in fields if field.required or getattr(row, field.name)]
    items = [f"{field.encode_name}: {_value(getattr(row, field.name))}" for field in stated]
    lines = [f"{indent}- {{{items[0]}"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1] += ","
            lines.append(f"{indent}   {item}")
        else:
            lines[-1] += f", {item}"
    return [*lines[:-1], lines[-1] + "}"]


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {item}" for key, item in value.items()) + "}"
    if isinstance(value, tuple):
        return "[" + ", ".join(f'"{item}"' if "," in item else item for item in value) + "]"
    return "true" if value is True else str(value) or '""'
