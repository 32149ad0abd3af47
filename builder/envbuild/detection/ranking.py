"""Choosing option values from the evidence, starting with the strongest evidence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from envbuild.detection.code import python_2_files
from envbuild.detection.dependency_files import choose_files
from envbuild.detection.evidence import Evidence
from envbuild.detection.local_packages import conclude_local_packages
from envbuild.detection.packages import PackageDetector
from envbuild.detection.releases import conclude_releases
from envbuild.detection.result import Detection
from envbuild.detection.tables import tables
from envbuild.errors import BadInput, Conflict
from envbuild.matrix import Matrix
from envbuild.matrix.gpus import find_gpu
from envbuild.matrix.versions import minor, numbers
from envbuild.model.location import some_of
from envbuild.model.machine import Machine
from envbuild.model.names import name_in
from envbuild.model.options import Options
from envbuild.project.files.report import left_out_lines
from envbuild.project.readers import devices
from envbuild.project.readers.findings import DependencyFiles
from envbuild.project.readers.interpret import Dependencies, interpret
from envbuild.project.readers.known import package_of
from envbuild.project.readers.overrides import with_overrides
from envbuild.project.readers.pythons import allowed
from envbuild.resolver.file_search import asks_for_cpu
from envbuild.resolver.parse import parse_options


def rank(evidence: Evidence, given: Options, matrix: Matrix, machine: Machine) -> Detection:
    """Detect a value for each option that `given` leaves open.

    The values may still conflict with each other or with the GPU. `reconcile` resolves those conflicts.
    """
    request = parse_options(given, matrix)
    detection = Detection(replace(given, directory=evidence.tree.root), file_cache=evidence.tree.file_cache)
    choose_files(detection, evidence, matrix, for_gpu=request.gpu or (bool(machine.gpus) and not asks_for_cpu(given)))
    conclude_local_packages(detection, evidence)
    files = detection.read_files()
    dependencies = _interpret(detection, files, matrix)

    _conclude_python(detection, evidence, files, matrix)
    pythons = [request.python] if request.python else allowed(files.entries, matrix.pythons, files.platform)
    # A README's Python version is often out of date, so it limits the releases only if the code's date is uncertain.
    if (stated := detection.concluded("python")) and not (evidence.written and evidence.written.is_certain):
        pythons = [stated[0].value]
    conclude_releases(detection, evidence, matrix, dependencies.frameworks, named=request.specs, pythons=pythons)
    if not (detection.options.specs or dependencies.frameworks):
        raise _no_framework(detection, evidence, files, matrix)
    _conclude_device(detection, dependencies.device, matrix, machine)
    planned = {line.framework for line in _interpret(detection, files, matrix).frameworks}
    planned.update(spec.framework for spec in parse_options(detection.options, matrix).specs)
    PackageDetector(detection, evidence, matrix, files, planned).conclude()
    if detection.options.gpu or detection.options.card or request.gpu:
        _conclude_compiler(detection, evidence, files)
    detection.warnings += _code_warnings(evidence)
    detection.questions += _unread_code(evidence)
    return detection


def _interpret(detection: Detection, files: DependencyFiles, matrix: Matrix) -> Dependencies:
    """Interpret the dependency files. If two lines ask for different versions of a package, use the later line."""
    while True:
        options = detection.options
        try:
            python = parse_options(options, matrix).python or _likely_python(files, matrix)
            return interpret(with_overrides(files, options, matrix), matrix, python)
        except Conflict as conflict:
            lines = [
                entry
                for entry in files.entries
                if entry.versions and conflict.contested in (entry.name, package_of(entry, matrix))
            ]
            if (
                detection.given.files
                or not lines
                or conflict.contested in map(name_in, (*options.packages, *options.also))
            ):
                raise
            why = f"{lines[0].location} and {lines[-1].location} ask for different versions, so the later line is used"
            detection.conclude("also", replace(lines[-1], name=conflict.contested or "").requirement, why)
            detection.warnings.append(f"{conflict.contested}: {why}.")


def _likely_python(files: DependencyFiles, matrix: Matrix) -> str:
    """Return a Python version with which to evaluate environment markers before a plan exists."""
    return (allowed(files.entries, matrix.pythons, files.platform) or matrix.pythons)[-1]


def _conclude_python(detection: Detection, evidence: Evidence, files: DependencyFiles, matrix: Matrix) -> None:
    if not any(entry.name == "python" and "==" in entry.versions for entry in files.entries):
        for python, why in _pythons_stated(evidence):
            if python in matrix.pythons and allowed(files.entries, [python], files.platform):
                detection.conclude("python", python, why)
                return


def _pythons_stated(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Yield each Python version that the repository names, with the evidence, the most reliable first."""
    path = evidence.tree.root / ".python-version"
    if path in evidence.tree.shallow and (match := re.match(r"\s*(3\.\d+)", evidence.tree.file_cache.text(path))):
        yield match[1], f"{path} says so"
    for instructions in evidence.documents.instructions:
        for entry in instructions.findings.entries:
            if entry.name == "python" and entry.versions.startswith("=="):
                yield minor(entry.versions.lstrip("=")), f"{entry.location} installs it"
    for mention in evidence.documents.mentions:
        if mention.name == "python" and not mention.is_minimum:
            yield minor(mention.version), f'{mention.location} says "{mention.location.text}"'


