"""One attempt to import a distribution's modules, made in a fork that ends with it."""

import ctypes.util
import importlib
import os
import re
import sys
import traceback
from typing import AbstractSet, Any, Dict, List, Optional

from .forks import Facts, answer

_LONGEST_MESSAGE = 4000
_LONGEST_CHAIN = 6


class _Watcher:
    """Ends the attempt as soon as it imports one of some modules, and says which."""

    def __init__(self, modules: AbstractSet[str]) -> None:
        self._modules = modules
        self._pid = os.getpid()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name not in self._modules or os.getpid() != self._pid:
            return
        # Many packages only ask whether a framework is there.
        callers = [frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe(1))]
        if callers[1:2] == ["_find_and_load_unlocked"]:
            answer({"wants": name})


def attempt(modules: List[str], stop_at: AbstractSet[str]) -> Facts:
    """Import `modules` up to the first that fails. On reaching one of `stop_at`, give up with `wants`."""
    sys.meta_path.insert(0, _Watcher(stop_at - set(modules)))
    not_found = _note_libraries_not_found()
    facts: Facts = {}
    for module in modules:
        try:
            _import(module)
        except BaseException as error:  # some call sys.exit
            # Unlike `traceback`, this cannot raise. Python 3.15 imports again in search of a hint, which fails alike.
            sys.__excepthook__(type(error), error, error.__traceback__)
            facts = {"failed": module, "errors": chain(error), "libraries_not_found": not_found}
            break
    with open("/proc/self/maps", errors="replace") as maps:
        loaded = sorted(set(re.findall(r" (/.*\.so[.\d]*)\n", maps.read())))
    return dict(facts, loaded=loaded, threads=len(os.listdir("/proc/self/task")))


def _import(module: str) -> None:
    """Import a module. Where that loads nothing, people use the submodule of the same name, as in pyzbar.pyzbar."""
    imported = importlib.import_module(module)
    is_empty = not any(name.startswith(module + ".") for name in list(sys.modules))
    if is_empty and any(os.path.isfile(f"{directory}/{module}.py") for directory in getattr(imported, "__path__", ())):
        importlib.import_module(f"{module}.{module}")


def _note_libraries_not_found() -> List[str]:
    """A list that gains each name for which `find_library` finds nothing. Packages word that failure as they like."""
    names = []
    find_library = ctypes.util.find_library

    def noting(name: str) -> Optional[str]:
        found = find_library(name)
        if not found:
            names.append(name)
        return found

    ctypes.util.find_library = noting
    return names


def chain(error: Optional[BaseException]) -> List[Dict[str, Any]]:
    """An exception and those that led to it, the last raised first."""
    raised: List[Dict[str, Any]] = []
    while error and len(raised) < _LONGEST_CHAIN:
        frames = traceback.extract_tb(error.__traceback__)
        raised.append(
            {
                "types": [kind.__name__ for kind in type(error).__mro__],
                "message": str(error)[:_LONGEST_MESSAGE],
                "files": [frame.filename for frame in frames if not frame.filename.startswith("<")],
                "line": (frames[-1].line or "") if frames else "",
                "from_getattr": bool(frames) and frames[-1].name == "__getattr__",
                "binary": error.path if isinstance(error, ImportError) and ".so" in (error.path or "") else None,
            }
        )
        error = error.__cause__ or error.__context__
    return raised
