"""Reads pyproject.toml: the standard tables, and the tables of uv, Poetry, PDM and setuptools."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.readers.devices import is_frameworks_index
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement, with_marker
from envbuild.project.readers.requirement_tables import add_table, pep440, shown
from envbuild.project.readers.requirements import RequirementsReader, add_links
from envbuild.project.readers.text import Toml

_UV, _POETRY, _DYNAMIC = ("tool", "uv"), ("tool", "poetry"), ("tool", "setuptools", "dynamic")
_POETRY_FIRST = ("default", "primary")
# For each tool's list of indexes, a test of whether the tool searches an index before PyPI or instead of it.
_INDEX_TABLES: dict[tuple[str, ...], Callable[[dict[str, Any]], bool]] = {
    (*_UV, "index"): lambda index: True,
    (*_POETRY, "source"): lambda index: (
        not index.get("secondary") and index.get("priority", "primary") in _POETRY_FIRST
    ),
    ("tool", "pdm", "source"): lambda index: index.get("name") == "pypi",
}
_UNSUPPORTED_TABLES = {
    (*_UV, "override-dependencies"): "dependency overrides are not applied",
    ("tool", "pixi"): "pixi's tables are not read; convert them with `pixi workspace export conda-environment`",
    (*_UV, "exclude-dependencies"): "dependency exclusions are not applied; use --without",
    (*_UV, "exclude-newer"): "this cutoff date is not applied; use --as-of",
    ("tool", "pdm", "resolution", "overrides"): "dependency overrides are not applied",
    **dict.fromkeys(
        [
            ("tool", "hatch", "envs"),
            ("tool", "hatch", "metadata", "hooks"),
            ("tool", "flit", "metadata"),
            ("tool", "rye", "dev-dependencies"),
            ("tool", "conda-lock"),
            ("tool", "unidep"),
        ],
        "this tool's dependencies are not read",
    ),
}


@dataclass(frozen=True)
class DeviceGroup:
    """The device options that decide which of a project's `cpu`, `gpu` or `cu121` extras is selected."""

    cpu: bool = False
    cuda: str | None = None


