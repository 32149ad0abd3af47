"""Imports envbuild's own package under a private name.

The package is called `builder`, and so is a module of many a project. That name belongs to the project under test:
here it is neither looked up on sys.path nor entered in sys.modules.
"""

import builtins
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

_PUBLIC = "builder"
_PRIVATE = "_envbuild"
_FOLDER = Path(__file__).parents[1] / _PUBLIC


def envbuild_module(name: str) -> ModuleType:
    """What `builder.NAME` is in envbuild."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    return import_module(f"{_PRIVATE}.{name}")


class _Finder(MetaPathFinder):
    """Finds the modules below the private name in envbuild's folder."""

    def find_spec(self, fullname: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if fullname.partition(".")[0] != _PRIVATE:
            return None
        if fullname == _PRIVATE:
            spec = spec_from_file_location(fullname, _FOLDER / "__init__.py")
        else:
            spec = PathFinder.find_spec(fullname, path)
        if spec and spec.origin:
            spec.loader = _Loader(fullname, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    """Runs a module so that its own import statements, then and later, take the private name too."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
        super().exec_module(module)


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> ModuleType:
    if level == 0 and name.partition(".")[0] == _PUBLIC:
        name = _PRIVATE + name.removeprefix(_PUBLIC)
    return builtins.__import__(name, globals, locals, fromlist, level)


_FINDER = _Finder()
