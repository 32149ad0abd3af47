"""Estimates, without running a build, which files of a local package can end up in its wheel."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from envbuild.project.files.kinds import BUILD_FILES, COMPILED, NOT_THE_PACKAGE
from envbuild.util.text import read_text

_BUILD_SCRIPTS = (*BUILD_FILES, "CMakeLists.txt", "meson.build", "Makefile", "Cargo.toml")
_LICENSE = r"(?i)(licen[cs]e|copying|notice|authors).*"
"""Build backends add files with these names to a wheel automatically."""
_NOT_ABOUT_CONTENTS = (
    r"(?s:^\[(?:tool[.:])?(?:pytest|ruff|mypy|pyright|pylint|black|isort|flake8|coverage|tox|codespell)\b.*?(?=^\[|\Z))",
    r"""^[ \t]*(?:#|prune |(?:recursive-|global-)?exclude [^=]).*""",
    r"""\b(?:exclude|keywords)\s*=\s*(?:\[[^\]]*\]|\([^)]*\))""",
    r"""\bdescription\s*=\s*(?:"[^"]*"|'[^']*'|.*)""",
)
"""The parts of a build file that may name a directory without installing it."""


def installable_files(top: Path, distribution: str, files: Collection[PurePosixPath]) -> set[PurePosixPath]:
    """Return the `files` under `top` that the wheel may contain or the build may need, including doubtful ones."""
    text = "\n".join(read_text(top / name) for name in _BUILD_SCRIPTS if (top / name).is_file())
    text = re.sub("|".join(_NOT_ABOUT_CONTENTS), "", text, flags=re.MULTILINE)
    installed = _installed_entries(text, distribution, files)
    found = {
        file
        for file in files
        if file.parts[0] in installed
        or file.name in _BUILD_SCRIPTS
        or COMPILED.fullmatch(file.name)
        or re.fullmatch(_LICENSE, file.parts[0])
        or (len(file.parts) > 1 and str(file) in text)
    }
    targets = {Path(os.path.realpath(top / file)) for file in found if (top / file).is_symlink()}
    return found | {file for file in files if any((top / file).is_relative_to(target) for target in targets)}


def _installed_entries(text: str, distribution: str, files: Collection[PurePosixPath]) -> set[str]:
    """Return the top-level files and directories that are import packages, or that the build files name."""
    # A word before `=` is the name of a setting or of a console script.
    names = set(re.findall(r"\*\.\w+|(?<![\w.])[\w.]++(?! *=(?!=))", _normalized(f"{text}\n{distribution}")))
    names |= {word.partition(".")[0] for word in names}

    def is_named(entry: str) -> bool:
        name = _normalized(entry)
        return not names.isdisjoint({name, name.removesuffix(".py"), f"*{PurePosixPath(name).suffix}"})

    excluded = NOT_THE_PACKAGE - {distribution}
    candidates = [file for file in files if file.parts[0] not in excluded]
    entries = set(filter(is_named, {file.parts[0] for file in candidates}))
    entries |= {file.parts[0] for file in candidates if file.name == "__init__.py" or file.parts[0] == "src"}
    modules = [file for file in candidates if file.suffix == ".py" and str(file) not in BUILD_FILES]
    if not any(file.parts[0] in entries for file in modules):  # the backend will have to discover the code
        return entries | {file.parts[0] for file in modules}
    if re.search(r"find_namespace|packages\.find", text) and not re.search(r"\b(include|where) *=|[\"']src", text):
        return entries | {file.parts[0] for file in modules if len(file.parts) > 1}
    return entries


def _normalized(text: str) -> str:
    return text.replace("-", "_").lower()