class PyprojectReader:
    """Reads one pyproject.toml into `findings`."""

    def __init__(self, findings: DependencyFiles, toml: Toml) -> None:
        self._findings, self._toml = findings, toml
        self._indexes: dict[str, str] = {}
        self._groups: dict[str, list[tuple[Location, Callable[[], None]]]] = {}
        self._chosen: list[str] = []

    def read(self, groups: tuple[str, ...], device: DeviceGroup) -> list[str]:
        """Read the file with the selected extras and dependency groups, and return the names of all that exist."""
        toml = self._toml
        for name, location, read in self._optional_groups():
            self._groups.setdefault(canonicalize_name(name), []).append((location, read))
        self._chosen = list(dict.fromkeys([*groups, *_for_device(list(self._groups), groups, device)]))
        self._read_indexes()
        if project_name := toml.get("project", "name") or toml.get(*_POETRY, "name"):
            self._findings.own_names.add(canonicalize_name(project_name))
        if python := toml.get("project", "requires-python"):
            location = toml.location("project", "requires-python", text=f"requires-python {python}")
            add_requirement(self._findings, Dependency(location, ""), f"python{pep440(python)}")
        self._read_list("project", "dependencies")
        self._read_list(*_UV, "constraint-dependencies", constraint=True)
        self._read_files(*_DYNAMIC, "dependencies")
        self._read_poetry(*_POETRY, "dependencies")
        for name in self._chosen:  # the list grows when one group includes another
            for _, read in self._groups.get(name, ()):
                read()
        for name, parts in self._groups.items():
            if name not in self._chosen:
                self._findings.skip_group(parts[0][0], name)
        for path, reason in _UNSUPPORTED_TABLES.items():
            if toml.get(*path):
                self._findings.leave_out(toml.location(*path), reason)
        if "dependencies" in _as_list(toml.get("project", "dynamic")) and not (
            toml.get(*_DYNAMIC, "dependencies") or toml.get(*_POETRY, "dependencies")
        ):
            reason = "the build computes the dependencies; pass the file that lists them with -f"
            self._findings.leave_out(toml.location("project", "dynamic", text="dynamic: dependencies"), reason)
        return list(self._groups)

    def _optional_groups(self) -> Iterator[tuple[str, Location, Callable[[], None]]]:
        toml = self._toml
        readers: dict[tuple[str, ...], Callable[..., None]] = {
            ("project", "optional-dependencies"): self._read_list,
            ("dependency-groups",): self._read_list,
            ("tool", "pdm", "dev-dependencies"): self._read_list,
            (*_DYNAMIC, "optional-dependencies"): self._read_files,
            (*_POETRY, "extras"): self._read_poetry_extra,
        }
        for table, read in readers.items():
            for name in toml.get(*table) or ():
                yield name, toml.location(*table, name), partial(read, *table, name)
        for name in toml.get(*_POETRY, "group") or ():
            path = (*_POETRY, "group", name, "dependencies")
            yield name, toml.location(*path), partial(self._read_poetry, *path)
        for tool, read in ((_UV, self._read_list), (_POETRY, self._read_poetry)):
            if toml.get(*tool, "dev-dependencies"):
                yield "dev", toml.location(*tool, "dev-dependencies"), partial(read, *tool, "dev-dependencies")

    def _read_indexes(self) -> None:
        toml = self._toml
        for path, comes_first in _INDEX_TABLES.items():
            for index in toml.get(*path) or ():
                if not (url := index.get("url")):
                    continue
                self._indexes[index.get("name", "")] = url
                explicit = index.get("explicit") or index.get("priority") == "explicit"
                # An explicit PyTorch index matters only for the packages that refer to it.
                if not (explicit and is_frameworks_index(url)):
                    self._findings.add_index(
                        toml.location(*path, value=url), url, first=not explicit and comes_first(index)
                    )
                for name in index.get("include_packages", ()):  # PDM's way to tie a package to an index
                    self._findings.pin_to_index(
                        Dependency(toml.location(*path, value=name), canonicalize_name(name)), url
                    )
        for key in ("index-url", "extra-index-url"):
            for url in _as_list(toml.get(*_UV, key)):
                self._findings.add_index(toml.location(*_UV, key, value=url), url, first=True)
        for url in _as_list(toml.get(*_UV, "find-links")):
            add_links(self._findings, toml.location(*_UV, "find-links", value=url), url)

    def _read_list(self, *path: str, constraint: bool = False) -> None:
        project_name = canonicalize_name(self._toml.get("project", "name") or "-")
        sources = {canonicalize_name(name): value for name, value in (self._toml.get(*_UV, "sources") or {}).items()}
        for text in _as_list(self._toml.get(*path)):
            if isinstance(text, dict):
                self._choose(text["include-group"])
                continue
            parsed = self._findings.empty_copy()
            template = Dependency(self._toml.location(*path, value=text), "", constraint=constraint)
            add_requirement(parsed, template, text.strip().removeprefix("-e "))
            self._findings.paths += parsed.paths
            self._findings.left_out += parsed.left_out
            self._findings.changed += parsed.changed
            for entry in parsed.entries:
                if entry.name == project_name:
                    self._choose(*entry.extras)
                else:
                    self._add_from_sources(entry, _as_list(sources.get(canonicalize_name(entry.name))))

    def _add_from_sources(self, entry: Dependency, sources: list[dict[str, Any]]) -> None:
        """Add a requirement, using the git URL, path or index that `[tool.uv.sources]` gives for it."""
        sources = [
            source for source in sources if (source.get("extra") or source.get("group")) in (None, *self._chosen)
        ]
        if all("index" in source for source in sources):
            # Each index supplies a different build of the same requirement, for the systems that its marker names.
            self._findings.add(entry)
        for source in sources:
            index = self._indexes.get(source.get("index", ""), "")
            if "index" not in source or is_frameworks_index(index):
                template = replace(entry, versions="", url=None, quiet="index" in source)
                add_table(
                    self._findings,
                    template,
                    name=entry.name,
                    table={"extras": entry.extras, **source},
                    indexes=self._indexes,
                )
            elif index:
                self._findings.pin_to_index(with_marker(entry, source.get("marker")), index)
            elif source["index"].lower() != "pypi":
                raise BadInput.at(
                    entry.location,
                    f"the file has no index named {source['index']!r}. Define it under [[tool.uv.index]].",
                )

    def _choose(self, *names: str) -> None:
        self._chosen += [name for name in map(canonicalize_name, names) if name not in self._chosen]

    def _read_files(self, *path: str) -> None:
        for name in _as_list(self._toml.get(*path, "file")):
            location = self._toml.location(*path, value=name)
            RequirementsReader(self._findings).line(Path(location.file), location.line or 1, f"-r {name}")

    def _read_poetry(self, *path: str, optional: list[str] | None = None) -> None:
        """Read the required packages in a Poetry table, or else the optional packages that `optional` names."""
        for name, value in (self._toml.get(*path) or {}).items():
            for written in _as_list(value):
                table = written if isinstance(written, dict) else {"version": written}
                wanted = not table.get("optional") if optional is None else canonicalize_name(name) in optional
                if wanted:
                    template = Dependency(self._toml.location(*path, name, text=shown(name, table)), "")
                    add_table(self._findings, template, name=name, table=table, indexes=self._indexes)

    def _read_poetry_extra(self, *path: str) -> None:
        self._read_poetry(*_POETRY, "dependencies", optional=[*map(canonicalize_name, self._toml.get(*path))])


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _for_device(names: list[str], named: tuple[str, ...], device: DeviceGroup) -> list[str]:
    """Select the extra for the device, unless the user named one: `cpu`, the requested CUDA, or the newest CUDA."""
    gpus = [name for name in names if re.fullmatch(r"gpu|cuda|(cu|cuda)-?\d[\d-]*", name)]
    if set(named) & {"cpu", *gpus}:
        return []
    if device.cpu or not gpus:
        return ["cpu"] if "cpu" in names else []
    asked = (device.cuda or "").replace(".", "")
    digits = {name: re.sub(r"\D", "", name) for name in gpus}
    return [max(gpus, key=lambda name: (digits[name].startswith(asked), digits[name]))]
