"""From evidence to a draft of a request. The strongest evidence is weighed first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from builder.checkout.report import left_out_lines
from builder.errors import BadInput, Conflict
from builder.inputs import devices
from builder.inputs.files import read_files
from builder.inputs.findings import Findings
from builder.inputs.interpret import Dependencies, interpret
from builder.inputs.known import package_of
from builder.inputs.overrides import with_overrides
from builder.inputs.pythons import allowed
from builder.inputs.text import read_text
from builder.matrix import Matrix
from builder.matrix.cards import find_card
from builder.matrix.versions import minor, numbers
from builder.model.lock import name_in
from builder.model.machine import Machine
from builder.place import some_of
from builder.request import Request
from builder.resolve.file_search import asks_for_cpu
from builder.resolve.parse import parse_options
from builder.survey.code import python_2_files
from builder.survey.draft import Draft
from builder.survey.evidence import Evidence
from builder.survey.listed import choose_files
from builder.survey.own import conclude_own_packages
from builder.survey.packages import Packages
from builder.survey.releases import conclude_releases
from builder.survey.tables import tables


def weigh(evidence: Evidence, given: Request, matrix: Matrix, machine: Machine) -> Draft:
    """Fill in what `given` leaves open. The draft may still contradict itself, or not suit the card."""
    named = parse_options(given, matrix)
    draft = Draft(given)
    choose_files(draft, evidence, matrix, for_gpu=named.gpu or (bool(machine.cards) and not asks_for_cpu(given)))
    conclude_own_packages(draft, evidence)
    files = read_files(draft.request)
    dependencies = _interpret(draft, files, matrix)

    _conclude_python(draft, evidence, files, matrix)
    pythons = [named.python] if named.python else allowed(files.entries, matrix.pythons)
    # A README's Python is often that of the first commit, so a sure date outweighs it.
    if (stated := draft.concluded("python")) and not (evidence.written and evidence.written.is_sure):
        pythons = [stated[0].value]
    conclude_releases(draft, evidence, matrix, dependencies.frameworks, named=named.specs, pythons=pythons)
    if not (draft.request.specs or dependencies.frameworks):
        raise _no_framework(draft, evidence, files, matrix)
    _conclude_device(draft, dependencies.device, matrix, machine)
    planned = {line.framework for line in _interpret(draft, files, matrix).frameworks}
    planned.update(spec.framework for spec in parse_options(draft.request, matrix).specs)
    Packages(draft, evidence, matrix, files, planned).conclude()
    if draft.request.gpu or draft.request.card or named.gpu:
        _conclude_compiler(draft, evidence, files)
    draft.doubts += _doubts(evidence)
    draft.questions += _unread(evidence)
    return draft


def _interpret(draft: Draft, files: Findings, matrix: Matrix) -> Dependencies:
    """Interpret the files. Where two lines ask for different versions of a package, the later one counts."""
    while True:
        request = draft.request
        try:
            python = parse_options(request, matrix).python or _likely_python(files, matrix)
            return interpret(with_overrides(files, request, matrix), matrix, python)
        except Conflict as conflict:
            lines = [
                one
                for one in files.entries
                if one.versions and conflict.contested in (one.name, package_of(one, matrix))
            ]
            if draft.given.files or not lines or conflict.contested in map(name_in, (*request.packages, *request.also)):
                raise
            why = f"{lines[0].place} and {lines[-1].place} disagree, and the later one counts"
            draft.conclude("also", replace(lines[-1], name=conflict.contested or "").requirement, why)
            draft.doubts.append(f"{conflict.contested}: {why}.")


def _likely_python(files: Findings, matrix: Matrix) -> str:
    return (allowed(files.entries, matrix.pythons) or matrix.pythons)[-1]


def _conclude_python(draft: Draft, evidence: Evidence, files: Findings, matrix: Matrix) -> None:
    if not any(entry.name == "python" and "==" in entry.versions for entry in files.entries):
        for python, why in _pythons_stated(evidence):
            if python in matrix.pythons and allowed(files.entries, [python]):
                draft.conclude("python", python, why)
                return


def _pythons_stated(evidence: Evidence) -> Iterator[tuple[str, str]]:
    path = evidence.tree.root / ".python-version"
    if path in evidence.tree.shallow and (match := re.match(r"\s*(3\.\d+)", read_text(path))):
        yield match[1], f"{path} says so"
    for instructions in evidence.documents.instructions:
        for entry in instructions.findings.entries:
            if entry.name == "python" and entry.versions.startswith("=="):
                yield minor(entry.versions.lstrip("=")), f"{entry.place} installs it"
    for mention in evidence.documents.mentions:
        if mention.name == "python" and not mention.is_floor:
            yield minor(mention.version), f'{mention.place} says "{mention.place.text}"'


def _conclude_device(draft: Draft, hint: devices.Hint | None, matrix: Matrix, machine: Machine) -> None:
    given = draft.given
    if asks_for_cpu(given) or (hint and not hint.gpu and not given.gpu):
        return
    if hint and hint.gpu:
        draft.conclude("gpu", "true", f"{hint.place} asks for a GPU")
    cards = [card for card in machine.cards if card.capability]
    if cards and not (given.card or given.driver):
        card = max(cards, key=lambda card: numbers(card.capability or ""))
        draft.conclude("card", _name_for(card.name, card.capability or "", matrix), "this machine's newest")
        if machine.driver:
            draft.conclude("driver", machine.driver, "this machine's")


def _name_for(name: str, capability: str, matrix: Matrix) -> str:
    """Return a card's name if that leads back to its capability, as it does not for a card newer than the matrix."""
    with suppress(BadInput):
        if find_card(matrix, name)[0].capability == capability:
            return name
    return capability


