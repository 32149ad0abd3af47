"""A repository's code as a whole: which files its job runs, and what they need from outside."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from envbuild.detection.entry_points import EntryPoint, Parts
from envbuild.detection.source import Import, Need, ScannedFile, scan, scan_text
from envbuild.detection.tables import tables
from envbuild.detection.tree import Tree
from envbuild.model.location import Location


class Outside(NamedTuple):
    """An import of what is neither the repository's nor Python's."""

    module: str
    names: tuple[str, ...]
    location: Location
    need: Need
    is_essential: bool
    """Whether the repository's package, or a script that its README runs, cannot start without it."""
    is_main: bool
    """Whether its file is one of those, a script at the top or the command's, or is imported by one of them."""
    is_aside: bool
    starts_command: bool
    """Whether the user's command cannot start without it."""
    is_only_for_command: bool
    """Whether its file would be aside if the command did not run it."""

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


class Code:
    def __init__(
        self,
        tree: Tree,
        run_by_readme: Iterable[EntryPoint],
        well_known: Iterable[str],
        command: Sequence[EntryPoint] = (),
        scanned: Mapping[Path, ScannedFile] | None = None,
    ) -> None:
        """`well_known` are modules. `command` is what the user's command starts. Files are scanned when needed."""
        self._tree, self._well_known = tree, {module.partition(".")[0] for module in well_known}
        self._run_by_readme, self._scanned = list(run_by_readme), dict(scanned or {})
        self._by_parts = {tree.parts(path): path for path in tree.sources}
        self._directories = {parts[:depth] for parts in self._by_parts for depth in range(1, len(parts))}
        self._own_names = {part.removesuffix(".py") for parts in self._by_parts for part in parts} | tree.extensions
        self._unlisted: set[Path] = set()
        """The files that the command runs and the tree lacks, for example because git ignores them."""
        self.consulted: set[Path] = set()
        """The paths outside the tree that were looked at, whether or not they exist."""
        self.console_scripts = [entry.target for entry in command if entry.kind == "console-script"]
        """The programs of the repository's own package that the command runs."""
        self._search = [directory for entry in command for directory in entry.search]

        started = [(entry, self._start(entry, number)) for number, entry in enumerate(command)]
        self.required_by_command = self._reached(
            path for entry, paths in started if entry.is_required for path in paths
        )
        self._run_by_command = self._reached(path for _, paths in started for path in paths)

    def source(self, path: Path) -> ScannedFile:
        if path not in self._scanned:
            self._scanned[path] = scan(path, tables().watched)
        return self._scanned[path]

    @cached_property
    def sources(self) -> dict[Path, ScannedFile]:
        return {path: self.source(path) for path in [*self._tree.sources, *sorted(self._run_by_command)]}

    @cached_property
    def essential(self) -> set[Path]:
        run = (path for entry in self._run_by_readme if entry.is_required for path in self._in_readme(entry))
        return self._reached([*run, *self._packages()])

    @cached_property
    def main(self) -> set[Path]:
        return self._main_of_project | self._run_by_command

    @cached_property
    def core(self) -> set[Path]:
        return self._core_of_project | self._run_by_command

    @cached_property
    def _main_of_project(self) -> set[Path]:
        tree = self._tree
        at_top = [path for path in tree.sources if len(tree.parts(path)) == 1 and not tree.is_aside(path)]
        at_top = [path for path in at_top if path.suffix == ".py"] or at_top
        run = [path for entry in self._run_by_readme for path in self._in_readme(entry)]
        main = self._reached([*run, *self._packages(), *at_top]) or {*self._not_aside()}
        return main or {path for path in tree.sources if path.name != "setup.py"}

    @cached_property
    def _core_of_project(self) -> set[Path]:
        return self._main_of_project | {*self._not_aside()}

    @cached_property
    def outside(self) -> list[Outside]:
        """The most needed first."""
        found = [
            Outside(
                one.module,
                one.names,
                Location(path.as_posix(), one.line),
                one.need,
                is_essential=one.need == "always" and path in self.essential,
                is_main=path in self.main,
                is_aside=path not in self.core,
                starts_command=one.need == "always" and path in self.required_by_command,
                is_only_for_command=path in self._run_by_command and path not in self._core_of_project,
            )
            for path, source in self.sources.items()
            for one in source.imports
            if self._is_outside(path, one)
        ]
        return sorted(
            found, key=lambda one: (not one.is_essential, not one.is_main, one.is_aside, one.need != "always")
        )

    @property
    def package_names(self) -> set[str]:
        """The modules at the repository's top, under whose names it may be on an index."""
        return {path.parent.name for path in self._packages()}

    def uses(self, paths: Iterable[Path]) -> Iterator[tuple[str, Location]]:
        for path in sorted(paths):
            for name, line in self.sources[path].uses.items():
                yield name, Location(path.as_posix(), line, name)

    def _not_aside(self) -> Iterator[Path]:
        return (path for path in self._tree.sources if not self._tree.is_aside(path))

    def _packages(self) -> list[Path]:
        """Return the `__init__.py` of each package at the top or under src/."""
        inits = (parts for parts in self._by_parts if parts[-1] == "__init__.py")
        paths = (self._by_parts[parts] for parts in inits if len(parts) == 2 or (len(parts) == 3 and parts[0] == "src"))
        return [path for path in paths if not self._tree.is_aside(path) and path not in self._unlisted]

    def _start(self, entry: EntryPoint, number: int) -> list[Path]:
        """Return the files that an entry point of the command runs first."""
        if entry.kind == "console-script":
            return []
        if entry.kind == "script":
            found = (self._admit(parts) for parts in (entry.path, (*entry.path, "__main__.py")))
            return [*filter(None, found)]
        text = entry.target
        if entry.kind == "module":
            names = [*entry.target.split("."), "__main__"]
            for base in (*entry.search, ("src",)):
                self._admit_module(base, names)
                if files := self._module(base, names):
                    return files
            if entry.target == "pip":  # every image has it
                return []
            text = f"import {entry.target.rpartition('.')[0] or entry.target}"  # importing the module might run it
        path = self._tree.root.joinpath(
            *next(iter(entry.search), ()), "<command>" if not number else f"<command {number + 1}>"
        )
        self._scanned[path] = scan_text(text, tables().watched)
        self._unlisted.add(path)
        return [path]

    def _admit(self, parts: Parts) -> Path | None:
        """Return a file that the command runs. One that the tree does not list is added, if it is in the repository."""
        if parts not in self._by_parts:
            self.consulted.add(path := self._tree.root.joinpath(*parts))
            if not (os.path.isfile(path) and path.resolve().is_relative_to(self._tree.root.resolve())):  # noqa: PTH113
                return None
            self._by_parts[parts] = path
            self._unlisted.add(path)
        return self._by_parts[parts]

    def _admit_module(self, base: Parts, names: list[str]) -> None:
        for depth, name in enumerate(names):
            self._admit((*base, *names[:depth], name, "__init__.py"))
            self._admit((*base, *names[:depth], f"{name}.py"))

    def _in_readme(self, entry: EntryPoint) -> list[Path]:
        """Find what a README's command runs. Its directory is a guess, since a `cd` may be on another line."""
        if entry.kind == "module":
            modules = (
                self._module(base, [*entry.target.split("."), "__main__"]) for base in (*entry.search, (), ("src",))
            )
            return next((files[-1:] for files in modules if files), [])
        tail = tuple(part for part in entry.target.split("/") if part not in ("", ".", ".."))
        found = self._by_parts.get(entry.path) or self._by_parts.get(tail)
        if not found:
            matching = [path for parts, path in self._by_parts.items() if parts[-len(tail) :] == tail]
            found = matching[0] if len(matching) == 1 else None
        return [found] if found and found.name != "setup.py" and found not in self._unlisted else []

    def _reached(self, starts: Iterable[Path]) -> set[Path]:
        """Return the files without which these cannot be imported."""
        reached, waiting = set(), list(starts)
        while waiting:
            if (path := waiting.pop()) not in reached:
                reached.add(path)
                for one in self.source(path).imports:
                    if path in self._unlisted:
                        self._admit_module(
                            self._tree.parts(path)[:-1], [*filter(None, one.module.split(".")), *one.names]
                        )
                    waiting += (one.need == "always" and self._files_of(path, one)) or ()
        return reached

    def _is_outside(self, path: Path, one: Import) -> bool:
        top = one.module.partition(".")[0]
        if not top or top in sys.stdlib_module_names or top in tables().not_packages:
            return False
        if self._files_of(path, one) is not None:
            return False
        return top in self._well_known or top not in self._own_names  # scripts add directories to sys.path

    def _files_of(self, path: Path, one: Import) -> list[Path] | None:
        """Return the repository's files that an import runs, or None if it is not of the repository."""
        directory = self._tree.parts(path)[:-1]
        dots = len(one.module) - len(one.module.lstrip("."))
        names = [*filter(None, one.module.split(".")), *one.names]
        if dots:
            return self._module(directory[: max(0, len(directory) - dots + 1)], names) or []
        bases = [directory[:depth] for depth in range(len(directory), -1, -1)] + [*self._search, ("src",)]
        if names[0] in self._well_known:
            # Beside a package's own `datasets.py`, `import datasets` is still the one from PyPI.
            bases = [base for base in bases if not base or (*base, "__init__.py") not in self._by_parts]
        for base in bases:
            files = self._module(base, names)
            is_namespace = (*base, names[0]) in self._directories and names[0] not in self._well_known
            if (files and files != [path]) or is_namespace:
                return files
        return None

    def _module(self, base: tuple[str, ...], names: list[str]) -> list[Path]:
        """Return the files along a dotted name, outermost first."""
        files = []
        for depth in range(1, len(names) + 1):
            *above, last = names[:depth]
            file = self._by_parts.get((*base, *above, last, "__init__.py"))
            if file := file or self._by_parts.get((*base, *above, f"{last}.py")):
                files.append(file)
        return files


def python_2_files(code: Code) -> list[Location]:
    lines = ((path, source.python_2_line) for path, source in code.sources.items() if path in code.core)
    return [Location(path.as_posix(), line) for path, line in lines if line]
