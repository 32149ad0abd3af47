"""From evidence to a draft of a request. The strongest evidence is weighed first."""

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
from envbuild.model.lock import name_in
from envbuild.model.machine import Machine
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
    """Fill in what `given` leaves open. The draft may still contradict itself, or not suit the card."""
    named = parse_options(given, matrix)
    detection = Detection(given, file_cache=evidence.tree.file_cache)
    choose_files(detection, evidence, matrix, for_gpu=named.gpu or (bool(machine.gpus) and not asks_for_cpu(given)))
    conclude_local_packages(detection, evidence)
    files = detection.read_files()
    dependencies = _interpret(detection, files, matrix)

    _conclude_python(detection, evidence, files, matrix)
    pythons = [named.python] if named.python else allowed(files.entries, matrix.pythons)
    # A README's Python is often that of the first commit, so a sure date outweighs it.
    if (stated := detection.concluded("python")) and not (evidence.written and evidence.written.is_sure):
        pythons = [stated[0].value]
    conclude_releases(detection, evidence, matrix, dependencies.frameworks, named=named.specs, pythons=pythons)
    if not (detection.options.specs or dependencies.frameworks):
        raise _no_framework(detection, evidence, files, matrix)
    _conclude_device(detection, dependencies.device, matrix, machine)
    planned = {line.framework for line in _interpret(detection, files, matrix).frameworks}
    planned.update(spec.framework for spec in parse_options(detection.options, matrix).specs)
    PackageDetector(detection, evidence, matrix, files, planned).conclude()
    if detection.options.gpu or detection.options.card or named.gpu:
        _conclude_compiler(detection, evidence, files)
    detection.doubts += _doubts(evidence)
    detection.questions += _unread(evidence)
    return detection


def _interpret(detection: Detection, files: DependencyFiles, matrix: Matrix) -> Dependencies:
    """Interpret the files. Where two lines ask for different versions of a package, the later one counts."""
    while True:
        options = detection.options
        try:
            python = parse_options(options, matrix).python or _likely_python(files, matrix)
            return interpret(with_overrides(files, options, matrix), matrix, python)
        except Conflict as conflict:
            lines = [
                one
                for one in files.entries
                if one.versions and conflict.contested in (one.name, package_of(one, matrix))
            ]
            if (
                detection.given.files
                or not lines
                or conflict.contested in map(name_in, (*options.packages, *options.also))
            ):
                raise
            why = f"{lines[0].location} and {lines[-1].location} disagree, and the later one counts"
            detection.conclude("also", replace(lines[-1], name=conflict.contested or "").requirement, why)
            detection.doubts.append(f"{conflict.contested}: {why}.")


def _likely_python(files: DependencyFiles, matrix: Matrix) -> str:
    return (allowed(files.entries, matrix.pythons) or matrix.pythons)[-1]


def _conclude_python(detection: Detection, evidence: Evidence, files: DependencyFiles, matrix: Matrix) -> None:
    if not any(entry.name == "python" and "==" in entry.versions for entry in files.entries):
        for python, why in _pythons_stated(evidence):
            if python in matrix.pythons and allowed(files.entries, [python]):
                detection.conclude("python", python, why)
                return


def _pythons_stated(evidence: Evidence) -> Iterator[tuple[str, str]]:
    path = evidence.tree.root / ".python-version"
    if path in evidence.tree.shallow and (match := re.match(r"\s*(3\.\d+)", evidence.tree.file_cache.text(path))):
        yield match[1], f"{path} says so"
    for instructions in evidence.documents.instructions:
        for entry in instructions.findings.entries:
            if entry.name == "python" and entry.versions.startswith("=="):
                yield minor(entry.versions.lstrip("=")), f"{entry.location} installs it"
    for mention in evidence.documents.mentions:
        if mention.name == "python" and not mention.is_floor:
            yield minor(mention.version), f'{mention.location} says "{mention.location.text}"'


