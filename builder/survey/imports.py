"""A project's imports, for verification to try in its image."""

from pathlib import Path

from builder.errors import BadInput
from builder.events import Reporter
from builder.matrix import Matrix
from builder.model.expectations import CodeImport
from builder.place import one_line
from builder.survey.evidence import gather

_MOST = 2000


def imports_to_check(folder: Path, matrix: Matrix, reporter: Reporter) -> tuple[CodeImport, ...]:
    """Return each module and name once, the most needed first. Tests and examples have no part in it."""
    try:
        code = gather(folder, matrix, top_only=folder.resolve() == Path.home()).code
    except BadInput as error:
        reporter.warn(f"The project's imports are not checked. {error.message}")
        return ()
    found: dict[tuple[str, str], CodeImport] = {}
    for one in code.outside:
        name = "".join(one.names)
        if not one.is_aside and one.top.isidentifier():
            found.setdefault(
                (one.module, name), CodeImport(one.module, name, one_line(str(one.place)), one.is_essential)
            )
    return tuple(found.values())[:_MOST]
