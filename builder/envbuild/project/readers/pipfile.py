"""Reads Pipenv's Pipfile."""

from envbuild.errors import BadInput
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.requirement_tables import add_table, shown
from envbuild.project.readers.text import Toml

_SETTINGS = ("source", "requires", "scripts", "pipenv")


def read_pipfile(findings: DependencyFiles, toml: Toml, groups: tuple[str, ...]) -> list[str]:
    """Read a Pipfile with the selected optional groups, and return the names of all its optional groups."""
    indexes = {}
    for number, source in enumerate(toml.get("source") or ()):
        url = indexes[source.get("name")] = source["url"]
        findings.add_index(toml.location("source", value=url), url, first=number == 0)  # Pipenv's default index
    for key in ("python_version", "python_full_version"):
        if version := toml.get("requires", key):
            location = toml.location("requires", key, text=f"{key} = {version}")
            if not isinstance(version, str):
                raise BadInput.at(location, 'write the version in quotes, as in "3.10": TOML reads 3.10 as 3.1.')
            add_table(
                findings, Dependency(location, ""), name="python", table={"version": _any_patch(version)}, indexes={}
            )

    others = [key for key, table in toml.document.items() if key not in (*_SETTINGS, "packages") and table]
    for group in ["packages", *others]:
        if group != "packages" and group not in groups:
            findings.skip_group(toml.location(group), group)
            continue
        for name, value in (toml.get(group) or {}).items():
            template = Dependency(toml.location(group, name, text=shown(name, value)), "")
            add_table(
                findings,
                template,
                name=name,
                table=value if isinstance(value, dict) else {"version": value},
                indexes=indexes,
            )
    return others


def _any_patch(version: str) -> str:
    return f"{version}.*" if version.isdecimal() else version
