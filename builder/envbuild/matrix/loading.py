"""Reading and validating a matrix file."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from envbuild.errors import BadInput
from envbuild.matrix.consistency import inconsistencies
from envbuild.matrix.schema import FORMAT, Matrix
from envbuild.matrix.versions import Span
from envbuild.model.location import some_of
from envbuild.model.lockfile import sha256
from envbuild.util.resources import MATRIX
from envbuild.util.yaml_files import YAML_LOADER

MAX_BYTES = 2_000_000
_MAX_DEPTH = 20


class InvalidMatrix(BadInput):
    """A file is not a valid matrix. `cause` describes the problem without naming the file."""

    def __init__(self, origin: str, cause: str) -> None:
        super().__init__(f"{origin} is not a valid matrix: {cause}. Fix it; docs/reference/matrix.md has the format.")
        self.cause = cause


def load(path: Path | None = None) -> Matrix:
    """Return the matrix at `path`, or by default the matrix that ships with envbuild.

    To start quickly, the built-in matrix is cross-checked only by `envbuild matrix check` and the tests.
    """
    matrix = loads(read(path or MATRIX), str(path or MATRIX), cross_check=bool(path))
    return msgspec.structs.replace(matrix, path=str(path) if path else None)


@lru_cache(maxsize=4)
def custom_rules_digest(matrix: Matrix) -> str | None:
    """Return a hash of the package rules in a user's matrix, or None if they equal the rules of the built-in matrix."""
    if not matrix.path:
        return None
    theirs, ours = (
        msgspec.json.encode(rules, enc_hook=str, order="sorted") for rules in (matrix.packages, load().packages)
    )
    return None if theirs == ours else sha256(theirs)


def read(path: Path) -> bytes:
    """Return the contents of a matrix file. Reject a file that is too large to be a matrix."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES // 10**6} MB, so it is not a matrix. Check the path.")
    return data


def loads(data: bytes | str, origin: str, *, cross_check: bool = True) -> Matrix:
    """Parse and validate the text of a matrix. `origin` says where the text came from, for error messages.

    `cross_check` also verifies that the matrix's sections agree with each other.
    """
    try:
        document = _parse(data)
        version = document.get("format") if isinstance(document, dict) else None
        if not isinstance(version, str) or not version.isdecimal():
            raise ValueError("it has no format number")
        if int(version) != FORMAT:
            raise BadInput(
                f"{origin} has matrix format {version}, and this envbuild reads format {FORMAT}. "
                "Upgrade envbuild, or start again from a copy of its own matrix."
            )
        matrix = msgspec.convert(document, Matrix, strict=False, dec_hook=_span)
        if cross_check and (problems := list(inconsistencies(matrix))):
            raise ValueError(some_of(problems, 5, separator="; "))
    except (ValueError, yaml.YAMLError, msgspec.ValidationError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InvalidMatrix(origin, cause) from error
    return matrix


def _span(_: type, value: object) -> Span:
    if not isinstance(value, str):
        raise TypeError("Expected a range such as 2.5-2.11")
    return Span(value)


def _parse(data: bytes | str) -> Any:
    """Parse YAML into lists, dictionaries and strings.

    Unlike `yaml.safe_load`, this does not turn 2.10 into 2.1, and it rejects a repeated key.
    """
    open_nodes: list[list[Any]] = [[]]
    for event in iter(YAML_LOADER(data).get_event, None):  # quicker than yaml.parse
        if isinstance(event, yaml.ScalarEvent):
            open_nodes[-1].append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([])
            if len(open_nodes) > _MAX_DEPTH:
                raise ValueError(f"it nests too deeply at line {_line(event)}")
        elif isinstance(event, yaml.CollectionEndEvent):
            items = open_nodes.pop()
            open_nodes[-1].append(_mapping(items, event) if isinstance(event, yaml.MappingEndEvent) else items)
        elif isinstance(event, yaml.AliasEvent):
            raise ValueError(f"line {_line(event)} has an alias, which a matrix may not use")
    return open_nodes[0][0] if len(open_nodes[0]) == 1 else None


def _mapping(items: list[Any], end: yaml.Event) -> dict[str, Any]:
    mapping = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise ValueError(f"the mapping that ends at line {_line(end)} has a key that is not text")
        if key in mapping:
            raise ValueError(f"the mapping that ends at line {_line(end)} has the key {key!r} twice")
        mapping[key] = value
    return mapping


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0
