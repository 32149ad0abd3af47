"""Reads and writes envbuild.yaml, the file in which a project keeps its options."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any, NamedTuple

from envbuild import frameworks
from envbuild.errors import BadInput
from envbuild.model.location import Location, one_line
from envbuild.model.lock import LOCK_FILE
from envbuild.model.options import OPTIONS, PROJECT_FILES, Options
from envbuild.project.readers.keys import FIELDS, check_format, convert, items_of, nearest, options_from, suggest_key
from envbuild.project.readers.text import YamlNode, parse_yaml, read_document
from envbuild.util.redact import redact

FORMAT = 1
_KEYS = ["format", *FIELDS, "registry"]
_NICKNAMES = ("tf", "pytorch")
_COMMENTED_EXAMPLES = {
    "tools": "tools: true  # git, curl, ssh, ps, less, unzip and an editor",
    "copy": "copy: [.]  # `envbuild make` puts the project into the image",
    "command": "command: [python, train.py]  # what that image runs",
}


class ProjectFile(NamedTuple):
    """The contents of an envbuild.yaml."""

    path: Path
    options: Options
    registry: str | None

    @property
    def lock_path(self) -> Path:
        return self.path.with_name(LOCK_FILE)


def find_project(directory: Path) -> Path | None:
    """Find the envbuild.yaml of the project that contains `directory`."""
    return nearest(directory, *PROJECT_FILES)


def read_project(path: Path, directory: Path) -> ProjectFile:
    """Read an envbuild.yaml. `directory` is where the command runs, and becomes `Options.directory`."""
    top = parse_yaml(read_document(path), str(path)).value
    if not isinstance(top, dict):
        raise BadInput(
            f"{path} must be a YAML mapping with keys such as `frameworks: [tf==2.9]`. Fix it, or rewrite it with "
            "`envbuild init --force`."
        )
    check_format(top.get("format"), path, FORMAT)

    values: dict[str, Any] = {}
    locations = {}
    for key, node in top.items():
        if key not in _KEYS:
            location = Location(str(path), node.line, key)
            raise BadInput.at(location, f"`{location.text}` is not a key of this file. {_suggestion(key)}")
        if node.is_null or key not in FIELDS:
            continue
        name = FIELDS[key]
        node = _as_option_value(name, node, path)
        if OPTIONS[name].kind == "list":
            values[name] = ()
            for item in items_of(node):
                text = _text(item, path, key)
                locations[name, text] = Location(str(path), item.line, text)
                values[name] += (convert(name, text, locations[name, text]),)
        else:
            text = _text(node, path, key)
            locations[name, text] = Location(str(path), node.line, f"{key}: {text}")
            values[name] = convert(name, text, locations[name, text])

    options = options_from(values | {"locations": locations}, directory)
    if not (options.specs or options.files or options.packages or options.also):
        raise BadInput(f"{path} names no framework. Add `frameworks: [tf==2.9]` or `files: [requirements.txt]`.")
    return ProjectFile(path, options, _registry(top, path))


def read_registry(path: Path) -> str | None:
    """Read only the `registry` key of an envbuild.yaml, so that mistakes in other keys are not errors."""
    top = parse_yaml(read_document(path), str(path)).value
    return _registry(top, path) if isinstance(top, dict) else None


def project_text(
    options: Options, comments: Mapping[tuple[str, str], str] | None = None, notes: Sequence[str] = ()
) -> str:
    """Return the text of an envbuild.yaml for `options`, whose paths are relative to the project's directory.

    `comments` maps an option's name and value to a comment for that line. `notes` become comments at the end.
    """

    def commented(name: str, value: str) -> str:
        comment = (comments or {}).get((name, value))
        return _scalar(value) + (f"  # {one_line(comment)}" if comment else "")

    lists, others = [], []
    for key, name in FIELDS.items():
        option, values = OPTIONS[name], options.values(name)
        if option.is_path:
            values = tuple(Path(value).as_posix() for value in values)
        if option.kind == "list" and values:
            lists += [f"{key}:", *(f"  - {commented(name, value)}" for value in values)]
        elif values:
            others.append(f"{key}: {commented(name, values[0])}")
        elif name == "gpu":
            others.append("gpu: false")
    heading = f"# `envbuild make` builds this environment, and pins its packages in {LOCK_FILE}. Commit both files."
    note_lines = [
        line for note in notes for line in wrap(one_line(note), 118, initial_indent="# - ", subsequent_indent="#   ")
    ]
    examples = [f"# {line}" for name, line in _COMMENTED_EXAMPLES.items() if not options.values(name)]
    ending = ["", "# Unsure:", *note_lines] if notes else []
    return "\n".join([heading, f"format: {FORMAT}", *lists, *others, *examples, *ending, ""])


def _as_option_value(name: str, node: YamlNode, path: Path) -> YamlNode:
    """Convert a `command` list or an `env` mapping to the form that the command-line option takes."""

    def scalar(part: YamlNode) -> str:
        if not isinstance(part.value, str):
            raise BadInput.at(
                Location(str(path), part.line),
                f"`{OPTIONS[name].key}` takes plain values. Put a value in quotes if it contains `: `, [ or {{.",
            )
        return part.value

    if name == "command" and isinstance(node.value, list) and node.value:
        return YamlNode(shlex.join(map(scalar, node.value)), node.line)
    if name == "env" and isinstance(node.value, dict):
        return YamlNode(
            [YamlNode(f"{key}={scalar(value)}", value.line) for key, value in node.value.items()], node.line
        )
    return node


def _registry(top: dict[str, YamlNode], path: Path) -> str | None:
    node = top.get("registry")
    return _text(node, path, "registry") if node and not node.is_null else None


def _text(node: YamlNode, path: Path, key: str) -> str:
    if isinstance(node.value, str) and node.value.strip():
        return node.value.strip()
    expected = "one plain value"
    if key in FIELDS and (option := OPTIONS[FIELDS[key]]).kind == "list":
        expected = f"a list of plain values, such as `- {option.example}`"
    raise BadInput.at(
        Location(str(path), node.line), f"`{key}` takes {expected}. Put a value in quotes if it contains `: `."
    )


def _suggestion(key: str) -> str:
    if key.lower() in (*frameworks.names(), *_NICKNAMES):
        return f"Write `frameworks: [{key.lower()}==VERSION]`."
    return suggest_key(key, _KEYS)


def _scalar(value: str) -> str:
    text = redact(value)
    # Other YAML parsers read an unquoted 3.10 as a number.
    is_plain = re.fullmatch(r"[A-Za-z][\w./=<>!~+ -]*(?<! )", text) and text != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())
