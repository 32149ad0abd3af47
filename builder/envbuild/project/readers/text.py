"""Reads a dependency file's text, and parses YAML and TOML with line numbers for error messages."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.util.text import decode
from envbuild.util.yaml_files import YAML_LOADER

MAX_BYTES = 5_000_000
_MAX_NODES = 50_000
_MAX_DEPTH = 20
# Characters that text picks up when it is copied from a web page or a chat.
_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\u200b\ufeff")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013", "''\"\"-")


def read_document(path: Path) -> str:
    """Read a file of limited size, without the invisible characters that copying from a web page leaves behind."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES // 10**6} MB, so it is not a list of dependencies. Check the path.")
    return decode(data).translate(_INVISIBLE)


def split_groups(given: Path) -> tuple[Path, tuple[str, ...]]:
    """Split a path such as `pyproject.toml[train,test]` into the file and the optional groups to take from it."""
    match = re.fullmatch(r"(.*)\[([\w., -]*)]", str(given))
    if not match or given.exists():
        return given, ()
    return Path(match[1]), tuple(re.findall(r"[\w.-]+", match[2].lower().replace("_", "-")))


def plain_punctuation(text: str) -> str:
    """Replace the curly quotes and en dashes of text copied from a web page with their ASCII equivalents."""
    return text.translate(_TYPOGRAPHY)


@dataclass(frozen=True)
class YamlNode:
    """A value in a YAML file. Scalars are kept as strings, so that `python: 3.10` is not read as 3.1."""

    value: "str | list[YamlNode] | dict[str, YamlNode]"
    line: int
    """The line number. For a value in a mapping, this is the line of its key."""
    size: int = 1
    """The number of values in this node, after expanding aliases."""

    @property
    def items(self) -> "list[YamlNode]":
        """The items of a list. Any other value is treated as a list of one item."""
        return self.value if isinstance(self.value, list) else [self]

    @property
    def is_null(self) -> bool:
        return self.value in ("", "~", "null")


def parse_yaml(text: str, file: str) -> YamlNode:
    """Parse one YAML document. Duplicate keys, and documents that aliases make huge, are errors."""
    anchors: dict[str | None, YamlNode] = {}
    opened: list[tuple[Any, list[YamlNode]]] = [(None, [])]
    total = 0
    try:
        for event in yaml.parse(text, Loader=YAML_LOADER):
            line = event.start_mark.line + 1 if event.start_mark else 0
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event, []))
                total += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                start, items = opened.pop()
                value = _mapping(items, file) if isinstance(event, yaml.MappingEndEvent) else items
                anchors[start.anchor] = YamlNode(value, start.start_mark.line + 1, 1 + sum(item.size for item in items))
                opened[-1][1].append(anchors[start.anchor])
            elif isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = YamlNode(event.value, line)
                opened[-1][1].append(anchors[event.anchor])
                total += 1
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise BadInput.at(
                        Location(file, line), "this alias has no anchor. Put text that starts with * in quotes."
                    )
                opened[-1][1].append(anchors[event.anchor])
                total += anchors[event.anchor].size
            if total > _MAX_NODES or len(opened) > _MAX_DEPTH:
                raise BadInput.at(
                    Location(file, line),
                    f"with its aliases expanded, the file has over {_MAX_NODES} values or {_MAX_DEPTH} levels of "
                    "nesting. Check that it is the right file.",
                )
    except yaml.YAMLError as error:
        # The parser's own message would quote the line, and that may hold a password.
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "it has control characters")
        advice = _fence_advice(text) or "Check the indentation, and that it has no tabs."
        if "flow" in (getattr(error, "context", None) or ""):
            advice = (
                "Close each bracket. Inside [ ], put quotes around any value that contains brackets or other "
                "punctuation."
            )
        raise BadInput.at(
            Location(file, mark and mark.line + 1), f"this is not valid YAML: {cause}. {advice}"
        ) from None
    documents = [node for node in opened[0][1] if node.value]
    if len(documents) > 1:
        raise BadInput.at(
            Location(file, documents[1].line),
            "a second YAML document starts here, and only one is allowed. Remove it, or merge the two.",
        )
    return documents[0] if documents else YamlNode({}, 1)


def _fence_advice(text: str) -> str | None:
    return "Remove the ``` lines that were copied from Markdown." if text.lstrip().startswith("```") else None


def _mapping(items: list[YamlNode], file: str) -> dict[str, YamlNode]:
    mapping: dict[str, YamlNode] = {}
    for key, node in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key.value, str):
            raise BadInput.at(Location(file, key.line), "this key is not text. Put the line's value in quotes.")
        if key.value in mapping:
            raise BadInput.at(
                Location(file, key.line), f"line {mapping[key.value].line} has this key too. Merge the two entries."
            )
        mapping[key.value] = YamlNode(node.value, key.line, node.size)
    return mapping


class Toml:
    """A TOML document. tomllib gives no line numbers, so they are found by searching below a table's heading."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        import tomllib  # most runs of `resolve` read no TOML

        try:
            self.document = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            advice = _fence_advice(text) or "Fix the file."
            raise BadInput(f"{file} is not valid TOML: {error}. {advice}") from None
        self._text = re.sub(r"(?m)^[ \t]*#.*", "", text)
        self._starts = [0, *(match.end() for match in re.finditer("\n", self._text))]
        self._headings: dict[str, int] = {}
        for match in re.finditer(r"(?m)^[ \t]*\[+([\w.\"' -]+)\]+[ \t]*(?:#.*)?$", self._text):
            self._headings.setdefault(re.sub("[\"' ]", "", match[1]), match.start())

    def get(self, *path: str) -> Any:
        """Return the value at a path of keys, or None if it is missing."""
        value: Any = self.document
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def location(self, *path: str, value: str | None = None, text: str | None = None) -> Location:
        """Return the location of the key at `path`, or of the string `value` under that key."""
        depth = next((n for n in range(len(path), 0, -1) if ".".join(path[:n]) in self._headings), 0)
        position = self._headings[".".join(path[:depth])] if depth else 0
        patterns = [rf"(?<![\w-]){re.escape(key)}[\"']?[ \t]*[=.]" for key in path[depth:]]
        if value is not None:
            escaped = re.escape(value).replace('"', r'\\?"')
            patterns.append(f"[\"']{escaped}[\"']")
        for pattern in patterns:
            if match := re.compile(pattern).search(self._text, position):
                position = match.start()
        return Location(self.file, bisect_right(self._starts, position), text or value or ".".join(path))
