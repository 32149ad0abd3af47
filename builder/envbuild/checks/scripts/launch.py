"""Runs a script from sources held in memory, so that no file is written to the environment under test.

The host sends this module to Python's standard input, followed by a call of `launch`.
"""

import faulthandler
import importlib.abc
import importlib.util
import json
import os
import sys
from importlib.machinery import ModuleSpec
from itertools import chain
from typing import Any, Dict, Optional

PACKAGE = "envbuild_scripts"
MARK = "@envbuild-facts "
FINISHED = "@finished"


class _Sources(importlib.abc.MetaPathFinder, importlib.abc.InspectLoader):
    """An import hook that loads modules under PACKAGE from strings. Their parent packages are created empty."""

    def __init__(self, sources: Dict[str, str]) -> None:
        self._sources = {PACKAGE + "." + name: text for name, text in sources.items()}
        self._packages = {name.rsplit(".", up)[0] for name in self._sources for up in range(1, name.count(".") + 1)}
        self._sources.update(dict.fromkeys(self._packages, ""))

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        return importlib.util.spec_from_loader(fullname, self) if fullname in self._sources else None

    def is_package(self, fullname: str) -> bool:
        return fullname in self._packages

    def get_source(self, fullname: str) -> str:
        return self._sources[fullname]

    def get_code(self, fullname: str) -> Any:
        return compile(self._sources[fullname], fullname.replace(".", "/") + ".py", "exec")


def launch(job: Dict[str, Any]) -> None:
    """Call a script's `main`, and print each dictionary that it returns or yields as a marked line of JSON."""
    # This ends the process even if it hangs inside a driver and the host has disconnected.
    faulthandler.dump_traceback_later(job["deadline"], exit=True)
    sys.meta_path.insert(0, _Sources(job["sources"]))
    for name, value in job["env"].items():
        if name.startswith("+"):
            os.environ[name[1:]] = os.environ.get(name[1:], "") + value
        else:
            os.environ[name] = value
    out = sys.stdout
    result = importlib.import_module(PACKAGE + "." + job["script"]).main(**job["arguments"])
    results = [result] if isinstance(result, dict) else result
    for facts in chain(results, [{FINISHED: True}]):
        out.write("\n" + MARK + json.dumps(facts) + "\n")
        out.flush()
    # Frameworks take a second to unload, and some crash while they do.
    sys.stderr.flush()
    os._exit(0)
