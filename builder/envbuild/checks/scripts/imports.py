"""Imports each package in a separate process.

If fifty packages each imported the same framework afresh, the check would take fifty times as long as that import. So
an attempt that reaches a slow module is cancelled, and then repeated in a fork of a process that has imported only that
module. A package never finds a module loaded that it would not import itself, and a failure is reported only if it also
happens in a fresh process.
"""

import importlib
import os
import re
import sys
import tempfile
import time
from functools import partial
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

from .attempt import attempt
from .distributions import installed, owner_of_file, owner_of_module
from .forks import Fork, Result, as_completed
from .modules import top_level_modules
from .stub import load_stub

_SLOW = 0.3  # measured in CPU seconds, which other load on the machine does not inflate
_MAX_THREADS = 2  # more threads indicate a thread pool, which would hang after a fork
_NAMED_MODULE = re.compile(r"\b(?:module named|module|from) '?([\w.]+)")


class _Importer:
    """Imports packages, and keeps track of which modules are slow enough to import once and share between processes."""

    def __init__(self, modules: Dict[str, List[str]], frameworks: List[str], deadline: float, budget: float) -> None:
        self._modules = modules
        self._frameworks = set(frameworks)
        self._slow = {*frameworks, "numpy"}
        self._deadline = deadline
        self._end = time.monotonic() + budget

    def run(self) -> Dict[str, Result]:
        results = self._import_all(list(self._modules), is_first=True)
        results = {name: facts for name, facts in results.items() if "wants" not in facts and "unreached" not in facts}
        by_message: Dict[str, List[str]] = {}
        for name, facts in results.items():
            if facts.get("shared") and not _succeeded(facts):
                by_message.setdefault(str(facts["errors"][0]["message"]) if "errors" in facts else name, []).append(
                    name
                )
        # Of the packages that failed with the same message, retry one in a fresh process. If it behaves differently,
        # retry them all.
        fresh = dict(as_completed(self._start([names[0] for names in by_message.values()], set())))
        for message, (first, *others) in by_message.items():
            errors = fresh.get(first, {}).get("errors")
            if not errors or errors[0]["message"] != message:
                for name in (first, *others):
                    del results[name]
                fresh.update(as_completed(self._start(others, set())))
        return dict(results, **fresh)

    def _import_all(self, names: List[str], is_first: bool = False) -> Dict[str, Result]:
        results = {}
        for name, facts in as_completed(self._start(names, self._slow)):
            results[name] = dict(facts, shared=not is_first)
            if _succeeded(facts) and facts["seconds"] > _SLOW and facts["threads"] <= _MAX_THREADS:
                self._slow.add(self._modules[name][0])
        # A framework is imported only once, in a fork of the first process, however each package came to need it.
        may_import_framework = is_first or bool(self._frameworks & set(sys.modules))
        while self._time_left() > 0:
            wanted = {str(facts["wants"]) for facts in results.values() if "wants" in facts}
            choices = sorted(wanted - self._frameworks)
            if may_import_framework:
                choices += sorted(wanted & self._frameworks)
            if not choices:
                break
            group = [name for name in names if results.get(name, {}).get("wants") == choices[0]]
            results.update(self._import_after(choices[0], group))
        return results

    def _import_after(self, module: str, names: List[str]) -> Dict[str, Result]:
        def share() -> Result:
            importlib.import_module(module)
            return {"results": self._import_all(names)}

        _, facts = next(as_completed([(module, Fork(share, self._time_left() + 1))]))
        results: Dict[str, Result] = facts.get("results") or dict(as_completed(self._start(names, set())))
        return {name: results.get(name, {"unreached": True}) for name in names}

    def _start(self, names: List[str], stop_at: Set[str]) -> Iterator[Tuple[str, Fork]]:
        for name in names:
            if self._time_left() > 0:
                deadline = min(self._deadline, self._time_left())
                yield name, Fork(partial(attempt, self._modules[name], stop_at), deadline)

    def _time_left(self) -> float:
        return self._end - time.monotonic()


def main(
    packages: List[str], frameworks: List[str], deadline: float, budget: float, stub: Optional[List[str]]
) -> Dict[str, Any]:
    """Import `packages`, which lists dependencies first. Packages not tried within `budget` seconds are left out."""
    if stub is not None:
        load_stub(stub)
    modules = {name: top_level_modules(name, installed()[name].files()) for name in packages}
    importable = {name: found for name, found in modules.items() if found}
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)  # some packages write files when they are imported
        results = _Importer(importable, frameworks, deadline, budget).run()
    loaded: Set[str] = set()
    for name, facts in results.items():
        facts["modules"] = modules[name]
        loaded.update(facts.pop("loaded", []))
        for error in facts.get("errors", []):
            add_packages_involved(error)
    results.update({name: {"modules": []} for name in modules if name not in importable})
    return {"imports": results, "loaded": sorted(loaded)}


def _succeeded(facts: Result) -> bool:
    return "loaded" in facts and "failed" not in facts


def add_packages_involved(error: Result) -> None:
    """Add two keys to an error: `raised_in`, the package that raised it, and `about`, the package that it mentions."""
    named_file = re.match(r"(/\S+): (undefined symbol|version)", error["message"])
    paths = [named_file.group(1) if named_file else "", error["binary"] or "", *reversed(error["files"])]
    owners = list(dict.fromkeys(filter(None, map(owner_of_file, paths))))
    named = _NAMED_MODULE.findall(error["message"]) or _NAMED_MODULE.findall(error["line"])
    error["about"] = next(filter(None, map(owner_of_module, named)), None)
    # A module's __getattr__ raises for a name that was removed. The package to blame is the one that used the name.
    if error["from_getattr"] and len(owners) > 1:
        error["about"] = owners.pop(0)
    error["raised_in"] = owners[0] if owners else None
