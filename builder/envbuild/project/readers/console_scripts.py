"""Finds the command-line programs that a local package installs."""

import re
from contextlib import suppress
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.project.readers.file_cache import FileCache

_TABLES = (("project", "scripts"), ("project", "gui-scripts"), ("tool", "poetry", "scripts"))
_ENTRY_POINT = re.compile(r"""(?m)(?:^|["'=])[ \t]*([\w.-]+) *= *[\w.]+:[\w.]+""")


def console_scripts(directory: Path, file_cache: FileCache | None = None) -> set[str]:
    """Return the names of the console scripts that the package in `directory` declares, skipping unreadable files."""
    names: set[str] = set()
    file_cache = file_cache or FileCache()
    for keys in _TABLES:
        with suppress(BadInput, OSError, ValueError, KeyError, TypeError):
            table = file_cache.toml(directory / "pyproject.toml").document
            for key in keys:
                table = table[key]
            names.update(table)
    for file in ("setup.cfg", "setup.py"):
        with suppress(BadInput, OSError):
            names.update(_ENTRY_POINT.findall(file_cache.text(directory / file).partition("_scripts")[2]))
    return names
