"""The schema of a lock file, which every lock must satisfy before it is used.

A lock may be untrusted, and its values end up in paths, URLs and Dockerfile lines. Every string therefore has a
pattern. A key that the schema does not know is an error, because ignoring the key could build the wrong image.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

import msgspec

from envbuild.model.lock import ARCHITECTURE, LayerName, Lock
from envbuild.model.lock_spec import Content
from envbuild.model.platform import PLATFORMS

_PATTERNS: dict[str, str] = {}
"""The regular expression for each kind of string, by the name that errors give it."""


def _matching(kind: str, pattern: str) -> msgspec.Meta:
    # msgspec quotes the pattern in its error, so a comment in the pattern identifies the kind of string.
    _PATTERNS[kind] = rf"(?a)(?#{kind})\A(?:{pattern})\Z"
    return msgspec.Meta(pattern=_PATTERNS[kind])


_WORD = r"[A-Za-z0-9_][A-Za-z0-9_.+~:!%-]*"
_PATH = rf"{_WORD}(/{_WORD})*"
_NUMBER = r"\d+(\.\d+)*"
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
_BOUNDS = r"[<>=!~]=?\d[\w.*]*(,[<>=!~]=?\d[\w.*]*)*"
_REPAIR_VALUES = {
    "debian": r"[a-z0-9][a-z0-9+.-]*",
    "package": rf"{_NAME}(\[{_NAME}(,{_NAME})*\])?({_BOUNDS})?",
    "bound": _NAME + _BOUNDS,
    "date": rf"{_NAME} \d{{4}}-\d\d-\d\d",
}
_KNOWN_SOURCES = r"debian(-security)?|conda-forge|pypi|pytorch/[a-z0-9]+|nvidia-(cuda|ml)"
_USER_SOURCES = "index|url|git"
_REQUIRED_LAYERS: tuple[LayerName, ...] = ("installers", "base", "python", "framework")

_Architecture = Annotated[str, _matching("architecture", ARCHITECTURE)]
_FrameworkName = Annotated[str, _matching("framework", "[a-z][a-z0-9_]*")]
_Number = Annotated[str, _matching("version number", _NUMBER)]
_PackageName = Annotated[str, _matching("package name", _WORD)]
_Sha256 = Annotated[str, _matching("sha256", "[0-9a-f]{64}")]
_SnapshotTime = Annotated[str, _matching("snapshot time", r"2\d{7}T000000Z")]
_Source = Annotated[str, _matching("source", r"[A-Za-z0-9_][A-Za-z0-9_./-]*")]
_Version = Annotated[str, _matching("version", _WORD)]
_VariableValue = Annotated[str, _matching("variable value", "[ -~]*")]
_Variables = dict[Annotated[str, _matching("variable name", "[A-Z_][A-Z0-9_]*")], _VariableValue]
_BuildVariables = dict[Annotated[str, _matching("build variable name", r"[A-Za-z_]\w*")], _VariableValue]


class UnsupportedContentError(ValueError):
    """The lock has a key or a platform that this version of envbuild does not know."""


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Framework(_Object):
    name: _FrameworkName
    version: _Version
    backend: _FrameworkName | None = None


class _Gpu(_Object):
    cuda: _Number
    cudnn: Annotated[str, _matching("cuDNN version", f"({_NUMBER})?")]
    driver: _Number
    driver_cuda: _Number
    native: list[_Number]
    jit: list[_Number] = []


class _Environment(_Object):
    name: Annotated[str, _matching("environment name", r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,110}")]
    frameworks: list[_Framework]
    python: Annotated[str, _matching("Python version", r"3\.\d+")]
    gpu: _Gpu | None = None
    variables: _Variables = {}


class _File(_Object):
    name: _PackageName
    version: _Version
    source: _Source
    path: Annotated[str, _matching("file path", _PATH)]
    size: Annotated[int, msgspec.Meta(ge=0)]
    sha256: _Sha256
    take: list[Content] = []
    url: Annotated[str, _matching("URL", r"(https?|ssh|git|file)://[!-~]+")] | None = None
    subdirectory: Annotated[str, _matching("subdirectory", _PATH)] | None = None
    revision: Annotated[str, _matching("git revision", r"[^\x00-\x20\x7f]+")] | None = None
    snapshot: _SnapshotTime | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(_USER_SOURCES if self.url else _KNOWN_SOURCES, self.source):
            raise ValueError(f"{self.source!r} is not a valid source")
        if self.snapshot:
            date.fromisoformat(self.snapshot[:8])


class _Repair(_Object):
    package: _PackageName
    kind: Literal["debian", "package", "bound", "date"]
    value: str

    def __post_init__(self) -> None:
        if not re.fullmatch(_REPAIR_VALUES[self.kind], self.value, re.ASCII):
            raise ValueError(f"{self.value!r} is not a valid repair")
        if self.kind == "date":
            date.fromisoformat(self.value[-10:])


class _Replacement(_Object):
    name: Annotated[str, _matching("package name to replace", _NAME)]
    version: _Version
    by: _PackageName


class _Build(_Object):
    name: Annotated[str, _matching("package name to build", "[a-z0-9][a-z0-9-]*")]
    tools: list[str]
    directory: Annotated[str, _matching("directory", r"(?!/)(?!(.*/)?\.\.(/|$))[^\x00-\x1f\x7f\\]+")] | None = None
    architectures: list[_Architecture] = []
    variables: _BuildVariables = {}
    compiler: _BuildVariables = {}


class _Base(_Object):
    name: Annotated[str, _matching("image name", r"\w[\w./:@-]*")]
    digest: Annotated[str, _matching("image digest", r"(\w[\w./:-]*@)?sha256:[0-9a-f]{64}")]
    paths: _Variables


class _Document(_Object):
    format: Literal[2]
    platform: str
    environment: _Environment
    spec_digest: _Sha256
    snapshots: dict[_Source, _SnapshotTime]
    layers: dict[LayerName, list[_File]]
    written_by: Annotated[str, _matching("envbuild version", _WORD)] = "unknown"
    inputs: list[Annotated[str, _matching("input line", r"[^\x00-\x1f\x7f-\x9f]+")]] = []
    required: list[_PackageName] = []
    optional: list[_PackageName] = []
    as_of: date | None = None
    repairs: list[_Repair] = []
    replacements: list[_Replacement] = []
    architectures: list[_Architecture] = []
    builds: list[_Build] = []
    base: _Base | None = None


def parse(document: dict[str, Any]) -> Lock:
    """Convert the JSON document of a lock file to a `Lock`. Raise `ValueError` if the document is invalid."""
    try:
        checked = msgspec.convert(document, _Document)
    except msgspec.ValidationError as error:
        if unknown := re.match(r"Object contains unknown field `(.*?)`", str(error), re.DOTALL):
            raise UnsupportedContentError(f"the key {unknown[1]!r}") from error
        raise ValueError(_with_rejected_value(str(error), document)) from error
    if checked.platform not in PLATFORMS:
        raise UnsupportedContentError(f"the platform {checked.platform!r}")

    lock = msgspec.convert(document, Lock)
    _check_complete(lock)
    return replace(
        lock,
        environment=replace(lock.environment, platform=PLATFORMS[checked.platform]),
        inputs=tuple(sorted(set(lock.inputs))),  # a merge may have reordered the lines
        written_by=checked.written_by,
    )


def _check_complete(lock: Lock) -> None:
    """Raise `ValueError` unless the lock has every layer, file and snapshot time that its other parts refer to."""
    for layer in _REQUIRED_LAYERS:
        if not (lock.layers.get(layer) or (layer == "base" and lock.base)):
            raise ValueError(f"it has no {layer} layer")
    for time in lock.snapshots.values():
        date.fromisoformat(time[:8])
    for file in lock.files:
        if file.source.startswith("debian") and file.source not in lock.snapshots:
            raise ValueError(f"it has no snapshot time for {file.source}")

    sources = {file.name for file in lock.layers.get("packages", ()) if not file.is_wheel}
    tools = {file.filename for file in lock.layers.get("toolchain", ())}
    for build in lock.builds:
        if not (build.directory or build.name in sources) or not tools.issuperset(build.tools):
            raise ValueError(f"it lacks a file that {build.name} is built from")
    for replaced in lock.replacements:
        if replaced.by not in (file.name for file in lock.files):
            raise ValueError(f"it lacks the package that replaces {replaced.name}")


def _with_rejected_value(message: str, document: dict[str, Any]) -> str:
    """Rewrite msgspec's message about a pattern so that it shows the rejected string instead of the pattern."""
    match = re.search(r"\(\?#(?P<kind>[\w ]+)\).* - at (?P<is_key>`key` in )?`\$(?P<path>.*)`$", message)
    if not (match and message.startswith("Expected `str` matching")):
        return message
    nodes: list[object] = [document]
    for step in re.findall(r"\.\.\.|\w+", match["path"]):  # msgspec writes `[...]` for any key of a dictionary
        nodes = [child for node in nodes for key, child in _children(node) if step in ("...", str(key))]
    if match["is_key"]:
        nodes = [key for node in nodes for key, _ in _children(node)]
    rejected = next(node for node in nodes if isinstance(node, str) and not re.match(_PATTERNS[match["kind"]], node))
    return f"{rejected!r} is not a valid {match['kind']}"


def _children(node: object) -> Iterable[tuple[object, object]]:
    if isinstance(node, dict):
        return node.items()
    return enumerate(node) if isinstance(node, list | tuple) else ()
