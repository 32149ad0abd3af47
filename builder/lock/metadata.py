"""What a wheel or a source archive says about itself, read as data. Nothing in it is run."""

import tomllib
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from builder.errors import BadInput
from builder.model.lock import LockedFile
from builder.model.recipe import SourceRelease
from builder.store import packages

_READ = ("METADATA", "PKG-INFO", "requires.txt", "pyproject.toml")
_COMPILED = {".c", ".cc", ".cpp", ".cu", ".cxx", ".pyx"}


@dataclass(frozen=True)
class Contents:
    release: SourceRelease | None
    """None when only running its build back end can tell."""
    build_requires: tuple[str, ...]
    compiled: bool


class _Described(Distribution):
    """Lets the standard library parse metadata, setuptools' requires.txt included."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: Any) -> Any:
        raise NotImplementedError


def release_in(texts: dict[str, str]) -> SourceRelease | None:
    """The release that these metadata files describe, given by name."""
    if not texts.keys() & {"METADATA", "PKG-INFO"}:
        return None
    described = _Described(texts)
    return SourceRelease(described.name, str(Version(described.version)), tuple(described.requires or ()))


def read_contents(file: LockedFile, path: Path) -> Contents:
    texts: dict[str, str] = {}
    suffixes = set()
    try:
        for info, content in packages.members(path, file.filename):
            name = PurePosixPath(info.name)
            suffixes.add(name.suffix)
            if content and name.name in _READ and _describes(name, file):
                texts.setdefault(name.name, content.read(1 << 22).decode(errors="replace"))
        settings = tomllib.loads(texts.get("pyproject.toml", ""))
        # Projects from before pyproject.toml expected Cython to be installed, and are written for the Cython of then.
        requires = settings.get("build-system", {}).get("requires", ["cython<3"] if ".pyx" in suffixes else [])
        requires = tuple(str(Requirement(text)) for text in requires)
        release = release_in(texts) or _declared(settings.get("project", {}))
    except (*packages.MALFORMED, TypeError) as error:
        raise BadInput(f"{file.filename} is not a Python package that can be read: {error}. Check it.") from error
    return Contents(release, requires, not file.is_wheel and bool(suffixes & _COMPILED))


def _describes(name: PurePosixPath, file: LockedFile) -> bool:
    """Whether it speaks of the package itself, and not of a copy or an example inside it."""
    if file.is_wheel:
        return len(name.parts) == 2 and name.parent.suffix == ".dist-info"
    if name.name == "requires.txt":
        return len(name.parts) <= 4 and name.parent.suffix == ".egg-info"
    return name.parts[1:-1] == PurePosixPath(file.subdirectory or "").parts


def _declared(project: dict[str, Any]) -> SourceRelease | None:
    if "version" not in project or {"dependencies", "optional-dependencies"} & set(project.get("dynamic", ())):
        return None
    requires = list(project.get("dependencies", ()))
    for extra, needs in project.get("optional-dependencies", {}).items():
        for text in needs:
            need, _, marker = text.partition(";")
            requires.append(f"{need} ; extra == '{extra}'" + (f" and ({marker})" if marker else ""))
    return SourceRelease(project["name"], str(Version(project["version"])), tuple(requires))
