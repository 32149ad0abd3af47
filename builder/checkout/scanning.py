"""Refusing to ship files that hold credentials."""

from collections.abc import Collection, Iterable
from pathlib import Path

from builder.credentials import ALLOW_COMMENT, is_allowed, scan
from builder.errors import BadInput
from builder.place import one_line

_MOST_SHOWN = 10


def refuse_credentials(root: Path, files: Iterable[Path], allowed: Collection[str]) -> None:
    """Raise BadInput if one of these files of the project in `root` holds a credential."""
    found = []
    for path in sorted(files):
        name = path.relative_to(root).as_posix()
        if not is_allowed(name, allowed):
            found += [(name, finding) for finding in scan(path.read_bytes(), name)]
    if not found:
        return
    rows = [f"\n  {one_line(name)}:{line}: {kind}" for name, (line, kind) in found[:_MOST_SHOWN]]
    more = f"\n  and {len(found) - _MOST_SHOWN} more" if len(found) > _MOST_SHOWN else ""
    raise BadInput(
        f"These files would go into the image, where anyone who has it could read their credentials:{''.join(rows)}"
        f"{more}\nRemove the credentials, or name the files in .dockerignore. To ship one as it is, end the line with "
        f"`# {ALLOW_COMMENT}`, or list the file under `allow-secret` in envbuild.yaml or with --allow-secret."
    )
