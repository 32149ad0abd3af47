"""Listing the files that a distribution installs, by their path below the Python prefix."""

import configparser
import csv
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envbuild.cache import packages
from envbuild.cache.tars import Member

SITE_PACKAGES = "site-packages/"
"""The abbreviation of `lib/python3.N/site-packages/` at the start of a path."""

_UP_TO_PREFIX = "../../../"
_SITE = re.compile(r"^lib/python3\.\d+t?/site-packages/")
_WHEEL_DATA = re.compile(r"[^/]+\.data/(?P<kind>\w+)/(?P<path>.+)")
_DATA_DIRECTORIES = {"purelib": SITE_PACKAGES, "platlib": SITE_PACKAGES, "scripts": "bin/", "data": ""}
_NEVER_SHARED = re.compile(rf"^{SITE_PACKAGES}[^/]+\.dist-info/|/__pycache__/")  # bytecode is compiled again
_COMMENT_OR_DOCSTRING = re.compile(rb"#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''", re.DOTALL)
_LARGEST_NAMESPACE_FILE = 2000


class Content(NamedTuple):
    """A summary of a file's content, enough to tell whether two files with the same path differ."""

    checksum: int
    size: int
    is_namespace: bool = False
    """Whether the file is an `__init__.py` that is empty or only declares a namespace package."""


Files = dict[str, Content]


def files_of_wheel(path: Path, filename: str) -> Files:
    """List the files that a wheel installs. Their checksums come from the zip index, so few need to be unpacked."""
    files: Files = {}
    try:
        with zipfile.ZipFile(path) as wheel:
            for entry in wheel.infolist():
                if re.fullmatch(r"[^/]+\.dist-info/entry_points\.txt", entry.filename):
                    files.update(_scripts(wheel.read(entry)))
                elif not entry.is_dir() and (target := _target(entry.filename)):
                    is_namespace = _is_namespace(target, entry.file_size, partial(wheel.read, entry))
                    files[target] = Content(entry.CRC, entry.file_size, is_namespace)
    except (*packages.MALFORMED, zlib.error, configparser.Error) as error:
        raise packages.malformed(filename, error) from error
    return {path: content for path, content in files.items() if not _NEVER_SHARED.search(path)}


def files_of_installation(members: Iterable[Member], prefix: str = "") -> dict[str, Files]:
    """List the files of each distribution that is installed below `prefix`, as its RECORD assigns them."""
    contents: Files = {}
    recorded: dict[str, list[str]] = {}
    for info, stream in members:
        if not stream:
            continue
        path = _SITE.sub(SITE_PACKAGES, info.name.removeprefix(prefix))
        if record := re.fullmatch(rf"{SITE_PACKAGES}([^/-]+)-[^/]+\.dist-info/RECORD", path):
            rows = csv.reader(stream.read().decode(errors="replace").splitlines())
            recorded[canonicalize_name(record[1])] = [_recorded_path(row[0]) for row in rows if row]
        elif not _NEVER_SHARED.search(path):
            start = stream.read(_LARGEST_NAMESPACE_FILE)
            checksum = zlib.crc32(start)
            while chunk := stream.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
            contents[path] = Content(checksum, info.size, _is_namespace(path, info.size, partial(bytes, start)))
    return {name: {path: contents[path] for path in paths if path in contents} for name, paths in recorded.items()}


def _recorded_path(path: str) -> str:
    return path.removeprefix(_UP_TO_PREFIX) if path.startswith(_UP_TO_PREFIX) else SITE_PACKAGES + path


def _target(member: str) -> str | None:
    """Return where a wheel's member is installed. Headers are left out, since their directory is never shared."""
    data = _WHEEL_DATA.fullmatch(member)
    if not data:
        return posixpath.normpath(SITE_PACKAGES + member)
    if data["kind"] not in _DATA_DIRECTORIES:
        return None
    return _SITE.sub(SITE_PACKAGES, posixpath.normpath(_DATA_DIRECTORIES[data["kind"]] + data["path"]))


def _scripts(entry_points: bytes) -> Iterator[tuple[str, Content]]:
    """Yield the scripts that an installer generates for entry points. Those that call one function are equal."""
    parser = configparser.ConfigParser(delimiters=("=",), strict=False, interpolation=None, allow_no_value=True)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    lines = entry_points.decode("utf-8-sig", errors="replace").splitlines()
    parser.read_file(["[before the first section]", *map(str.strip, lines)])
    for section in filter(parser.has_section, ("console_scripts", "gui_scripts")):
        for name, target in parser.items(section):
            function = "".join((target or "").partition("[")[0].split()).encode()
            yield f"bin/{name}", Content(zlib.crc32(function), len(function))


def _is_namespace(path: str, size: int, read: Callable[[], bytes]) -> bool:
    if not path.endswith("/__init__.py") or size > _LARGEST_NAMESPACE_FILE:
        return False
    code = _COMMENT_OR_DOCSTRING.sub(b"", read()).strip()
    return not code or b"declare_namespace" in code or b"extend_path" in code
