"""Reads the metadata of a wheel or a source archive, without running any of the package's code."""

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

_CORE_METADATA = {"METADATA", "PKG-INFO"}
_FILES_TO_READ = (*_CORE_METADATA, "requires.txt", *BUILD_FILES)
_MAX_FILE_SIZE = 1 << 22


@dataclass(frozen=True)
class ArchiveMetadata:
    """The information in a wheel's or a source archive's metadata files."""

    release: SourceRelease | None
    """The package's name, version and dependencies. None if they can be found only by building the package."""
    needs: BuildNeeds


class _InMemoryDistribution(Distribution):
    """Lets the standard library parse metadata files that are in memory, including setuptools' requires.txt."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: Any) -> Any:
        raise NotImplementedError


def read_metadata(file: LockedFile, path: Path) -> ArchiveMetadata:
    """Read the metadata of a locked wheel or source archive, which has been downloaded to `path`."""
    texts: dict[str, str] = {}
    project_paths = []
    root = PurePosixPath(file.subdirectory or "").parts
    try:
        for info, content in packages.members(path, file.filename):
            member = PurePosixPath(info.name)
            if not file.is_wheel and member.parts[1 : 1 + len(root)] == root:
                project_paths.append(PurePosixPath(*member.parts[1 + len(root) :]))
            if content and member.name in _FILES_TO_READ and _describes_package(member, file):
                texts.setdefault(member.name, content.read(_MAX_FILE_SIZE).decode(errors="replace"))
        pyproject = tomllib.loads(texts.get("pyproject.toml", ""))
        needs = build_needs(project_paths, pyproject, SetupScript(texts.get("setup.py", "")))
        if not needs.old_tools and any(standard(line) != line for line in _requirement_lines(texts)):
            needs = replace(needs, old_tools=LENIENT_TOOLS)
        release = parse_release(texts) or _static_release(pyproject.get("project", {}))
    except (*packages.MALFORMED, TypeError) as error:
        raise BadInput(f"{file.filename} cannot be read as a Python package: {error}. Check the file.") from error
    return ArchiveMetadata(release, needs)


def parse_release(texts: dict[str, str]) -> SourceRelease | None:
    """Parse a package's name, version and dependencies from its metadata files, which are keyed by file name."""
    if not texts.keys() & _CORE_METADATA:
        return None
    distribution = _InMemoryDistribution(texts)
    requires = tuple(filter(None, map(standard, _requirement_lines(texts))))
    return SourceRelease(distribution.name, str(Version(distribution.version)), requires)


def _requirement_lines(texts: dict[str, str]) -> list[str]:
    return (_InMemoryDistribution(texts).requires or []) if texts.keys() & _CORE_METADATA else []


def _describes_package(member: PurePosixPath, file: LockedFile) -> bool:
    """Return whether a metadata file belongs to the package itself, and not to a vendored copy or an example."""
    if file.is_wheel:
        return len(member.parts) == 2 and member.parent.suffix == ".dist-info"
    if member.name == "requires.txt":
        return len(member.parts) <= 4 and member.parent.suffix == ".egg-info"
    return member.parts[1:-1] == PurePosixPath(file.subdirectory or "").parts


def _static_release(project: dict[str, Any]) -> SourceRelease | None:
    """Return the release that a `[project]` table declares, or None if the version or dependencies are dynamic."""
    if "version" not in project or {"dependencies", "optional-dependencies"} & set(project.get("dynamic", ())):
        return None
    requires = list(project.get("dependencies", ()))
    for extra, lines in project.get("optional-dependencies", {}).items():
        for line in lines:
            requirement, _, marker = line.partition(";")
            requires.append(f"{requirement} ; extra == '{extra}'" + (f" and ({marker})" if marker else ""))
    return SourceRelease(project["name"], str(Version(project["version"])), tuple(requires))
