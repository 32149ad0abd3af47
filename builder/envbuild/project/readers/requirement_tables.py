"""Reads a requirement written as a TOML table. Poetry, Pipenv and uv use slightly different keys for it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement, with_marker
from envbuild.project.readers.ranges import PARTLY_TAKEN, any_of

_MARKER_KEYS = ("sys_platform", "platform_system", "platform_machine", "os_name", "python_version")


def add_table(
    findings: DependencyFiles, template: Dependency, *, name: str, table: Mapping[str, Any], indexes: Mapping[str, str]
) -> None:
    """Add the requirement that a table describes. `indexes` maps the index names in the file to their URLs."""
    markers = [table.get("markers"), table.get("marker")]
    markers += [f"{key} {table[key]}" for key in _MARKER_KEYS if key in table]
    if "platform" in table:
        markers.append(f"sys_platform == '{table['platform']}'")
    if "python" in table:
        markers.append(" or ".join(map(_python_marker, re.split(r"\|+", table["python"]))))
    for marker in markers:
        template = with_marker(template, marker)
    named = name + (f"[{','.join(table['extras'])}]" if table.get("extras") else "")

    if "git" in table:
        revision = next((f"@{table[key]}" for key in ("rev", "ref", "tag", "branch") if key in table), "")
        subdirectory = f"#subdirectory={table['subdirectory']}" if "subdirectory" in table else ""
        add_requirement(
            findings, template, f"{named} @ git+{table['git'].removeprefix('git+')}{revision}{subdirectory}"
        )
    elif "://" in (url := table.get("url") or table.get("file") or ""):
        add_requirement(findings, template, f"{named} @ {url}")
    elif table.keys() & {"path", "file", "workspace"}:
        local = replace(template, name=canonicalize_name(name), extras=tuple(table.get("extras", ())))
        findings.add_path(local, table.get("path") or table.get("file"))
    else:
        ranges = [pep440(text) for text in re.split(r"\|+", table.get("version", ""))]
        versions, is_whole = any_of(ranges)
        if not is_whole:
            findings.change(template.location, PARTLY_TAKEN)
        index = table.get("source") or table.get("index")
        if index and index not in indexes and index.lower() != "pypi":
            raise BadInput.at(
                template.location,
                f"the file has no index named {index!r}. Define the index, or remove the reference to it.",
            )
        template = replace(template, variant=indexes.get(index or "", ""))
        if template.variant:
            findings.pin_to_index(replace(template, name=canonicalize_name(name)), template.variant)
        add_requirement(findings, template, named + versions)


def pep440(text: str) -> str:
    """Convert a Poetry version range to PEP 440. Of ranges joined by `||`, only the last (the newest) is used."""
    clauses = []
    for operator, version in re.findall(r"([\^~=<>!]*)\s*([^\s,^~=<>!]+)", re.split(r"\|+", text)[-1]):
        release = re.match(r"\d+(\.\d+)*", version)
        if operator in ("^", "~") and release:
            parts = [int(part) for part in release[0].split(".")]
            first_not_zero = next((position for position, part in enumerate(parts) if part), len(parts) - 1)
            position = first_not_zero if operator == "^" else min(1, len(parts) - 1)
            clauses += [
                f">={version.removesuffix('.*')}",
                "<" + ".".join(map(str, [*parts[:position], parts[position] + 1])),
            ]
        elif version != "*":
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)


def _python_marker(text: str) -> str:
    clauses = re.findall(r"([~=<>!]+)([^,]+)", pep440(text)) or [(">=", "0")]
    return " and ".join(
        f"python{'_full' if version.count('.') > 1 else ''}_version {operator} '{version}'"
        for operator, version in clauses
    )


def shown(name: str, value: Any) -> str:
    """Format a package's name and its version or source as a short line for messages."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("version", "git", "url", "file", "path") if key in value), "")
    return f"{name} {value}"
