"""Concluding which of a repository's own packages must be installed: those that do not work from the checkout alone."""

from dataclasses import replace
from pathlib import Path

from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.errors import BadInput
from envbuild.model.plan import Plan
from envbuild.project.files.package import is_package
from envbuild.project.readers.file_cache import FileCache

_MOST = 8


def conclude_local_packages(detection: Detection, evidence: Evidence) -> None:
    """Add each package that has an extension, and the whole if it needs installing, unless a file does that already."""
    tree = evidence.tree
    installed = {one.package.name: one.package.directory for one in detection.read_files().local_packages}
    for directory, why in list(_candidates(evidence).items())[:_MOST]:
        path = _written(directory.relative_to(tree.root).as_posix())
        try:
            package = (
                detection.read_files(replace(detection.given, files=(), packages=(), also=(path,)))
                .local_packages[0]
                .package
            )
        except BadInput as error:
            detection.doubts.append(f"{why}, and it was passed over. {error.message}")
            continue
        if package.name not in installed and package.name not in detection.given.without:
            installed[package.name] = package.directory
            detection.conclude("also", path, why)
        elif (twin := installed.get(package.name, package.directory)) != package.directory:
            detection.doubts.append(
                f"{path} and {_written(twin)} are both {package.name}, and only the latter is built."
            )


def withdraw_unbuildable(detection: Detection, plan: Plan) -> bool:
    """Take back the CUDA extensions that the plan cannot compile. Return whether there were any."""
    concluded = {one.value for one in detection.concluded("also")}
    environment, withdrawn = plan.environment, False
    for package in plan.lock_spec.user_packages.local_packages:
        path = _written(package.directory)
        # A whole project mostly has a path for the CPU, and a directory of kernels mostly has none.
        can_build = plan.lock_spec.toolchain or (package.directory == "." and not environment.gpu)
        if package.needs.language == "cuda" and path in concluded and not can_build:
            cause = f"envbuild has no nvcc for CUDA {environment.cuda}" if environment.gpu else "the plan has no GPU"
            detection.withdraw("also", path)
            detection.doubts.append(f"The CUDA extension in {path} is not built, since {cause}.")
            withdrawn = True
    return withdrawn


def _candidates(evidence: Evidence) -> dict[Path, str]:
    tree, found = evidence.tree, {}
    for script in (path for path in tree.sources if path.name == "setup.py" and str(path).isprintable()):
        if not tree.is_aside(script.parent / "-") and _has_extensions(script, tree.file_cache):
            found[script.parent] = f"{script.as_posix()} compiles an extension"
    below_src = (tree.parts(path) for path in tree.sources if path.name == "__init__.py")
    packages = [parts for parts in below_src if parts[0] == "src"]
    if is_package(tree.root) and packages and min(map(len, packages)) == 3:
        found.setdefault(tree.root, "its package lies in src/, where Python does not look")
    for entry in (entry for stated in evidence.documents.instructions for entry in stated.findings.paths):
        if entry.url in (".", "./") and is_package(tree.root):
            found.setdefault(tree.root, f"{entry.location} installs it")
    if evidence.code.console_scripts and is_package(tree.root):
        found.setdefault(tree.root, f"the command runs its script {evidence.code.console_scripts[0]}")
    return found


def _has_extensions(script: Path, file_cache: FileCache) -> bool:
    try:
        return file_cache.setup_script(script).has_extensions
    except (BadInput, OSError):
        return False


def _written(directory: str) -> str:
    return "." if directory == "." else f"./{directory}"
