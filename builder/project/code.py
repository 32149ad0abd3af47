"""Putting the sources of a project's own packages into the store."""

import hashlib
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from builder.model.lock import LockedFile
from builder.project.goal import Goal
from builder.store import tars
from builder.store.files import Store

_DECIDES_THE_BUILD = re.compile(
    r"setup\.(py|cfg)|pyproject\.toml|CMakeLists\.txt|Makefile|meson\.build|Cargo\.(toml|lock)|\w*(build|setup)\w*\.py"
    r"|.*\.(pyx|px[di]|tp|[ch](c|h|pp|xx|\+\+)?|cuh?|hip|ptx|in[cl]|[it]pp|[is]|asm|f(\d\d)?|rs|proto|cmake|in|so|a)",
    re.IGNORECASE,
)


def with_code(goal: Goal, store: Store, *, live: bool = False) -> Goal:
    """Return the goal with the sources of its own packages as they are now.

    With `live`, Python files will come from the checkout, so an earlier source does as long as it compiles to the same.
    """
    folders = goal.own_folders
    if not folders:
        return goal
    from builder.checkout import package_files  # slow to load, and few projects need it

    code = {}
    for name, folder in folders.items():
        top, files = goal.root / folder, package_files(goal.root, folder, folders.values())
        key = _key_of_build(top, files)
        path = (live and store.named(key)) or store.put(tars.write(_members(top, files)), key)
        code[name] = LockedFile(name, "0", "project", "code.tar", size=path.stat().st_size, sha256=path.name)
    return replace(goal, code=code)


def _key_of_build(top: Path, files: Sequence[PurePosixPath]) -> str:
    """Name a source by what an import from the checkout cannot make up for: what is compiled, and its top packages."""
    digest = hashlib.sha256(bytes(top.resolve()))
    packages = {file.parent for file in files if file.name == "__init__.py"}
    in_src = [file for file in files if file.parent == PurePosixPath("src")]
    digest.update(ascii(sorted(str(one) for one in [*packages, *in_src] if one.parent not in packages)).encode())
    script = (top / "setup.py").read_bytes() if (top / "setup.py").is_file() else b""
    compiles_python = re.search(rb"cythonize|mypycify", script) and not any(file.suffix == ".pyx" for file in files)
    for file in files:
        decides = _DECIDES_THE_BUILD.fullmatch(file.name) or (compiles_python and file.suffix == ".py")
        if decides and (top / file).is_file():
            digest.update(ascii(str(file)).encode() + hashlib.sha256((top / file).read_bytes()).digest())
    return f"code-{digest.hexdigest()}"


def _members(top: Path, files: Sequence[PurePosixPath]) -> Iterator[tars.Member]:
    from builder.checkout import stays_inside

    for file in files:
        path, info = top / file, tarfile.TarInfo(f"code/{file}")
        if path.is_symlink() and stays_inside(path, top):
            info.type, info.linkname = tarfile.SYMTYPE, path.readlink().as_posix()
            yield info, None
            continue
        with path.open("rb") as content:
            status = path.stat()
            info.size, info.mode = status.st_size, 0o755 if status.st_mode & 0o100 else 0o644
            yield info, content
