"""Choosing among a repository's dependency files."""

import re
from dataclasses import replace
from pathlib import Path

from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.project.readers import scripts
from envbuild.project.readers.files import find_named, usual_files
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import by_package, package_of
from envbuild.project.readers.secondary import secondary_in
from envbuild.project.readers.tool_locks import NAMES as LOCKS

_MOST_FILES = 40
_FOR_ANOTHER_PURPOSE = re.compile(
    r"(?<![a-z])(dev|test|docs?|lint|ci|tpu|rocm|amd|xpu|mac\w*|osx|m1|win\w*|arm\w*)(?![a-z])"
)


def choose_files(detection: Detection, evidence: Evidence, matrix: Matrix, *, for_gpu: bool) -> None:
    """Conclude which files say what the job needs: the first that names a framework, else the first with packages."""
    root = evidence.tree.root
    readable, faults = _read_each(detection, _candidates(evidence, for_gpu=for_gpu), root)
    detection.own_names = {name for path in readable if path.parent == root for name in readable[path].own_names}
    if not detection.given.files:
        choice = _choice(readable, evidence, matrix)
        for path, why in choice:
            detection.conclude("files", path.as_posix(), why)
        named = _named_by_documents(evidence)
        for path, fault in faults.items():
            if not choice or path.parent == root or path in named:
                detection.doubts.append(f"{path} was passed over. {fault}")
    chosen = detection.read_files()
    read = {Path(entry.location.file) for entry in chosen.entries} | set(detection.options.files)
    read |= {
        path for path in readable if any(path.parent == root / one.package.directory for one in chosen.local_packages)
    }
    for path, findings in readable.items():
        files = {Path(entry.location.file) for entry in _packages(findings)}
        if path not in read and not files <= read:
            detection.unused.append(path)


def _candidates(evidence: Evidence, *, for_gpu: bool) -> list[Path]:
    """Return the dependency files at the top and up to two directories down, the likeliest first."""
    tree = evidence.tree
    directories = dict.fromkeys(
        [tree.root, *(path.parent for path in tree.shallow if not tree.is_aside(path.parent / "-"))]
    )
    named = _named_by_documents(evidence)
    usual = [path for directory in directories for path in usual_files(directory) if not scripts.is_script(path)]
    other_device = "cpu" if for_gpu else "gpu"

    def rank(path: Path) -> tuple[bool, ...]:
        name = path.name.lower()
        is_at_top = tree.parts(path)[:-1] in ((), ("requirements",))
        is_lock = is_at_top and bool(LOCKS.fullmatch(name))
        is_for_another = bool(_FOR_ANOTHER_PURPOSE.search(name)) or other_device in name
        return is_for_another, not is_lock, not (is_at_top or path in named), path not in named, not is_at_top

    paths = (path for path in dict.fromkeys([*usual, *named]) if tree.holds(path) and str(path).isprintable())
    return sorted(paths, key=rank)[:_MOST_FILES]


def _named_by_documents(evidence: Evidence) -> dict[Path, str]:
    """Return the files that the README's own commands install, each with the line."""
    found: dict[Path, str] = {}
    for instructions in evidence.documents.instructions[:1]:
        for written, location in instructions.files:
            path = find_named(written, [evidence.tree.root])
            if path and not evidence.tree.is_aside(path) and not scripts.is_script(path):
                found.setdefault(path, str(location))
    return found


def _read_each(
    detection: Detection, paths: list[Path], root: Path
) -> tuple[dict[Path, DependencyFiles], dict[Path, str]]:
    """Return what each file says, and why the others could not be read."""
    readable, faults = {}, {}
    for path in paths:
        try:
            if path.suffix in (".yml", ".yaml") and "dependencies" not in detection.file_cache.text(path):
                continue  # some other settings, such as env.yaml
            readable[path] = detection.read_files(replace(detection.given, files=(path,)), within=root)
        except BadInput as error:
            faults[path] = error.message
        except OSError as error:
            faults[path] = f"{error.strerror}."
    return readable, faults


def _choice(readable: dict[Path, DependencyFiles], evidence: Evidence, matrix: Matrix) -> list[tuple[Path, str]]:
    named, root = _named_by_documents(evidence), evidence.tree.root
    listing = [path for path, findings in readable.items() if _packages(findings)]
    # A file in a directory is for one part of the project, unless nothing speaks for the whole.
    whole = [path for path in listing if path in named or path.parent in (root, root / "requirements")]
    listing = [path for path in whole or listing if not _FOR_ANOTHER_PURPOSE.search(path.name.lower())] or whole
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
    # An environment.yml that leaves the framework to pip still gives Python and CUDA.
    beside = [other for other in environments[:1] if other != path and other not in with_framework]
    return [*((other, "it gives Python and CUDA") for other in beside), (path, why)]


def _packages(findings: DependencyFiles) -> list[Dependency]:
    return [entry for entry in findings.entries if entry.name != "python" and not entry.constraint]


def _names_framework(findings: DependencyFiles, matrix: Matrix) -> bool:
    names = {*matrix.primary, *by_package("imply"), "jaxlib"}
    names.update(name for framework in matrix.frameworks.values() for name in framework.companions)
    return any(package_of(entry, matrix) in names for entry in _packages(findings))
