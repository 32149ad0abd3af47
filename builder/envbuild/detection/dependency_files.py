"""Choosing which of a repository's dependency files to use."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.project.readers import scripts
from envbuild.project.readers.files import find_named, usual_files
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.framework_rules import secondary_in
from envbuild.project.readers.known import by_package, package_of
from envbuild.project.readers.tool_locks import NAMES as LOCKS

_MAX_FILES = 40
_FOR_ANOTHER_PURPOSE = re.compile(
    r"(?<![a-z])(dev|test|docs?|lint|ci|tpu|rocm|amd|xpu|mac\w*|osx|m1|win\w*|arm\w*)(?![a-z])"
)


class _FileRank(NamedTuple):
    """The signs that a file lists the project's dependencies, the strongest first. The highest rank is the best."""

    is_for_this_purpose: bool
    """False if the name suggests development, documentation, another platform or the other device."""
    is_top_level_lock: bool
    is_in_readme: bool
    is_at_top: bool


def choose_files(detection: Detection, evidence: Evidence, matrix: Matrix, *, for_gpu: bool) -> None:
    """Choose the best-ranked dependency file that names a framework, or else the best that lists any packages."""
    root = evidence.tree.root
    readable, unreadable = _read_each(detection, _candidates(evidence, for_gpu=for_gpu), root)
    detection.own_names = {name for path in readable if path.parent == root for name in readable[path].own_names}
    if not detection.given.files:
        choice = _best_files(readable, evidence, matrix)
        for path, why in choice:
            detection.conclude("files", path.relative_to(root).as_posix(), why)
        named = _named_in_readme(evidence)
        for path, problem in unreadable.items():
            if not choice or path.parent == root or path in named:
                detection.warnings.append(f"{path} was skipped. {problem}")
    chosen = detection.read_files()
    read = {Path(entry.location.file) for entry in chosen.entries} | set(detection.options.files)
    package_directories = {root / local.package.directory for local in chosen.local_packages}
    read |= {path for path in readable if path.parent in package_directories}
    for path, contents in readable.items():
        files = {Path(entry.location.file) for entry in _packages(contents)}
        if path not in read and not files <= read:
            detection.unused.append(path)


def _candidates(evidence: Evidence, *, for_gpu: bool) -> list[Path]:
    """Return the dependency files up to two directories below the root, the most likely first."""
    tree = evidence.tree
    directories = dict.fromkeys(
        [tree.root, *(path.parent for path in tree.shallow if not tree.is_auxiliary(path.parent / "-"))]
    )
    named = _named_in_readme(evidence)
    usual = [path for directory in directories for path in usual_files(directory) if not scripts.is_script(path)]
    other_device = "cpu" if for_gpu else "gpu"

    def rank(path: Path) -> _FileRank:
        name = path.name.lower()
        is_at_top = tree.parts(path)[:-1] in ((), ("requirements",))
        return _FileRank(
            is_for_this_purpose=not _FOR_ANOTHER_PURPOSE.search(name) and other_device not in name,
            is_top_level_lock=is_at_top and bool(LOCKS.fullmatch(name)),
            is_in_readme=path in named,
            is_at_top=is_at_top,
        )

    paths = (path for path in dict.fromkeys([*usual, *named]) if tree.holds(path) and str(path).isprintable())
    return sorted(paths, key=rank, reverse=True)[:_MAX_FILES]


def _named_in_readme(evidence: Evidence) -> dict[Path, str]:
    """Return the files that the README's commands install, each with the location of the command."""
    found: dict[Path, str] = {}
    for instructions in evidence.documents.instructions[:1]:
        for written, location in instructions.files:
            path = find_named(written, [evidence.tree.root])
            if path and not evidence.tree.is_auxiliary(path) and not scripts.is_script(path):
                found.setdefault(path, str(location))
    return found


def _read_each(
    detection: Detection, paths: list[Path], root: Path
) -> tuple[dict[Path, DependencyFiles], dict[Path, str]]:
    """Return the contents of each file that can be read, and an error message for each file that cannot."""
    readable, unreadable = {}, {}
    for path in paths:
        try:
            if path.suffix in (".yml", ".yaml") and "dependencies" not in detection.file_cache.text(path):
                continue  # a configuration file, such as env.yaml, and not a conda environment
            readable[path] = detection.read_files(replace(detection.given, files=(path,)), within=root)
        except BadInput as error:
            unreadable[path] = error.message
        except OSError as error:
            unreadable[path] = f"{error.strerror}."
    return readable, unreadable


def _best_files(readable: dict[Path, DependencyFiles], evidence: Evidence, matrix: Matrix) -> list[tuple[Path, str]]:
    """Return the files to use, each with the reason for choosing it."""
    named, root = _named_in_readme(evidence), evidence.tree.root
    listing = [path for path, contents in readable.items() if _packages(contents)]
    # A file in a subdirectory describes only part of the project, so it is used only if there is no project-wide file.
    project_wide = [path for path in listing if path in named or path.parent in (root, root / "requirements")]
    general = [path for path in project_wide or listing if not _FOR_ANOTHER_PURPOSE.search(path.name.lower())]
    listing = general or project_wide
    with_framework = [path for path in listing if _names_framework(readable[path], matrix)]
    with_framework = with_framework or [path for path in listing if secondary_in(readable[path].entries, matrix)]
    environments = [path for path in readable if path.stem == "environment" and path.parent == root]
    if not (path := next(iter([*with_framework, *listing, *environments]), None)):
        return []

    why = "it names the framework" if with_framework else "it lists the packages"
    if LOCKS.fullmatch(path.name.lower()):
        why = "it has the exact versions"
    elif path in named:
        why = f"{named[path]} installs it"
    # An environment.yml that leaves the framework to pip still specifies Python and CUDA.
    beside = [other for other in environments[:1] if other != path and other not in with_framework]
    return [*((other, "it specifies Python and CUDA") for other in beside), (path, why)]


def _packages(contents: DependencyFiles) -> list[Dependency]:
    return [entry for entry in contents.entries if entry.name != "python" and not entry.constraint]


def _names_framework(contents: DependencyFiles, matrix: Matrix) -> bool:
    names = {*matrix.primary, *by_package("imply"), "jaxlib"}
    names.update(name for framework in matrix.frameworks.values() for name in framework.companions)
    return any(package_of(entry, matrix) in names for entry in _packages(contents))
