"""The lock as text: JSON with one package to a line, so that a diff shows one line for each change."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import msgspec

from envbuild.errors import BadInput, InvalidLock
from envbuild.model.encodings import encode_base, encode_environment, encode_file, encode_lock_spec
from envbuild.model.lock import LayerName, Lock, LockedFile, SourceBuild
from envbuild.model.lock_spec import LockSpec
from envbuild.util.files import replace_file

FORMAT = 1
MAX_BYTES = 5_000_000
ARCHITECTURE = r"\d\d?\.\d[af]?(\+PTX)?"

# A lock may come from a stranger, and its words end up in paths, addresses and Dockerfile lines.
_WORD = r"[A-Za-z0-9_][A-Za-z0-9_.+~:!%-]*"
_PATH = rf"{_WORD}(/{_WORD})*"
_NUMBER = r"\d+(\.\d+)*"
_MOMENT = r"2\d{7}T000000Z"
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
_BOUNDS = r"[<>=!~]=?\d[\w.*]*(,[<>=!~]=?\d[\w.*]*)*"
_REPAIRS = {
    "debian": r"[a-z0-9][a-z0-9+.-]*",
    "package": rf"{_NAME}(\[{_NAME}(,{_NAME})*\])?({_BOUNDS})?",
    "bound": _NAME + _BOUNDS,
    "date": rf"{_NAME} \d{{4}}-\d\d-\d\d",
}

_NEEDED: tuple[LayerName, ...] = ("installers", "base", "python", "framework")


def dumps(lock: Lock) -> str:
    environment = [f'"{key}": {json.dumps(value)}' for key, value in encode_environment(lock.environment).items()]
    layers = [f'"{name}": [{_block(map(_line, files), "    ")}]' for name, files in lock.layers.items()]

    top = [f'"format": {FORMAT}', f'"environment": {{{_block(environment, "  ")}}}', f'"recipe": "{lock.spec_digest}"']
    if lock.inputs:
        top.append(f'"request": "{lock.inputs[0]}"')
    if lock.required or lock.optional:
        top += [f'"named": {json.dumps(lock.required)}', f'"listed": {json.dumps(lock.optional)}']
    if lock.as_of:
        top.append(f'"as_of": "{lock.as_of}"')
    if lock.repairs:
        repairs = [json.dumps({"package": one.package, "kind": one.kind, "value": one.value}) for one in lock.repairs]
        top.append(f'"repairs": [{_block(repairs, "  ")}]')
    if lock.replacements:
        replaced = [json.dumps({"name": one.name, "version": one.version, "by": one.by}) for one in lock.replacements]
        top.append(f'"replacements": [{_block(replaced, "  ")}]')
    if lock.architectures:
        top.append(f'"architectures": {json.dumps(lock.architectures)}')
    if lock.builds:
        top.append(f'"builds": [{_block(map(_build_line, lock.builds), "  ")}]')
    if lock.base:
        top.append(f'"base": {json.dumps(encode_base(lock.base))}')
    top += [f'"snapshots": {json.dumps(lock.snapshots)}', f'"layers": {{{_block(layers, "  ")}}}']
    return f"{{{_block(top, '')}}}\n"


def _block(lines: Iterable[str], indent: str) -> str:
    return ",".join(f"\n{indent}  {line}" for line in lines) + f"\n{indent}"


def _line(file: LockedFile) -> str:
    fields = encode_file(file) | {"revision": file.revision, "snapshot": file.snapshot}
    return json.dumps({key: value for key, value in fields.items() if value not in ((), None)})


def _build_line(build: SourceBuild) -> str:
    fields = {
        "name": build.name,
        "folder": build.directory,
        "architectures": build.architectures,
        "variables": build.variables,
        "compiler": build.compiler,
    }
    return json.dumps({key: value for key, value in fields.items() if value} | {"tools": build.tools})


def read(path: Path, *, renew_with: str = "envbuild lock") -> Lock:
    """Read and check a lock file. `renew_with` is the command that an error suggests."""
    with path.open("rb") as file:
        return loads(file.read(MAX_BYTES + 1), str(path), renew_with=renew_with)


def loads(data: bytes, origin: str, *, renew_with: str = "envbuild lock") -> Lock:
    """Parse and check a lock. `origin` names it in errors."""
    if len(data) > MAX_BYTES:
        cause = f"{origin} is over {MAX_BYTES // 10**6} MB, so it is not a lock"
        raise InvalidLock(cause, f"Write one with `{renew_with}`.")
    try:
        document = json.loads(data)
        if not isinstance(document, dict) or not isinstance(document.get("format"), int):
            raise ValueError("it has no format number")
        if document["format"] > FORMAT:
            cause = f"{origin} has lock format {document['format']}, and this envbuild reads up to {FORMAT}"
            raise InvalidLock(cause, "Upgrade envbuild.")
        for build in document.get("builds", ()):
            if "folder" in build:
                build["directory"] = build.pop("folder")
        document["spec_digest"] = document.get("recipe")
        document["inputs"] = [document["request"]] if "request" in document else []
        document["required"], document["optional"] = document.get("named", []), document.get("listed", [])
        lock = msgspec.convert(document, Lock)
        _check(lock)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InvalidLock(f"{origin} is not a valid lock: {error}", f"Write it again with `{renew_with}`.") from error
    return lock


def write(lock: Lock, path: Path) -> None:
    replace_file(path, dumps(lock).encode())


def check(lock: Lock) -> None:
    """Hold a new lock to the rules that it will be read by."""
    try:
        _check(lock)
    except ValueError as error:
        raise BadInput(f"This cannot be locked: {error}. Rename it, or take it from another URL.") from error


def _check(lock: Lock) -> None:
    for what, value, pattern in _words(lock):
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"{value!r} is not a valid {what}")
    for layer in _NEEDED:
        if not (lock.layers.get(layer) or (layer == "base" and lock.base)):
            raise ValueError(f"it has no {layer} layer")
    sources = {file.name for file in lock.layers.get("packages", ()) if not file.is_wheel}
    tools = {file.filename for file in lock.layers.get("toolchain", ())}
    for build in lock.builds:
        if not (build.directory or build.name in sources) or not tools.issuperset(build.tools):
            raise ValueError(f"it lacks a file that {build.name} is built from")
    for replaced in lock.replacements:
        if replaced.by not in (file.name for file in lock.files):
            raise ValueError(f"it lacks the package that replaces {replaced.name}")


def _words(lock: Lock) -> Iterator[tuple[str, str, str]]:
    environment = lock.environment
    yield "environment name", environment.name, r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,110}"
    yield "Python version", environment.python, r"3\.\d+"
    yield "sha256", lock.spec_digest, "[0-9a-f]{64}"
    for line in lock.inputs:
        yield "sha256", line, "[0-9a-f]{64}"
    for framework in environment.frameworks:
        yield "framework", framework.name, "[a-z][a-z0-9_]*"
        yield "version", framework.version, _WORD
    if gpu := environment.gpu:
        for number in (gpu.cuda, gpu.driver, gpu.driver_cuda, *gpu.native, *gpu.jit):
            yield "version", number, _NUMBER
        yield "version", gpu.cudnn, f"({_NUMBER})?"
    for name in (*lock.required, *lock.optional):
        yield "package name", name, _WORD
    for repair in lock.repairs:
        yield "package name", repair.package, _WORD
        yield "repair", repair.value, _REPAIRS[repair.kind]
        if repair.kind == "date":
            date.fromisoformat(repair.value[-10:])
    for replaced in lock.replacements:
        yield "package name", replaced.name, _NAME
        yield "version", replaced.version, _WORD
    for architecture in lock.architectures:
        yield "architecture", architecture, ARCHITECTURE
    for build in lock.builds:
        yield from _words_of_build(build)
    if base := lock.base:
        yield "image name", base.name, r"[\w][\w./:@-]*"
        yield "image digest", base.digest, r"(\w[\w./:-]*@)?sha256:[0-9a-f]{64}"
    inherited = base.paths if base else {}
    for name, value in [*environment.variables.items(), *inherited.items()]:
        yield "variable name", name, "[A-Z_][A-Z0-9_]*"
        yield "variable value", value, "[ -~]*"
    for source, moment in lock.snapshots.items():
        yield "source", source, _WORD
        yield "snapshot time", moment, _MOMENT
        date.fromisoformat(moment[:8])
    for file in lock.files:
        yield "package name", file.name, _WORD
        yield "version", file.version, _WORD
        named = r"debian(-security)?|conda-forge|pypi|pytorch/[a-z0-9]+|nvidia-(cuda|ml)"
        yield "source", file.source, "index|url|git" if file.url else named
        if file.source.startswith("debian"):
            yield f"snapshot time for {file.source}", lock.snapshots.get(file.source, ""), ".+"
        if file.snapshot:
            yield "snapshot time", file.snapshot, _MOMENT
            date.fromisoformat(file.snapshot[:8])
        if file.revision:
            yield "git revision", file.revision, r"[^\x00-\x20\x7f]+"
        if file.url:
            yield "address", file.url, r"(https?|ssh|git|file)://[!-~]+"
        if file.subdirectory:
            yield "directory", file.subdirectory, _PATH
        yield "file path", file.path, _PATH
        yield "size", str(file.size), r"\d+"
        yield "sha256", file.sha256, "[0-9a-f]{64}"


def _words_of_build(build: SourceBuild) -> Iterator[tuple[str, str, str]]:
    yield "package name", build.name, "[a-z0-9][a-z0-9-]*"
    if build.directory is not None:
        yield "directory", build.directory, r"(?!/)(?!(.*/)?\.\.(/|$))[^\x00-\x1f\x7f\\]+"
    for architecture in build.architectures:
        yield "architecture", architecture, ARCHITECTURE
    for name, value in [*build.variables.items(), *build.compiler.items()]:
        yield "variable name", name, r"[A-Za-z_]\w*"
        yield "variable value", value, "[ -~]*"


def digest(lock: Lock) -> str:
    return sha256(dumps(lock).encode())


def spec_digest(lock_spec: LockSpec) -> str:
    return sha256(encode_lock_spec(lock_spec))


def sha256(data: bytes) -> str:
    import hashlib  # it loads OpenSSL, which `resolve` has no use for

    return hashlib.sha256(data).hexdigest()
