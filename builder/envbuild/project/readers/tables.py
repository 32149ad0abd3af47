"""A requirement written as a TOML table, which Poetry, Pipenv and uv each spell a little differently."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement, with_marker
from envbuild.project.readers.ranges import PARTLY_TAKEN, any_of

_MARKER_KEYS = ("sys_platform", "platform_system", "platform_machine", "os_name", "python_version")


def add_table(
    findings: DependencyFiles, like: Dependency, *, name: str, table: Mapping[str, Any], indexes: Mapping[str, str]
) -> None:
    """Add the requirement that a table states. `indexes` are the file's own, by name."""
    markers = [table.get("markers"), table.get("marker")]
    markers += [f"{key} {table[key]}" for key in _MARKER_KEYS if key in table]
    if "platform" in table:
        markers.append(f"sys_platform == '{table['platform']}'")
    if "python" in table:
        markers.append(" or ".join(map(_python_marker, re.split(r"\|+", table["python"]))))
    for marker in markers:
        like = with_marker(like, marker)
    named = name + (f"[{','.join(table['extras'])}]" if table.get("extras") else "")

    if "git" in table:
        revision = next((f"@{table[key]}" for key in ("rev", "ref", "tag", "branch") if key in table), "")
        below = f"#subdirectory={table['subdirectory']}" if "subdirectory" in table else ""
        add_requirement(findings, like, f"{named} @ git+{table['git'].removeprefix('git+')}{revision}{below}")
    elif "://" in (url := table.get("url") or table.get("file") or ""):
        add_requirement(findings, like, f"{named} @ {url}")
    elif table.keys() & {"path", "file", "workspace"}:
        own = replace(like, name=canonicalize_name(name), extras=tuple(table.get("extras", ())))
        findings.add_path(own, table.get("path") or table.get("file"))
    else:
        ranges = [pep440(text) for text in re.split(r"\|+", table.get("version", ""))]
        versions, is_whole = any_of(ranges)
        if not is_whole:
            findings.change(like.location, PARTLY_TAKEN)
        if len(ranges) > 1:
            like = replace(like, first_reading=_normalised(ranges[-1]))
        index = table.get("source") or table.get("index")
        if index and index not in indexes and index.lower() != "pypi":
            raise BadInput.at(like.location, f"the file has no index named {index!r}. Add it, or take the name out.")
        like = replace(like, variant=indexes.get(index or "", ""))
        if like.variant:
            findings.pin_to_index(replace(like, name=canonicalize_name(name)), like.variant)
        add_requirement(findings, like, named + versions)


def pep440(text: str) -> str:
    """Translate one of Poetry's ranges. Of several joined by `||`, the last, which is the newest."""
    clauses = []
    for operator, version in re.findall(r"([\^~=<>!]*)\s*([^\s,^~=<>!]+)", re.split(r"\|+", text)[-1]):
        release = re.match(r"\d+(\.\d+)*", version)
        if operator in ("^", "~") and release:
            parts = [int(part) for part in release[0].split(".")]
            first_not_zero = next((at for at, part in enumerate(parts) if part), len(parts) - 1)
            at = first_not_zero if operator == "^" else min(1, len(parts) - 1)
            clauses += [f">={version.removesuffix('.*')}", "<" + ".".join(map(str, [*parts[:at], parts[at] + 1]))]
        elif version != "*":
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)


def _normalised(versions: str) -> str | None:
    try:
        return str(SpecifierSet(versions))
    except InvalidSpecifier:
        return None


def _python_marker(text: str) -> str:
    clauses = re.findall(r"([~=<>!]+)([^,]+)", pep440(text)) or [(">=", "0")]
    return " and ".join(
        f"python{'_full' if version.count('.') > 1 else ''}_version {operator} '{version}'"
        for operator, version in clauses
    )


def shown(name: str, value: Any) -> str:
    """Return a key and its table as text that is short enough for a list of lines."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("version", "git", "url", "file", "path") if key in value), "")
    return f"{name} {value}"
