"""Updates a matrix file with new releases, for `envbuild matrix refresh`."""

from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from envbuild.ci.matrix.refresh import refresh
from envbuild.ci.matrix.wheels import Index
from envbuild.errors import BadInput
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import Matrix
from envbuild.matrix.loading import loads, read
from envbuild.model.platform import Platform
from envbuild.util.files import replace_file
from envbuild.util.reporter import Reporter
from envbuild.util.resources import MATRIX
from envbuild.util.text import encoding_of


class RefreshedFile(NamedTuple):
    """The result of refreshing a matrix file: the releases that were added or left out, and a unified diff."""

    path: Path
    written: bool
    added: list[str]
    left_out: list[str]
    diff: str


def refresh_file(own: Path | None, platform: Platform, reporter: Reporter, *, dry_run: bool) -> RefreshedFile:
    """Add new releases for `platform` to a matrix file.

    `own` is the user's matrix, which starts as a copy of envbuild's if it does not exist. If `own` is None, the matrix
    of envbuild's source checkout is updated.
    """
    if own is None and not dry_run and not MATRIX.with_name("pyproject.toml").exists():
        raise BadInput(
            "The matrix inside an installed envbuild is never changed. Refresh a copy of your own, and pass the same "
            "--matrix to other commands.",
            ["envbuild matrix refresh --matrix my-matrix.yaml"],
        )
    path = own or MATRIX
    data = read(path if path.exists() else MATRIX)
    index = index_for(loads(data, str(path)), platform)
    encoding = encoding_of(data)
    before = data.decode(encoding)
    result = refresh(before, str(path), index, reporter)

    written = not dry_run and (bool(result.added) or not path.exists())
    if written:
        replace_file(path, result.text.encode(encoding))
    diff = unified_diff(before.splitlines(), result.text.splitlines(), path.name, path.name, lineterm="", n=1)
    return RefreshedFile(path, written, list(result.added), list(result.left_out), "\n".join(diff))


def index_for(matrix: Matrix, platform: Platform) -> Index:
    """Return a reader of the PyPI index that the matrix is compared with."""
    return Index(Sources(matrix.addresses), matrix.python.versions.low, platform)
