"""Detecting which of a repository's local packages must be installed, because importing from the checkout fails."""

from dataclasses import replace
from pathlib import Path

from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.errors import BadInput
from envbuild.model.plan import Plan
from envbuild.project.files.package import is_package
from envbuild.project.readers.file_cache import FileCache

_MAX_PACKAGES = 8


def conclude_local_packages(detection: Detection, evidence: Evidence) -> None:
    """Add each local package that needs installing, unless a dependency file already installs it."""
    tree = evidence.tree
    installed = {local.package.name: local.package.directory for local in detection.read_files().local_packages}
    for directory, why in list(_candidates(evidence).items())[:_MAX_PACKAGES]:
        path = _as_option(directory.relative_to(tree.root).as_posix())
        try:
            files = detection.read_files(replace(detection.given, files=(), packages=(), also=(path,)))
        except BadInput as error:
            detection.warnings.append(f"{why}, but that package was skipped. {error.message}")
            continue
        package = files.local_packages[0].package
        if package.name not in installed and package.name not in detection.given.without:
            installed[package.name] = package.directory
            detection.conclude("also", path, why)
        elif (other_directory := installed.get(package.name, package.directory)) != package.directory:
            detection.warnings.append(
                f"{path} and {_as_option(other_directory)} both define {package.name}. Only the second is built."
            )


def withdraw_unbuildable(detection: Detection, plan: Plan) -> bool:
    """Remove the detected CUDA extensions that the plan cannot compile. Return whether any was removed."""
    concluded = {conclusion.value for conclusion in detection.concluded("also")}
    environment, withdrawn = plan.environment, False
    for package in plan.lock_spec.user_packages.local_packages:
        path = _as_option(package.directory)
        # A whole project can usually be built for the CPU alone, but a directory of CUDA kernels usually cannot.
        can_build = plan.lock_spec.toolchain or (package.directory == "." and not environment.gpu)
        if package.needs.language == "cuda" and path in concluded and not can_build:
            cause = f"envbuild has no nvcc for CUDA {environment.cuda}" if environment.gpu else "the plan has no GPU"
            detection.withdraw("also", path)
            detection.warnings.append(f"The CUDA extension in {path} is not built, since {cause}.")
            withdrawn = True
    return withdrawn


def _candidates(evidence: Evidence) -> dict[Path, str]:
    """Return the directories of the local packages that need installing, each with the reason."""
    tree, found = evidence.tree, {}
    for script in (path for path in tree.sources if path.name == "setup.py" and str(path).isprintable()):
        if not tree.is_auxiliary(script.parent / "-") and _has_extensions(script, tree.file_cache):
            found[script.parent] = f"{script.as_posix()} compiles an extension"
    below_src = (tree.parts(path) for path in tree.sources if path.name == "__init__.py")
    packages = [parts for parts in below_src if parts[0] == "src"]
    if is_package(tree.root) and packages and min(map(len, packages)) == 3:
        found.setdefault(tree.root, "the package is in src/, so it must be installed to be imported")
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


def _as_option(directory: str) -> str:
    return "." if directory == "." else f"./{directory}"
