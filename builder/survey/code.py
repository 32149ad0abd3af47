"""A repository's code as a whole: which files its job runs, and what they need from outside."""

import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from builder.place import Place
from builder.survey.source import Import, Need, Source, scan
from builder.survey.tables import tables
from builder.survey.tree import Tree


class Outside(NamedTuple):
    """An import of what is neither the repository's nor Python's."""

    module: str
    names: tuple[str, ...]
    place: Place
    need: Need
    is_essential: bool
    """Whether the repository's package, or a script that its README runs, cannot start without it."""
    is_main: bool
    """Whether its file is one of those, a script at the top, or imported by one of them."""
    is_aside: bool

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


class Code:
    def __init__(self, tree: Tree, run_by_readme: Iterable[str], well_known: Iterable[str]) -> None:
        """`run_by_readme` are scripts and modules as its commands name them. `well_known` are modules."""
        self._tree, self._well_known = tree, {module.partition(".")[0] for module in well_known}
        self.sources = {path: scan(path, tables().watched) for path in tree.sources}
        self._by_parts = {tree.parts(path): path for path in tree.sources}
        self._folders = {parts[:depth] for parts in self._by_parts for depth in range(1, len(parts))}
        self._own_names = {part.removesuffix(".py") for parts in self._by_parts for part in parts} | tree.extensions

        entries = [*filter(None, map(self._script, run_by_readme)), *self._packages()]
        at_top = [path for parts, path in self._by_parts.items() if len(parts) == 1 and not tree.is_aside(path)]
        at_top = [path for path in at_top if path.suffix == ".py"] or at_top
        self.essential = self._reached(entries, ("always",))
        self.main = self._reached([*entries, *at_top], ("always",)) or {*self._not_aside()}
        self.main = self.main or {path for path in self.sources if path.name != "setup.py"}
        self.core = self.main | {*self._not_aside()}

    @cached_property
    def outside(self) -> list[Outside]:
        """The most needed first."""
        found = [
            Outside(
                one.module,
                one.names,
                Place(path.as_posix(), one.line),
                one.need,
                is_essential=one.need == "always" and path in self.essential,
                is_main=path in self.main,
                is_aside=path not in self.core,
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

    def needed_by(self, scripts: Iterable[str]) -> set[Path]:
        """Return the files without which these cannot start. They are scripts and modules, as a command names them."""
        return self._reached(filter(None, map(self._script, scripts)), ("always",))

    def uses(self, paths: Iterable[Path]) -> Iterator[tuple[str, Place]]:
        for path in sorted(paths):
            for name, line in self.sources[path].uses.items():
                yield name, Place(path.as_posix(), line, name)

    def _not_aside(self) -> Iterator[Path]:
        return (path for path in self.sources if not self._tree.is_aside(path))

    def _packages(self) -> list[Path]:
        """Return the `__init__.py` of each package at the top or under src/."""
        inits = (parts for parts in self._by_parts if parts[-1] == "__init__.py")
        paths = (self._by_parts[parts] for parts in inits if len(parts) == 2 or (len(parts) == 3 and parts[0] == "src"))
        return [path for path in paths if not self._tree.is_aside(path)]

    def _script(self, written: str) -> Path | None:
        """Find what a command runs. The command may follow a `cd`."""
        if not written.endswith(".py"):
            modules = (self._module(base, [*written.split("."), "__main__"]) for base in ((), ("src",)))
            return next((files[-1] for files in modules if files), None)
        tail = tuple(part for part in written.split("/") if part not in ("", ".", ".."))
        matching = [path for parts, path in self._by_parts.items() if parts[-len(tail) :] == tail]
        found = self._by_parts.get(tail) or (matching[0] if len(matching) == 1 else None)
        return found if found and found.name != "setup.py" else None

    def _reached(self, starts: Iterable[Path], needs: tuple[Need, ...]) -> set[Path]:
        reached, waiting = set(), list(starts)
        while waiting:
            if (path := waiting.pop()) not in reached:
                reached.add(path)
                wanted = (one for one in self.sources[path].imports if one.need in needs)
                waiting += [file for one in wanted for file in self._files_of(path, one) or ()]
        return reached

    def _is_outside(self, path: Path, one: Import) -> bool:
        top = one.module.partition(".")[0]
        if not top or top in sys.stdlib_module_names or top in tables().not_packages:
            return False
        if self._files_of(path, one) is not None:
            return False
        return top in self._well_known or top not in self._own_names  # scripts add folders to sys.path

    def _files_of(self, path: Path, one: Import) -> list[Path] | None:
        """Return the repository's files that an import runs, or None if it is not of the repository."""
        folder = self._tree.parts(path)[:-1]
        dots = len(one.module) - len(one.module.lstrip("."))
        names = [*filter(None, one.module.split(".")), *one.names]
        if dots:
            return self._module(folder[: max(0, len(folder) - dots + 1)], names) or []
        bases = [folder[:depth] for depth in range(len(folder), -1, -1)] + [("src",)]
        if names[0] in self._well_known:
            # Beside a package's own `datasets.py`, `import datasets` is still the one from PyPI.
            bases = [base for base in bases if not base or (*base, "__init__.py") not in self._by_parts]
        for base in bases:
            files = self._module(base, names)
            is_namespace = (*base, names[0]) in self._folders and names[0] not in self._well_known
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


def python_2_files(code: Code) -> list[Source]:
    return [source for path, source in code.sources.items() if source.python_2_line and path in code.core]
