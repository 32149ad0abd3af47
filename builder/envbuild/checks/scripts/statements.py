"""Tries the import statements of a project's code. None of that code is here."""

import importlib
import os
import sys
import tempfile
from functools import partial
from typing import Any, Dict, List, Optional

from .attempt import chain
from .distributions import owner_of_module
from .forks import Facts, Fork, as_they_end
from .imports import name_distributions
from .stub import load_stub


def main(statements: List[List[str]], deadline: float, stub: Optional[List[str]]) -> Dict[str, Any]:
    """Return what went wrong, by the number of each statement that failed. A statement is a module and a name."""
    if stub is not None:
        load_stub(stub)
    numbers = list(range(len(statements)))
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        # One process tries them all, as the job would. If it dies, one for each package tells which did that.
        _, facts = next(as_they_end([("", Fork(partial(_try_each, statements, numbers), deadline))]))
        failed = facts["failed"] if "failed" in facts else _by_package(statements, deadline / 3)
    for number, facts in failed.items():
        module = statements[int(number)][0]
        facts["owner"] = owner_of_module(module)
        for error in facts.get("errors", []):
            name_distributions(error)
    return {"failed": failed}


def _by_package(statements: List[List[str]], deadline: float) -> Dict[str, Facts]:
    groups: Dict[str, List[int]] = {}
    for number, (module, _) in enumerate(statements):
        groups.setdefault(module.partition(".")[0], []).append(number)
    forks = ((top, Fork(partial(_try_each, statements, numbers), deadline)) for top, numbers in groups.items())
    failed: Dict[str, Facts] = {}
    for top, facts in as_they_end(forks):
        failed.update(facts["failed"] if "failed" in facts else {str(groups[top][0]): facts})
    return failed


def _try_each(statements: List[List[str]], numbers: List[int]) -> Facts:
    failed = {}
    broken = set()  # a second attempt at a package that broke halfway would fail for another reason
    for number in numbers:
        module, name = statements[number]
        top = module.partition(".")[0]
        if top in broken:
            continue
        try:
            _import(module, name)
        except BaseException as error:  # some call sys.exit
            failed[str(number)] = {"errors": chain(error)}
            if top not in sys.modules:
                broken.add(top)
    return {"failed": failed}


def _import(module: str, name: str) -> None:
    if not name:
        importlib.import_module(module)
    elif not hasattr(__import__(module, fromlist=[name]), name):
        raise ImportError(f"cannot import name '{name}' from '{module}'")