def _conclude_compiler(draft: Draft, evidence: Evidence, files: Findings) -> None:
    listed = {entry.name for entry in files.entries if not entry.constraint} | set(map(name_in, draft.request.also))
    for name in sorted(tables().cuda_sources & listed):
        draft.doubts.append(f"{name} may have to be compiled, which can take an hour and needs nvcc in the plan.")
    for name in sorted(tables().need_nvcc & listed):
        draft.conclude("devel", "true", f"{name} needs nvcc beside it")
    for name, place in evidence.code.uses(evidence.code.core):
        if name in tables().compile_as_they_run:
            draft.conclude("devel", "true", f"{place} compiles an extension as it runs")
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
        yield f"{other.place} imports {other.top}, a framework that envbuild neither plans for nor trains with."


def _unread(evidence: Evidence) -> Iterator[str]:
    """Say which code had no part in the result."""
    yield from (f"{line}." for line in left_out_lines("Not read", evidence.tree.unread_code))
    if names := [path.as_posix() for path, source in evidence.code.sources.items() if source.is_unreadable]:
        yield f"Not read, since they are damaged, unreadable or too large: {some_of(names)}."


def _no_framework(draft: Draft, evidence: Evidence, files: Findings, matrix: Matrix) -> BadInput:
    looked_at = [*map(str, (*draft.request.files, *draft.unused, *evidence.documents.read))]
    sources = len(evidence.code.sources)
    looked_at.append(f"the imports of {sources} Python file{'' if sources == 1 else 's'} and notebooks")
    names = ", ".join(name for name, framework in matrix.frameworks.items() if not framework.toolkit)
    sentences = [f"Found none of {names} here. Looked at {', '.join(looked_at)}.", *draft.doubts, *_unread(evidence)]
    if other := next((one for one in evidence.code.outside if one.top in tables().other_frameworks), None):
        sentences.append(f"{other.place} imports {other.top}, which envbuild does not know.")
    if other := next((one for one in evidence.code.outside if one.top in ("numba", "pycuda", "llama_cpp")), None):
        sentences.append(f"{other.place} imports {other.top}: the spec cuda gives it CUDA with no framework.")
    if files.skipped_groups:
        sentences.append(f'It may be in an optional group: -f "{files.skipped_groups[0]}" takes it.')
    return BadInput(" ".join([*sentences, "Name a framework, such as tf==2.9 or torch, or a file with -f."]))