def _conclude_device(detection: Detection, hint: devices.DeviceHint | None, matrix: Matrix, machine: Machine) -> None:
    given = detection.given
    if asks_for_cpu(given) or (hint and not hint.gpu and not given.gpu):
        return
    if hint and hint.gpu:
        detection.conclude("gpu", "true", f"{hint.location} asks for a GPU")
    gpus = [gpu for gpu in machine.gpus if gpu.capability]
    if gpus and not (given.card or given.driver):
        gpu = max(gpus, key=lambda gpu: numbers(gpu.capability or ""))
        detection.conclude("card", _name_for(gpu.name, gpu.capability or "", matrix), "the newest GPU in this machine")
        if machine.driver:
            detection.conclude("driver", machine.driver, "this machine's driver")


def _name_for(name: str, capability: str, matrix: Matrix) -> str:
    """Return a value for --card: the GPU's name, or its compute capability if the matrix does not know that name."""
    with suppress(BadInput):
        if find_gpu(matrix, name)[0].capability == capability:
            return name
    return capability


def _conclude_compiler(detection: Detection, evidence: Evidence, files: DependencyFiles) -> None:
    """Turn on --devel if the code or one of its packages needs nvcc at run time."""
    listed = {entry.name for entry in files.entries if not entry.constraint} | set(map(name_in, detection.options.also))
    for name in sorted(tables().cuda_sources & listed):
        detection.warnings.append(f"{name} may have to be compiled, which can take an hour and needs nvcc.")
    for name in sorted(tables().need_nvcc & listed):
        detection.conclude("devel", "true", f"{name} needs nvcc at run time")
    for name, location in evidence.code.uses(evidence.code.core):
        if name in tables().compile_as_they_run:
            detection.conclude("devel", "true", f"{location} compiles an extension at run time")
            return


def _code_warnings(evidence: Evidence) -> Iterator[str]:
    if old := python_2_files(evidence.code):
        files = "1 file is" if len(old) == 1 else f"{len(old)} files are"
        yield (
            f"{files} written for Python 2 (see {old[0]}). envbuild supplies "
            "only Python 3, so convert the code first, for example with 2to3."
        )
    needed = (
        imported for imported in evidence.code.external_imports if imported.is_main and imported.timing == "always"
    )
    if imported := next((imported for imported in needed if imported.top_level in tables().other_frameworks), None):
        yield f"{imported.location} imports {imported.top_level}, a framework that envbuild does not support."


def _unread_code(evidence: Evidence) -> Iterator[str]:
    """Yield messages that name the code which was not read, and so did not influence the result."""
    yield from (f"{line}." for line in left_out_lines("Not read", evidence.tree.unread_code))
    if names := [path.as_posix() for path, source in evidence.code.sources.items() if source.is_unreadable]:
        yield f"Not read, because the files are damaged, unreadable or too large: {some_of(names)}."


def _no_framework(detection: Detection, evidence: Evidence, files: DependencyFiles, matrix: Matrix) -> BadInput:
    looked_at = [*map(str, (*detection.options.files, *detection.unused, *evidence.documents.read))]
    sources = len(evidence.code.sources)
    looked_at.append(f"the imports of {sources} Python file{'' if sources == 1 else 's'} and notebooks")
    names = ", ".join(name for name, framework in matrix.frameworks.items() if not framework.toolkit)
    sentences = [
        f"Found no framework in this directory (envbuild knows {names}). Looked at {', '.join(looked_at)}.",
        *detection.warnings,
        *_unread_code(evidence),
    ]
    if imported := next(
        (imported for imported in evidence.code.external_imports if imported.top_level in tables().other_frameworks),
        None,
    ):
        sentences.append(f"{imported.location} imports {imported.top_level}, which envbuild does not know.")
    if imported := next(
        (
            imported
            for imported in evidence.code.external_imports
            if imported.top_level in ("numba", "pycuda", "llama_cpp")
        ),
        None,
    ):
        sentences.append(
            f"{imported.location} imports {imported.top_level}. For CUDA with no framework, use the spec cuda."
        )
    if files.skipped_groups:
        group = files.skipped_groups[0]
        sentences.append(f'The framework may be in an optional group. To include one, use -f "{group}".')
    return BadInput(" ".join([*sentences, "Name a framework, such as tf==2.9 or torch, or a file with -f."]))
