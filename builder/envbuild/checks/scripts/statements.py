"""Runs the import statements that were collected from a project's code. The code itself need not be present."""

import importlib
import os
import sys
import tempfile
from functools import partial
from typing import Any, Dict, List, Optional

from .attempt import describe_errors
from .distributions import owner_of_module
from .forks import Fork, Result, as_completed
from .imports import add_packages_involved
from .stub import load_stub


def main(statements: List[List[str]], deadline: float, stub: Optional[List[str]]) -> Dict[str, Any]:
    """Try each import, given as a module and an optional name in it. Return the errors, keyed by the import's index."""
    if stub is not None:
        load_stub(stub)
    numbers = list(range(len(statements)))
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        # Try all imports in one process, as the user's job would. If it crashes, use one process per package.
        _, facts = next(as_completed([("", Fork(partial(_try_each, statements, numbers), deadline))]))
        failed = facts["failed"] if "failed" in facts else _by_package(statements, deadline / 3)
    for number, facts in failed.items():
        module = statements[int(number)][0]
        facts["owner"] = owner_of_module(module)
        for error in facts.get("errors", []):
            add_packages_involved(error)
    return {"failed": failed}


def _by_package(statements: List[List[str]], deadline: float) -> Dict[str, Result]:
    groups: Dict[str, List[int]] = {}
    for number, (module, _) in enumerate(statements):
        groups.setdefault(module.partition(".")[0], []).append(number)
    forks = ((top, Fork(partial(_try_each, statements, numbers), deadline)) for top, numbers in groups.items())
    failed: Dict[str, Result] = {}
    for top, facts in as_completed(forks):
        failed.update(facts["failed"] if "failed" in facts else {str(groups[top][0]): facts})
    return failed


def _try_each(statements: List[List[str]], numbers: List[int]) -> Result:
    failed = {}
    broken = set()  # importing a half-initialized package again would fail with a misleading error
    for number in numbers:
        module, name = statements[number]
        top = module.partition(".")[0]
        if top in broken:
            continue
        try:
            _import(module, name)
        except BaseException as error:  # some packages call sys.exit
            failed[str(number)] = {"errors": describe_errors(error)}
            if top not in sys.modules:
                broken.add(top)
    return {"failed": failed}


def _import(module: str, name: str) -> None:
    if not name:
        importlib.import_module(module)
    elif not hasattr(__import__(module, fromlist=[name]), name):
        raise ImportError(f"cannot import name '{name}' from '{module}'")
