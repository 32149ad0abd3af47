"""Reads other tools' lock files: uv.lock, poetry.lock, pdm.lock, pylock.toml and Pipfile.lock.

Only the versions are used. File names and hashes are ignored, because envbuild may need another build of a release.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.readers.devices import is_frameworks_index
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement, with_marker

NAMES = re.compile(r"(uv|poetry|pdm|pipfile)\.lock|pylock(\.[^.]+)?\.toml")
_PYPROJECT_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")


class _Locked(NamedTuple):
    name: str
    version: str
    marker: str | None = None
    url: str | None = None
    registry: str | None = None
    is_local: bool = False


def project_of(lock: Path) -> Path | None:
    """Return the pyproject.toml next to a lock, if any. The lock alone does not say which packages are optional."""
    project = lock.with_name("pyproject.toml")
    return project if lock.name.lower() in _PYPROJECT_LOCKS and project.is_file() else None


def locks_of(path: Path) -> list[Path]:
    """Return the lock files that are next to a pyproject.toml or a Pipfile."""
    names = {"pyproject.toml": _PYPROJECT_LOCKS, "Pipfile": ("Pipfile.lock",)}.get(path.name, ())
    return [lock for lock in map(path.with_name, names) if lock.is_file()]


def read_tool_lock(findings: DependencyFiles, path: Path) -> None:
    """Add a lock's packages. If it has a pyproject.toml, they are only constraints on that file's requirements."""
    text, as_constraints = findings.file_cache.text(path), bool(project_of(path))
    packages = list(
        _pipenv_packages(text, path)
        if path.name.lower() == "pipfile.lock"
        else _toml_packages(findings.file_cache.toml(path).document)
    )
    versions = Counter(name for name, _ in {(package.name, package.version.partition("+")[0]) for package in packages})
    lines = _lines_of_names(text)
    for package in packages:
        location = Location(str(path), lines.get(package.name), f"{package.name} {package.version}")
        if package.is_local:
            if not as_constraints:
                findings.leave_out(location, "this package is a local directory; install it with --with ./DIRECTORY")
        elif package.url:
            _add_url(findings, package, location, as_constraints=as_constraints)
        elif versions[package.name] == 1 or package.marker:
            marker = None if as_constraints and versions[package.name] == 1 else package.marker
            template = with_marker(Dependency(location, "", constraint=as_constraints, quiet=as_constraints), marker)
            version = package.version.partition("+")[0] if as_constraints else package.version
            add_requirement(findings, template, f"{package.name}=={version}")
            if package.registry and not as_constraints and not is_frameworks_index(package.registry):
                findings.add_index(location, package.registry)
                findings.pin_to_index(Dependency(location, package.name), package.registry)


def _add_url(findings: DependencyFiles, package: _Locked, location: Location, *, as_constraints: bool) -> None:
    locked = findings.empty_copy()
    add_requirement(locked, with_marker(Dependency(location, ""), package.marker), f"{package.name} @ {package.url}")
    findings.left_out += locked.left_out
    if not as_constraints:
        findings.entries += locked.entries
    elif locked.entries:  # replace the branch in pyproject.toml with the locked commit
        url = locked.entries[0].url
        findings.entries = [
            replace(entry, url=url) if entry.name == package.name else entry for entry in findings.entries
        ]


def _toml_packages(document: dict[str, Any]) -> Iterator[_Locked]:
    for table in document.get("package") or document.get("packages") or ():
        source = table.get("source", {})
        is_local = source.keys() & {"editable", "virtual", "directory", "path"} or "directory" in table
        yield _Locked(
            canonicalize_name(table["name"]),
            table.get("version", ""),
            marker=_marker(table),
            url=_url_of(table, source),
            registry=source.get("registry") or table.get("index") or (source.get("type") == "legacy" and source["url"]),
            is_local=bool(is_local) or source.get("type") in ("directory", "file") or "path" in table,
        )


def _marker(table: dict[str, Any]) -> str | None:
    """Return the marker under which a package is installed when no optional group is selected."""
    stated = table.get("resolution-markers") or table.get("marker") or table.get("markers") or ()
    if isinstance(stated, dict):
        stated = stated.get("main", ())
    markers = [stated] if isinstance(stated, str) else stated
    plain = [re.sub(r" and extra != '[^']*'", "", marker) for marker in markers]
    return (
        " or ".join(f"({marker})" for marker in plain if not re.search(r"\b(extras?|dependency_groups)\b", marker))
        or None
    )


def _url_of(table: dict[str, Any], source: dict[str, Any]) -> str | None:
    if "git" in source:  # uv
        address, _, commit = source["git"].partition("#")
        subdirectory = re.search(r"[?&]subdirectory=([^&]+)", address)
        return _git_url(address.partition("?")[0], commit, subdirectory and subdirectory[1].replace("%2F", "/"))
    if source.get("type") == "git":  # Poetry
        return _git_url(source["url"], source["resolved_reference"], source.get("subdirectory"))
    if "git" in table:  # PDM
        return _git_url(table["git"], table["revision"], table.get("subdirectory"))
    if vcs := table.get("vcs"):
        return _git_url(vcs["url"], vcs["commit-id"], vcs.get("subdirectory"))
    if source.get("type") in (None, "url"):
        return source.get("url") or table.get("archive", {}).get("url") or table.get("url") or None
    return None


def _git_url(address: str, commit: str, subdirectory: str | None) -> str:
    return f"git+{address.removeprefix('git+')}@{commit}" + (f"#subdirectory={subdirectory}" if subdirectory else "")


def _pipenv_packages(text: str, path: Path) -> Iterator[_Locked]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}. Write it again with `pipenv lock`.") from None
    indexes = {source["name"]: source["url"] for source in document.get("_meta", {}).get("sources", ())}
    for name, table in document.get("default", {}).items():
        url = _git_url(table["git"], table["ref"], table.get("subdirectory")) if "git" in table else table.get("file")
        index = indexes.get(table.get("index"))
        yield _Locked(
            canonicalize_name(name),
            table.get("version", "").lstrip("="),
            marker=table.get("markers"),
            url=url,
            registry=None if ".python.org/" in (index or "") else index,
            is_local="path" in table,
        )


def _lines_of_names(text: str) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if match := re.match(r'name = "([^"]+)"|\s+"([^"]+)": \{', line):
            numbers.setdefault(canonicalize_name(match[1] or match[2]), number)
    return numbers
