"""A project's imports, for verification to try in its image."""

from collections.abc import Iterable
from pathlib import Path

from builder.errors import BadInput
from builder.events import Reporter
from builder.matrix import Matrix
from builder.model.expectations import CodeImport
from builder.place import one_line
from builder.survey.evidence import gather

_MOST = 2000


def imports_to_check(
    folder: Path, matrix: Matrix, reporter: Reporter, *, scripts: Iterable[str] = (), only_scripts: bool = False
) -> tuple[CodeImport, ...]:
    """Return each module and name once, the most needed first.

    `scripts` are those that the image's command runs. Other tests and examples have no part in it.
    """
    try:
        code = gather(folder, matrix, top_only=folder.resolve() == Path.home()).code
    except BadInput as error:
        reporter.warn(f"The project's imports are not checked. {error.message}")
        return ()
    run = {path.as_posix() for path in code.needed_by(scripts)}
    first = [one._replace(is_essential=True) for one in code.outside if one.need == "always" and one.place.file in run]
    rest = [] if only_scripts else [one for one in code.outside if not one.is_aside]
    found: dict[tuple[str, str], CodeImport] = {}
    for one in [*first, *rest]:
        name = "".join(one.names)
        if one.top.isidentifier():
            found.setdefault(
                (one.module, name), CodeImport(one.module, name, one_line(str(one.place)), one.is_essential)
            )
    return tuple(found.values())[:_MOST]
