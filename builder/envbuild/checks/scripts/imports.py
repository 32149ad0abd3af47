"""Imports each distribution in a process of its own.

Fifty packages that each import one framework would take fifty times as long as the framework. So an attempt that
reaches a slow module is given up, and made again in a fork of a process that has imported just that module. No
package ever finds anything loaded that it did not ask for, and a failure counts only once a fresh process repeats it.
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
from .forks import Facts, Fork, as_they_end
from .modules import top_level_modules
from .stub import load_stub

_SLOW = 0.3  # CPU seconds, which other work on the machine does not lengthen
_MOST_THREADS = 2  # more mean a thread pool, which would hang in a fork
_NAMED_MODULE = re.compile(r"\b(?:module named|module|from) '?([\w.]+)")


class _Importer:
    """Imports distributions, and learns on the way which modules are worth sharing."""

    def __init__(self, modules: Dict[str, List[str]], frameworks: List[str], deadline: float, budget: float) -> None:
        self._modules = modules
        self._frameworks = set(frameworks)
        self._slow = {*frameworks, "numpy"}
        self._deadline = deadline
        self._end = time.monotonic() + budget

    def run(self) -> Dict[str, Facts]:
        results = self._import_all(list(self._modules), is_first=True)
        results = {name: facts for name, facts in results.items() if "wants" not in facts and "unreached" not in facts}
        doubtful: Dict[str, List[str]] = {}
        for name, facts in results.items():
            if facts.get("shared") and not _succeeded(facts):
                doubtful.setdefault(str(facts["errors"][0]["message"]) if "errors" in facts else name, []).append(name)
        # One fresh process answers for all that failed alike, unless it goes otherwise.
        fresh = dict(as_they_end(self._start([names[0] for names in doubtful.values()], set())))
        for message, (first, *others) in doubtful.items():
            errors = fresh.get(first, {}).get("errors")
            if not errors or errors[0]["message"] != message:
                for name in (first, *others):
                    del results[name]
                fresh.update(as_they_end(self._start(others, set())))
        return dict(results, **fresh)

    def _import_all(self, names: List[str], is_first: bool = False) -> Dict[str, Facts]:
        results = {}
        for name, facts in as_they_end(self._start(names, self._slow)):
            results[name] = dict(facts, shared=not is_first)
            if _succeeded(facts) and facts["seconds"] > _SLOW and facts["threads"] <= _MOST_THREADS:
                self._slow.add(self._modules[name][0])
        # A framework is imported once, by a fork of the first process, whatever led each package to it.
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

    def _import_after(self, module: str, names: List[str]) -> Dict[str, Facts]:
        def share() -> Facts:
            importlib.import_module(module)
            return {"results": self._import_all(names)}

        _, facts = next(as_they_end([(module, Fork(share, self._time_left() + 1))]))
        results: Dict[str, Facts] = facts.get("results") or dict(as_they_end(self._start(names, set())))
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
    """`packages` puts dependencies first. One that is not reached within `budget` seconds is left out of the answer."""
    if stub is not None:
        load_stub(stub)
    modules = {name: top_level_modules(name, installed()[name].files()) for name in packages}
    importable = {name: found for name, found in modules.items() if found}
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)  # some write files as they are imported
        results = _Importer(importable, frameworks, deadline, budget).run()
    loaded: Set[str] = set()
    for name, facts in results.items():
        facts["modules"] = modules[name]
        loaded.update(facts.pop("loaded", []))
        for error in facts.get("errors", []):
            name_distributions(error)
    results.update({name: {"modules": []} for name in modules if name not in importable})
    return {"imports": results, "loaded": sorted(loaded)}


def _succeeded(facts: Facts) -> bool:
    return "loaded" in facts and "failed" not in facts


def name_distributions(error: Facts) -> None:
    """Add who owns the code that raised an error, and the module that its message or its line names."""
    named_file = re.match(r"(/\S+): (undefined symbol|version)", error["message"])
    paths = [named_file.group(1) if named_file else "", error["binary"] or "", *reversed(error["files"])]
    owners = list(dict.fromkeys(filter(None, map(owner_of_file, paths))))
    named = _NAMED_MODULE.findall(error["message"]) or _NAMED_MODULE.findall(error["line"])
    error["about"] = next(filter(None, map(owner_of_module, named)), None)
    # A module's own __getattr__ raises for a name that it has dropped. The fault is with the code that asked for it.
    if error["from_getattr"] and len(owners) > 1:
        error["about"] = owners.pop(0)
    error["raised_in"] = owners[0] if owners else None
