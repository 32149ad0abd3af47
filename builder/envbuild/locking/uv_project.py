"""A problem as the files that uv reads."""

import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.locking.names import parse
from envbuild.locking.problem import USUAL, Problem, Routes
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock_spec import SourceRelease

PROJECT = "your-request"


def write_project(directory: Path, problem: Problem, sources: Sources, restated: Iterable[SourceRelease]) -> None:
    (directory / "stand-ins").mkdir()
    for release in problem.source_releases:
        _write_stand_in(release, directory / "stand-ins")
    direct = [
        f"{package.release.name}{package.extras} @ {_write_stand_in(package.release, directory).as_uri()}"
        for package in problem.direct
    ]
    # An index of its own hides a package's stand-ins, so the one that was found last is required by its path.
    routed = dict(problem.routes.only)
    latest = {str(canonicalize_name(release.name)): release for release in problem.source_releases}
    required = {parse(text).name for text in problem.requirements}
    for name, release in latest.items():
        if routed.pop(name, USUAL) != USUAL and name in required:
            direct.append(f"{name} @ {_write_stand_in(release, directory).as_uri()}")
    for package in problem.direct:
        routed.pop(package.file.name, None)
    texts = {
        "pyproject.toml": _project([*problem.requirements, *direct], replace(problem.routes, only=routed), sources),
        "uv.toml": "\n".join([_indexes(problem.routes, sources), *map(_metadata, restated)]),
        "constraints.txt": "\n".join(problem.constraints),
        "pylock.toml": _preferences(problem),
    }
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")


def address_of(index: str, sources: Sources) -> str:
    return index if "://" in index else sources.root(index)


def _project(requirements: Sequence[str], routes: Routes, sources: Sources) -> str:
    """Write a pyproject.toml, since only that can send some packages to one index and the rest to the others."""
    labels = {index: f"index-{number}" for number, index in enumerate(dict.fromkeys(routes.only.values()))}
    lines = ["[project]", f'name = "{PROJECT}"', 'version = "0"', f"dependencies = {_toml(requirements)}"]
    for index, label in labels.items():
        lines += ["[[tool.uv.index]]", f'name = "{label}"', "explicit = true", *_index(index, routes, sources)]
    lines.append("[tool.uv.sources]")
    lines += [f'{_toml(name)} = {{ index = "{labels[index]}" }}' for name, index in routes.only.items()]
    return "\n".join(lines)


def _indexes(routes: Routes, sources: Sources) -> str:
    if routes.order == [USUAL]:
        return ""
    return "\n".join(line for index in routes.order for line in ["[[index]]", *_index(index, routes, sources)])


def _index(index: str, routes: Routes, sources: Sources) -> list[str]:
    """An index's settings. Private ones seldom give upload times, and uv would then rule out all their files."""
    lines = [f"url = {_toml(address_of(index, sources))}"]
    if routes.is_undated(index):
        lines.append("exclude-newer = false")
    return lines


def _metadata(release: SourceRelease) -> str:
    lines = [f"name = {_toml(release.name)}", f"version = {_toml(release.version)}"]
    return "\n".join(["[[dependency-metadata]]", *lines, f"requires-dist = {_toml(release.requires)}"])


def _preferences(problem: Problem) -> str:
    """uv keeps the versions that it finds in the file that it is about to write."""
    versions = {name: file.version for name, file in problem.kept.items()} | dict(problem.preferred)
    packages = [f"{{ name = {_toml(name)}, version = {_toml(version)} }}" for name, version in versions.items()]
    return f'lock-version = "1.0"\ncreated-by = "envbuild"\npackages = [{", ".join(packages)}]'


def _toml(value: str | Sequence[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _write_stand_in(release: SourceRelease, directory: Path) -> Path:
    """Write a wheel of metadata alone. uv may then be forbidden to build, and still choose a release with no wheel."""
    stem = f"{canonicalize_name(release.name).replace('-', '_')}-{Version(release.version)}"
    metadata = ["Metadata-Version: 2.1", f"Name: {release.name}", f"Version: {release.version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in release.requires]
    path = directory / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata) + "\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    return path
