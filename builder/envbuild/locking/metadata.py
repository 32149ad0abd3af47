"""What a wheel or a source archive says about itself, read as data. Nothing in it is run."""

import tomllib
from dataclasses import dataclass, replace
from importlib.metadata import Distribution
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.version import Version

from envbuild.cache import packages
from envbuild.errors import BadInput
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import BuildNeeds, SourceRelease
from envbuild.model.requirement_lines import standard
from envbuild.model.setup_script import SetupScript
from envbuild.model.source import BUILD_FILES, LENIENT_TOOLS, build_needs

_DESCRIPTIONS = {"METADATA", "PKG-INFO"}
_READ = (*_DESCRIPTIONS, "requires.txt", *BUILD_FILES)


@dataclass(frozen=True)
class ArchiveMetadata:
    release: SourceRelease | None
    """None when only running its build back end can tell."""
    needs: BuildNeeds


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
    if not texts.keys() & _DESCRIPTIONS:
        return None
    described = _Described(texts)
    requires = tuple(filter(None, map(standard, _requirement_lines(texts))))
    return SourceRelease(described.name, str(Version(described.version)), requires)


def _requirement_lines(texts: dict[str, str]) -> list[str]:
    return (_Described(texts).requires or []) if texts.keys() & _DESCRIPTIONS else []


def read_contents(file: LockedFile, path: Path) -> ArchiveMetadata:
    texts: dict[str, str] = {}
    names = []
    top = PurePosixPath(file.subdirectory or "").parts
    try:
        for info, content in packages.members(path, file.filename):
            name = PurePosixPath(info.name)
            if not file.is_wheel and name.parts[1 : 1 + len(top)] == top:
                names.append(PurePosixPath(*name.parts[1 + len(top) :]))
            if content and name.name in _READ and _describes(name, file):
                texts.setdefault(name.name, content.read(1 << 22).decode(errors="replace"))
        pyproject = tomllib.loads(texts.get("pyproject.toml", ""))
        needs = build_needs(names, pyproject, SetupScript(texts.get("setup.py", "")))
        if not needs.old_tools and any(standard(line) != line for line in _requirement_lines(texts)):
            needs = replace(needs, old_tools=LENIENT_TOOLS)
        release = release_in(texts) or _declared(pyproject.get("project", {}))
    except (*packages.MALFORMED, TypeError) as error:
        raise BadInput(f"{file.filename} is not a Python package that can be read: {error}. Check it.") from error
    return ArchiveMetadata(release, needs)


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
