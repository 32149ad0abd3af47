"""The programs that installing a package would add."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.project.readers.text import read_text

_TABLES = (("project", "scripts"), ("project", "gui-scripts"), ("tool", "poetry", "scripts"))
_ENTRY_POINT = re.compile(r"""(?m)(?:^|["'=])[ \t]*([\w.-]+) *= *[\w.]+:[\w.]+""")


def console_scripts(directory: Path) -> set[str]:
    """Return the names that a package's files declare. A file that cannot be read declares none."""
    names: set[str] = set()
    for keys in _TABLES:
        with suppress(BadInput, OSError, ValueError, KeyError, TypeError):
            table = tomllib.loads(read_text(directory / "pyproject.toml"))
            for key in keys:
                table = table[key]
            names.update(table)
    for file in ("setup.cfg", "setup.py"):
        with suppress(BadInput, OSError):
            names.update(_ENTRY_POINT.findall(read_text(directory / file).partition("_scripts")[2]))
    return names
