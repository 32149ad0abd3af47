"""Imports the modules of one package and describes any error. Each attempt runs in its own forked process."""

import ctypes.util
import importlib
import os
import re
import sys
import traceback
from typing import AbstractSet, Any, Dict, List, Optional

from .forks import Result, exit_with

_MAX_MESSAGE_LENGTH = 4000
_MAX_CHAIN_LENGTH = 6


class _ImportWatcher:
    """An import hook that ends the process as soon as one of the given modules is imported, and reports that module."""

    def __init__(self, modules: AbstractSet[str]) -> None:
        self._modules = modules
        self._pid = os.getpid()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name not in self._modules or os.getpid() != self._pid:
            return
        # Ignore calls of importlib.util.find_spec: many packages only check whether a framework is installed.
        callers = [frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe(1))]
        if callers[1:2] == ["_find_and_load_unlocked"]:
            exit_with({"wants": name})


def attempt(modules: List[str], stop_at: AbstractSet[str]) -> Result:
    """Import `modules` in order until one fails, and return the outcome.

    If an import reaches a module in `stop_at`, the process ends early with the result `{"wants": MODULE}`.
    """
    sys.meta_path.insert(0, _ImportWatcher(stop_at - set(modules)))
    not_found = _record_missing_libraries()
    facts: Result = {}
    for module in modules:
        try:
            _import(module)
        except BaseException as error:  # some packages call sys.exit
            # `traceback` could raise here: Python 3.15 repeats the import to find a hint, and fails in the same way.
            sys.__excepthook__(type(error), error, error.__traceback__)
            facts = {"failed": module, "errors": describe_errors(error), "libraries_not_found": not_found}
            break
    with open("/proc/self/maps", errors="replace") as maps:
        loaded = sorted(set(re.findall(r" (/.*\.so[.\d]*)\n", maps.read())))
    return dict(facts, loaded=loaded, threads=len(os.listdir("/proc/self/task")))


def _import(module: str) -> None:
    """Import a module.

    If that loads no submodules, also import the submodule of the same name, such as pyzbar.pyzbar.
    """
    imported = importlib.import_module(module)
    is_empty = not any(name.startswith(module + ".") for name in list(sys.modules))
    if is_empty and any(os.path.isfile(f"{directory}/{module}.py") for directory in getattr(imported, "__path__", ())):
        importlib.import_module(f"{module}.{module}")


def _record_missing_libraries() -> List[str]:
    """Patch `ctypes.util.find_library`, and return a list that collects the names of the libraries that it cannot find.

    The names cannot be parsed from error messages, because each package words this failure differently.
    """
    names = []
    find_library = ctypes.util.find_library

    def find_and_record(name: str) -> Optional[str]:
        found = find_library(name)
        if not found:
            names.append(name)
        return found

    ctypes.util.find_library = find_and_record
    return names


def describe_errors(error: Optional[BaseException]) -> List[Dict[str, Any]]:
    """Describe an exception and the exceptions that caused it, as JSON data, with the most recent first."""
    raised: List[Dict[str, Any]] = []
    while error and len(raised) < _MAX_CHAIN_LENGTH:
        frames = traceback.extract_tb(error.__traceback__)
        raised.append(
            {
                "types": [kind.__name__ for kind in type(error).__mro__],
                "message": str(error)[:_MAX_MESSAGE_LENGTH],
                "files": [frame.filename for frame in frames if not frame.filename.startswith("<")],
                "line": (frames[-1].line or "") if frames else "",
                "from_getattr": bool(frames) and frames[-1].name == "__getattr__",
                "binary": error.path if isinstance(error, ImportError) and ".so" in (error.path or "") else None,
            }
        )
        error = error.__cause__ or error.__context__
    return raised
