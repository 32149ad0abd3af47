"""Writes a solver problem as a temporary project that uv can resolve.

uv is not allowed to build packages, because that would run their code on the host. A release that has no wheel is
therefore presented to uv as a wheel that contains only the release's metadata.
"""

import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.locking.names import parse_requirement
from envbuild.locking.pypi.problem import PYPI, IndexRoutes, Problem
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock_spec import SourceRelease

PROJECT = "your-request"
METADATA_WHEELS = "metadata-wheels"
"""The project's subdirectory that holds the metadata-only wheels."""


def write_project(directory: Path, problem: Problem, sources: Sources, overrides: Iterable[SourceRelease]) -> None:
    """Write uv's input files into a directory. `overrides` replaces the metadata of wheels that uv cannot parse."""
    (directory / METADATA_WHEELS).mkdir()
    for release in problem.source_releases:
        _write_metadata_wheel(release, directory / METADATA_WHEELS)
    by_path = [
        f"{package.release.name}{package.extras} @ {_write_metadata_wheel(package.release, directory).as_uri()}"
        for package in problem.direct
    ]
    # uv ignores `--find-links` for a package that has an exclusive index, so its latest candidate is required by path.
    exclusive = dict(problem.routes.exclusive)
    latest = {str(canonicalize_name(release.name)): release for release in problem.source_releases}
    required = {parse_requirement(text).name for text in problem.requirements}
    for name, release in latest.items():
        if exclusive.pop(name, PYPI) != PYPI and name in required:
            by_path.append(f"{name} @ {_write_metadata_wheel(release, directory).as_uri()}")
    for package in problem.direct:
        exclusive.pop(package.file.name, None)
    routes = replace(problem.routes, exclusive=exclusive)
    texts = {
        "pyproject.toml": _pyproject([*problem.requirements, *by_path], routes, sources),
        "uv.toml": "\n".join([_search_order(problem.routes, sources), *map(_metadata_override, overrides)]),
        "constraints.txt": "\n".join(problem.constraints),
        "pylock.toml": _preferences(problem),
    }
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")


def index_url(index: str, sources: Sources) -> str:
    """Return the URL of an index that is given either as a source's name or as a URL."""
    return index if "://" in index else sources.root(index)


def _pyproject(requirements: Sequence[str], routes: IndexRoutes, sources: Sources) -> str:
    """Return the text of a pyproject.toml, which is the only input format that can tie a package to an index."""
    labels = {index: f"index-{number}" for number, index in enumerate(dict.fromkeys(routes.exclusive.values()))}
    lines = ["[project]", f'name = "{PROJECT}"', 'version = "0"', f"dependencies = {_toml(requirements)}"]
    for index, label in labels.items():
        lines += ["[[tool.uv.index]]", f'name = "{label}"', "explicit = true", *_index_settings(index, routes, sources)]
    lines.append("[tool.uv.sources]")
    lines += [f'{_toml(name)} = {{ index = "{labels[index]}" }}' for name, index in routes.exclusive.items()]
    return "\n".join(lines)


def _search_order(routes: IndexRoutes, sources: Sources) -> str:
    if routes.order == [PYPI]:
        return ""
    return "\n".join(line for index in routes.order for line in ["[[index]]", *_index_settings(index, routes, sources)])


def _index_settings(index: str, routes: IndexRoutes, sources: Sources) -> list[str]:
    lines = [f"url = {_toml(index_url(index, sources))}"]
    if routes.is_undated(index):  # with a cutoff date, uv would reject every file that has no upload time
        lines.append("exclude-newer = false")
    return lines


def _metadata_override(release: SourceRelease) -> str:
    lines = [f"name = {_toml(release.name)}", f"version = {_toml(release.version)}"]
    return "\n".join(["[[dependency-metadata]]", *lines, f"requires-dist = {_toml(release.requires)}"])


def _preferences(problem: Problem) -> str:
    """Return a pylock.toml with the preferred versions. uv prefers the versions in an existing output file."""
    versions = {name: file.version for name, file in problem.kept.items()} | dict(problem.preferred)
    packages = [f"{{ name = {_toml(name)}, version = {_toml(version)} }}" for name, version in versions.items()]
    return f'lock-version = "1.0"\ncreated-by = "envbuild"\npackages = [{", ".join(packages)}]'


def _toml(value: str | Sequence[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _write_metadata_wheel(release: SourceRelease, directory: Path) -> Path:
    stem = f"{canonicalize_name(release.name).replace('-', '_')}-{Version(release.version)}"
    metadata = ["Metadata-Version: 2.1", f"Name: {release.name}", f"Version: {release.version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in release.requires]
    path = directory / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata) + "\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    return path
