"""Requests as they are typed, resolved in this process."""

import argparse
import shlex
from functools import cache
from pathlib import Path

import pytest

from envbuild.errors import EnvbuildError
from envbuild.matrix import load
from envbuild.model.options import OPTIONS, Options
from envbuild.resolver.parse import parse_request
from envbuild.resolver.solver import solve

matrix = cache(load)

_PARSER = argparse.ArgumentParser(exit_on_error=False)
for _name, _option in OPTIONS.items():
    if _option.flag:
        _action = {"switch": "store_true", "value": "store", "list": "append"}[_option.kind]
        _flags = filter(None, [_option.flag, _option.short_flag])
        _PARSER.add_argument(*_flags, dest=_name, action=_action, **({"type": Path} if _option.is_path else {}))
    else:
        _PARSER.add_argument(_name, nargs="*")


def typed(line):
    """The request for a command line. An alternative goes by way of its line too, as a user would paste it."""
    if isinstance(line, Options):
        line = line.as_command()
    given = vars(_PARSER.parse_args(shlex.split(line.removeprefix("envbuild make "))))
    lists = {name: tuple(given[name] or ()) for name, option in OPTIONS.items() if option.kind == "list"}
    return Options(**given | lists)


def options(line):
    return parse_request(typed(line), matrix())


def plan(line, machine=None):
    return solve(options(line), matrix(), machine)


def why(plan):
    return " ".join(reason.text for reason in plan.why)


def failure(line, machine=None):
    with pytest.raises(EnvbuildError) as caught:
        plan(line, machine)
    return caught.value
