"""The imports of a project and of its command, for verification to try in the image."""

from collections.abc import Iterable
from typing import NamedTuple

from envbuild.detection.code import Code, Outside
from envbuild.model.expectations import CodeImport
from envbuild.model.location import one_line

_MOST = 2000


class Imports(NamedTuple):
    """Each module and name once, the most needed first."""

    project: tuple[CodeImport, ...] = ()
    """Those of the project's code, less its tests and examples."""
    command: tuple[CodeImport, ...] = ()
    """Those without which the command cannot start."""


def imports_to_check(code: Code) -> Imports:
    of_project = (one for one in code.outside if not one.is_aside and not one.is_only_for_command)
    of_command = (one._replace(is_essential=True) for one in code.outside if one.starts_command)
    return Imports(_distinct(of_project, is_for_command=False), _distinct(of_command, is_for_command=True))


def _distinct(imports: Iterable[Outside], *, is_for_command: bool) -> tuple[CodeImport, ...]:
    found: dict[tuple[str, str], CodeImport] = {}
    for one in imports:
        name = "".join(one.names)
        if one.top.isidentifier():
            location = one_line(str(one.location))
            found.setdefault(
                (one.module, name), CodeImport(one.module, name, location, one.is_essential, is_for_command)
            )
    return tuple(found.values())[:_MOST]
