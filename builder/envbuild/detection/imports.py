"""The imports of a project and of its command, which verification tries in the image."""

from collections.abc import Iterable
from typing import NamedTuple

from envbuild.detection.code import ExternalImport, ProjectCode
from envbuild.model.expectations import CodeImport
from envbuild.model.location import one_line

_MAX_IMPORTS = 2000


class Imports(NamedTuple):
    """The imports to try, without duplicates and with the most important first."""

    project: tuple[CodeImport, ...] = ()
    """The imports in the project's code, apart from its tests and examples."""
    command: tuple[CodeImport, ...] = ()
    """The imports without which the command cannot start."""


def imports_to_check(code: ProjectCode) -> Imports:
    of_project = (
        imported for imported in code.external_imports if not imported.is_auxiliary and not imported.is_only_for_command
    )
    of_command = (imported._replace(is_essential=True) for imported in code.external_imports if imported.starts_command)
    return Imports(_distinct(of_project, is_for_command=False), _distinct(of_command, is_for_command=True))


def _distinct(imports: Iterable[ExternalImport], *, is_for_command: bool) -> tuple[CodeImport, ...]:
    found: dict[tuple[str, str], CodeImport] = {}
    for imported in imports:
        name = "".join(imported.names)
        if imported.top_level.isidentifier():
            location = one_line(str(imported.location))
            found.setdefault(
                (imported.module, name),
                CodeImport(imported.module, name, location, imported.is_essential, is_for_command),
            )
    return tuple(found.values())[:_MAX_IMPORTS]
