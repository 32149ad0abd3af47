"""Putting the sources of a project's own packages into the store."""

import hashlib
import re
import tarfile
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from builder.checkout.kinds import COMPILED, stays_inside
from builder.model.lock import LockedFile
from builder.project.goal import Goal
from builder.store import tars
from builder.store.files import Store

_BUILD_SCRIPT = re.compile(
    r"setup\.(py|cfg)|pyproject\.toml|CMakeLists\.txt|Makefile|meson\.build|Cargo\.(toml|lock)|\w*(build|setup)\w*\.py",
    re.IGNORECASE,
)


class OwnSource(NamedTuple):
    """The files of one of the project's own packages."""

    name: str
    top: Path
    files: Sequence[PurePosixPath]

    def build_digest(self, absent: Container[PurePosixPath] = ()) -> str:
        """Digest what an import from the checkout cannot make up for.

        That is what is compiled, the top packages, and the files that will be `absent` from that checkout.
        """
        top, files = self.top, self.files
        packages = {file.parent for file in files if file.name == "__init__.py"}
        in_src = [file for file in files if file.parent == PurePosixPath("src")]
        tops = sorted(str(one) for one in [*packages, *in_src] if one.parent not in packages)
        digest = hashlib.sha256(ascii(tops).encode())
        script = (top / "setup.py").read_bytes() if (top / "setup.py").is_file() else b""
        compiles_python = re.search(rb"cythonize|mypycify", script) and not any(file.suffix == ".pyx" for file in files)
        for file in files:
            decides = _BUILD_SCRIPT.fullmatch(file.name) or COMPILED.fullmatch(file.name) or file in absent
            if (decides or (compiles_python and file.suffix == ".py")) and (top / file).is_file():
                digest.update(ascii(str(file)).encode() + hashlib.sha256((top / file).read_bytes()).digest())
        return digest.hexdigest()

    def stored(self, store: Store, build_digest: str, *, live: bool) -> LockedFile:
        """Return it as an archive. With `live`, an earlier one does that has the same `build_digest`."""
        key = "code-" + hashlib.sha256(bytes(self.top) + build_digest.encode()).hexdigest()
        path = (live and store.named(key)) or store.put(tars.write(members(self.top, self.files, "code")), key)
        return LockedFile(self.name, "0", "project", "code.tar", size=path.stat().st_size, sha256=path.name)


def with_code(goal: Goal, store: Store, *, live: bool = False) -> Goal:
    """Return the goal with the sources of its own packages as they are now.

    With `live`, Python files will come from the checkout, so an earlier source does as long as it compiles to the same.
    """
    code = {source.name: source.stored(store, source.build_digest(), live=live) for source in own_sources(goal)}
    return replace(goal, code=code) if code else goal


def forget_code(goal: Goal, store: Store) -> None:
    """Drop sources that gave no working image. The edit that mends them may be to a Python file alone."""
    for source in goal.code.values():
        store.path(source.sha256).unlink(missing_ok=True)


def own_sources(goal: Goal) -> list[OwnSource]:
    if not (folders := goal.own_folders):
        return []
    from builder.checkout.package import package_files  # slow to load, and few projects need it

    return [
        OwnSource(name, (goal.root / folder).resolve(), package_files(goal.root, folder, folders.values()))
        for name, folder in folders.items()
    ]


def members(
    top: Path, files: Iterable[PurePosixPath], place: str, *, keep_links: bool = False
) -> Iterator[tars.Member]:
    """Yield files of a folder for a tar file. A link out of it becomes its target, unless `keep_links`."""
    for file in files:
        path, info = top / file, tarfile.TarInfo(f"{place}/{file}")
        if path.is_symlink() and (keep_links or stays_inside(path, top)):
            info.type, info.linkname = tarfile.SYMTYPE, path.readlink().as_posix()
            yield info, None
            continue
        with path.open("rb") as content:
            status = path.stat()
            info.size, info.mode = status.st_size, 0o755 if status.st_mode & 0o100 else 0o644
            yield info, content