def _conclude_device(detection: Detection, hint: devices.Hint | None, matrix: Matrix, machine: Machine) -> None:
    given = detection.given
    if asks_for_cpu(given) or (hint and not hint.gpu and not given.gpu):
        return
    if hint and hint.gpu:
        detection.conclude("gpu", "true", f"{hint.location} asks for a GPU")
    cards = [card for card in machine.gpus if card.capability]
    if cards and not (given.card or given.driver):
        card = max(cards, key=lambda card: numbers(card.capability or ""))
        detection.conclude("card", _name_for(card.name, card.capability or "", matrix), "this machine's newest")
        if machine.driver:
            detection.conclude("driver", machine.driver, "this machine's")


def _name_for(name: str, capability: str, matrix: Matrix) -> str:
    """Return a card's name if that leads back to its capability, as it does not for a card newer than the matrix."""
    with suppress(BadInput):
        if find_gpu(matrix, name)[0].capability == capability:
            return name
    return capability


def _conclude_compiler(detection: Detection, evidence: Evidence, files: DependencyFiles) -> None:
    listed = {entry.name for entry in files.entries if not entry.constraint} | set(map(name_in, detection.options.also))
    for name in sorted(tables().cuda_sources & listed):
        detection.doubts.append(f"{name} may have to be compiled, which can take an hour and needs nvcc in the plan.")
    for name in sorted(tables().need_nvcc & listed):
        detection.conclude("devel", "true", f"{name} needs nvcc beside it")
    for name, location in evidence.code.uses(evidence.code.core):
        if name in tables().compile_as_they_run:
            detection.conclude("devel", "true", f"{location} compiles an extension as it runs")
            return


def _doubts(evidence: Evidence) -> Iterator[str]:
    if old := python_2_files(evidence.code):
        files = "1 file is" if len(old) == 1 else f"{len(old)} files are"
        yield (
            f"{files} written for Python 2, as at {old[0]}. envbuild supplies "
            "only Python 3, so convert the code first, for example with 2to3."
        )
    needed = (one for one in evidence.code.outside if one.is_main and one.need == "always")
    if other := next((one for one in needed if one.top in tables().other_frameworks), None):
        yield f"{other.location} imports {other.top}, a framework that envbuild neither plans for nor trains with."


def _unread(evidence: Evidence) -> Iterator[str]:
    """Say which code had no part in the result."""
    yield from (f"{line}." for line in left_out_lines("Not read", evidence.tree.unread_code))
    if names := [path.as_posix() for path, source in evidence.code.sources.items() if source.is_unreadable]:
        yield f"Not read, since they are damaged, unreadable or too large: {some_of(names)}."


def _no_framework(detection: Detection, evidence: Evidence, files: DependencyFiles, matrix: Matrix) -> BadInput:
    looked_at = [*map(str, (*detection.options.files, *detection.unused, *evidence.documents.read))]
    sources = len(evidence.code.sources)
    looked_at.append(f"the imports of {sources} Python file{'' if sources == 1 else 's'} and notebooks")
    names = ", ".join(name for name, framework in matrix.frameworks.items() if not framework.toolkit)
    sentences = [
        f"Found none of {names} here. Looked at {', '.join(looked_at)}.",
        *detection.doubts,
        *_unread(evidence),
    ]
    if other := next((one for one in evidence.code.outside if one.top in tables().other_frameworks), None):
        sentences.append(f"{other.location} imports {other.top}, which envbuild does not know.")
    if other := next((one for one in evidence.code.outside if one.top in ("numba", "pycuda", "llama_cpp")), None):
        sentences.append(f"{other.location} imports {other.top}: the spec cuda gives it CUDA with no framework.")
    if files.skipped_groups:
        sentences.append(f'It may be in an optional group: -f "{files.skipped_groups[0]}" takes it.')
    return BadInput(" ".join([*sentences, "Name a framework, such as tf==2.9 or torch, or a file with -f."]))
