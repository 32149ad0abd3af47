"""Choosing among a repository's dependency files."""

import re
from dataclasses import replace
from pathlib import Path

from builder.errors import BadInput
from builder.inputs import scripts
from builder.inputs.files import find_named, read_files, usual_files
from builder.inputs.findings import Entry, Findings
from builder.inputs.known import by_package, package_of
from builder.inputs.secondary import secondary_in
from builder.inputs.text import read_text
from builder.inputs.tool_locks import NAMES as LOCKS
from builder.matrix import Matrix
from builder.survey.draft import Draft
from builder.survey.evidence import Evidence

_MOST_FILES = 40
_FOR_ANOTHER_PURPOSE = re.compile(
    r"(?<![a-z])(dev|test|docs?|lint|ci|tpu|rocm|amd|xpu|mac\w*|osx|m1|win\w*|arm\w*)(?![a-z])"
)


def choose_files(draft: Draft, evidence: Evidence, matrix: Matrix, *, for_gpu: bool) -> None:
    """Conclude which files say what the job needs: the first that names a framework, else the first with packages."""
    root = evidence.tree.root
    readable, faults = _read_each(draft, _candidates(evidence, for_gpu=for_gpu), root)
    draft.own_names = {name for path in readable if path.parent == root for name in readable[path].own_names}
    if not draft.given.files:
        choice = _choice(readable, evidence, matrix)
        for path, why in choice:
            draft.conclude("files", path.as_posix(), why)
        named = _named_by_documents(evidence)
        for path, fault in faults.items():
            if not choice or path.parent == root or path in named:
                draft.doubts.append(f"{path} was passed over. {fault}")
    chosen = read_files(draft.request)
    read = {Path(entry.place.file) for entry in chosen.entries} | set(draft.request.files)
    read |= {path for path in readable if any(path.parent == root / one.package.folder for one in chosen.own)}
    for path, findings in readable.items():
        files = {Path(entry.place.file) for entry in _packages(findings)}
        if path not in read and not files <= read:
            draft.unused.append(path)


def _candidates(evidence: Evidence, *, for_gpu: bool) -> list[Path]:
    """Return the dependency files at the top and up to two folders down, the likeliest first."""
    tree = evidence.tree
    folders = dict.fromkeys(
        [tree.root, *(path.parent for path in tree.shallow if not tree.is_aside(path.parent / "-"))]
    )
    named = _named_by_documents(evidence)
    usual = [path for folder in folders for path in usual_files(folder) if not scripts.is_script(path)]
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
        for written, place in instructions.files:
            path = find_named(written, [evidence.tree.root])
            if path and not evidence.tree.is_aside(path) and not scripts.is_script(path):
                found.setdefault(path, str(place))
    return found


def _read_each(draft: Draft, paths: list[Path], root: Path) -> tuple[dict[Path, Findings], dict[Path, str]]:
    """Return what each file says, and why the others could not be read."""
    readable, faults = {}, {}
    for path in paths:
        try:
            if path.suffix in (".yml", ".yaml") and "dependencies" not in read_text(path):
                continue  # some other settings, such as env.yaml
            readable[path] = read_files(replace(draft.given, files=(path,)), within=root)
        except BadInput as error:
            faults[path] = error.message
        except OSError as error:
            faults[path] = f"{error.strerror}."
    return readable, faults


def _choice(readable: dict[Path, Findings], evidence: Evidence, matrix: Matrix) -> list[tuple[Path, str]]:
    named, root = _named_by_documents(evidence), evidence.tree.root
    listing = [path for path, findings in readable.items() if _packages(findings)]
    # A file in a folder is for one part of the project, unless nothing speaks for the whole.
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


def _packages(findings: Findings) -> list[Entry]:
    return [entry for entry in findings.entries if entry.name != "python" and not entry.constraint]


def _names_framework(findings: Findings, matrix: Matrix) -> bool:
    names = {*matrix.primary, *by_package("imply"), "jaxlib"}
    names.update(name for framework in matrix.frameworks.values() for name in framework.companions)
    return any(package_of(entry, matrix) in names for entry in _packages(findings))
