"""Analysis of a repository's code: which files get run, and which external modules those files import."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from envbuild.detection.entry_points import EntryPoint, Parts
from envbuild.detection.file_scan import ImportStatement, ImportTiming, ScannedFile, scan, scan_text
from envbuild.detection.tables import tables
from envbuild.detection.tree import SourceTree
from envbuild.model.location import Location


class ExternalImport(NamedTuple):
    """An import of a module that is in neither the repository nor the standard library."""

    module: str
    names: tuple[str, ...]
    location: Location
    timing: ImportTiming
    is_essential: bool
    """Whether the repository's package, or a script that the README runs, cannot start without this import."""
    is_main: bool
    """Whether the importing file is one of the project's main files (see `Code.main`)."""
    is_auxiliary: bool
    """Whether the importing file is a test, an example or vendored code that no main file imports."""
    starts_command: bool
    """Whether the user's command cannot start without this import."""
    is_only_for_command: bool
    """Whether the importing file counts only because the user's command runs it."""

    @property
    def top_level(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_needed(self) -> bool:
        """Whether the import is neither optional nor in a test, an example or vendored code."""
        return not self.is_auxiliary and self.timing != "optional"


class _Importance(NamedTuple):
    """The signs that an import matters, the strongest first."""

    is_essential: bool
    is_main: bool
    is_core: bool
    is_unconditional: bool


def _importance(found: ExternalImport) -> _Importance:
    return _Importance(found.is_essential, found.is_main, not found.is_auxiliary, found.timing == "always")


class ProjectCode:
    """The import graph of a repository. Each file is scanned when it is first needed.

    `well_known` holds the names of modules that come from PyPI. `command` holds the entry points of the user's command.
    """

    def __init__(
        self,
        tree: SourceTree,
        run_by_readme: Iterable[EntryPoint],
        well_known: Iterable[str],
        command: Sequence[EntryPoint] = (),
        scanned: Mapping[Path, ScannedFile] | None = None,
    ) -> None:
        self._tree, self._well_known = tree, {module.partition(".")[0] for module in well_known}
        self._run_by_readme, self._scanned = list(run_by_readme), dict(scanned or {})
        self._by_parts = {tree.parts(path): path for path in tree.sources}
        self._directories = {parts[:depth] for parts in self._by_parts for depth in range(1, len(parts))}
        self._own_names = {part.removesuffix(".py") for parts in self._by_parts for part in parts} | tree.extensions
        self._unlisted: set[Path] = set()
        """The files that the command runs but that are not in the tree, for example because git ignores them."""
        self.consulted: set[Path] = set()
        """The paths outside the tree that the analysis checked for, whether or not they exist."""
        self.console_scripts = [entry.target for entry in command if entry.kind == "console-script"]
        """The console scripts of the repository's own package that the command runs."""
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
        """The files that are loaded by importing the repository's package or by running the README's commands."""
        run = (path for entry in self._run_by_readme if entry.is_required for path in self._in_readme(entry))
        return self._reached([*run, *self._packages()])

    @cached_property
    def main(self) -> set[Path]:
        """The essential files, the top-level scripts, the files that the command runs, and all that those import."""
        return self._main_of_project | self._run_by_command

    @cached_property
    def core(self) -> set[Path]:
        """The main files, and every other file that is not a test, an example or vendored code."""
        return self._core_of_project | self._run_by_command

    @cached_property
    def _main_of_project(self) -> set[Path]:
        tree = self._tree
        at_top = [path for path in tree.sources if len(tree.parts(path)) == 1 and not tree.is_auxiliary(path)]
        at_top = [path for path in at_top if path.suffix == ".py"] or at_top
        run = [path for entry in self._run_by_readme for path in self._in_readme(entry)]
        main = self._reached([*run, *self._packages(), *at_top]) or {*self._not_auxiliary()}
        return main or {path for path in tree.sources if path.name != "setup.py"}

    @cached_property
    def _core_of_project(self) -> set[Path]:
        return self._main_of_project | {*self._not_auxiliary()}

    @cached_property
    def external_imports(self) -> list[ExternalImport]:
        """The imports of modules from outside the repository, the most important first."""
        found = [
            ExternalImport(
                statement.module,
                statement.names,
                Location(path.as_posix(), statement.line),
                statement.timing,
                is_essential=statement.timing == "always" and path in self.essential,
                is_main=path in self.main,
                is_auxiliary=path not in self.core,
                starts_command=statement.timing == "always" and path in self.required_by_command,
                is_only_for_command=path in self._run_by_command and path not in self._core_of_project,
            )
            for path, source in self.sources.items()
            for statement in source.imports
            if self._is_external(path, statement)
        ]
        return sorted(found, key=_importance, reverse=True)

    @property
    def package_names(self) -> set[str]:
        """The names of the repository's top-level packages, which may also be its names on a package index."""
        return {path.parent.name for path in self._packages()}

    def uses(self, paths: Iterable[Path]) -> Iterator[tuple[str, Location]]:
        for path in sorted(paths):
            for name, line in self.sources[path].uses.items():
                yield name, Location(path.as_posix(), line, name)

    def _not_auxiliary(self) -> Iterator[Path]:
        return (path for path in self._tree.sources if not self._tree.is_auxiliary(path))

    def _packages(self) -> list[Path]:
        """Return the `__init__.py` of each package that is in the root directory or directly under src/."""
        inits = (parts for parts in self._by_parts if parts[-1] == "__init__.py")
        paths = (self._by_parts[parts] for parts in inits if len(parts) == 2 or (len(parts) == 3 and parts[0] == "src"))
        return [path for path in paths if not self._tree.is_auxiliary(path) and path not in self._unlisted]

    def _start(self, entry: EntryPoint, number: int) -> list[Path]:
        """Return the files that an entry point of the command runs first."""
        if entry.kind == "console-script":
            return []
        if entry.kind == "script":
            found = (self._add_file(parts) for parts in (entry.path, (*entry.path, "__main__.py")))
            return [*filter(None, found)]
        text = entry.target
        if entry.kind == "module":
            names = [*entry.target.split("."), "__main__"]
            for base in (*entry.search, ("src",)):
                self._add_module(base, names)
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

    def _add_file(self, parts: Parts) -> Path | None:
        """Return the path of a file that the command runs, adding it to the known files if it is in the repository."""
        if parts not in self._by_parts:
            self.consulted.add(path := self._tree.root.joinpath(*parts))
            if not (os.path.isfile(path) and path.resolve().is_relative_to(self._tree.root.resolve())):  # noqa: PTH113
                return None
            self._by_parts[parts] = path
            self._unlisted.add(path)
        return self._by_parts[parts]

    def _add_module(self, base: Parts, names: list[str]) -> None:
        for depth, name in enumerate(names):
            self._add_file((*base, *names[:depth], name, "__init__.py"))
            self._add_file((*base, *names[:depth], f"{name}.py"))

    def _in_readme(self, entry: EntryPoint) -> list[Path]:
        """Return the file that a README's command runs. Its directory is guessed, since `cd` may be on another line."""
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
        """Return these files and all of the repository's files that they import unconditionally, directly or not."""
        reached, waiting = set(), list(starts)
        while waiting:
            if (path := waiting.pop()) not in reached:
                reached.add(path)
                for statement in self.source(path).imports:
                    if path in self._unlisted:
                        self._add_module(
                            self._tree.parts(path)[:-1], [*filter(None, statement.module.split(".")), *statement.names]
                        )
                    waiting += (statement.timing == "always" and self._files_of(path, statement)) or ()
        return reached

    def _is_external(self, path: Path, statement: ImportStatement) -> bool:
        top_level = statement.module.partition(".")[0]
        if not top_level or top_level in sys.stdlib_module_names or top_level in tables().not_packages:
            return False
        if self._files_of(path, statement) is not None:
            return False
        return top_level in self._well_known or top_level not in self._own_names  # scripts may extend sys.path

    def _files_of(self, path: Path, statement: ImportStatement) -> list[Path] | None:
        """Return the repository's files that an import loads, or None if the module is not in the repository."""
        directory = self._tree.parts(path)[:-1]
        dots = len(statement.module) - len(statement.module.lstrip("."))
        names = [*filter(None, statement.module.split(".")), *statement.names]
        if dots:
            return self._module(directory[: max(0, len(directory) - dots + 1)], names) or []
        bases = [directory[:depth] for depth in range(len(directory), -1, -1)] + [*self._search, ("src",)]
        if names[0] in self._well_known:
            # Inside a package that has its own `datasets.py`, `import datasets` still means the one from PyPI.
            bases = [base for base in bases if not base or (*base, "__init__.py") not in self._by_parts]
        for base in bases:
            files = self._module(base, names)
            is_namespace = (*base, names[0]) in self._directories and names[0] not in self._well_known
            if (files and files != [path]) or is_namespace:
                return files
        return None

    def _module(self, base: tuple[str, ...], names: list[str]) -> list[Path]:
        """Return the files that importing a dotted name loads, starting with the outermost package."""
        files = []
        for depth in range(1, len(names) + 1):
            *above, last = names[:depth]
            file = self._by_parts.get((*base, *above, last, "__init__.py"))
            if file := file or self._by_parts.get((*base, *above, f"{last}.py")):
                files.append(file)
        return files


def python_2_files(code: ProjectCode) -> list[Location]:
    """Return the first line with Python 2 syntax in each core file that has one."""
    lines = ((path, source.python_2_line) for path, source in code.sources.items() if path in code.core)
    return [Location(path.as_posix(), line) for path, line in lines if line]
