"""Caching the detection of a directory that has no project file, at two levels.

The whole result is valid until any file, the history or the command changes. After such a change the evidence is read
again, which needs no network. Reconciling it with the package indexes is repeated only if the evidence now differs.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import msgspec

from envbuild.cache import answers
from envbuild.detection import Conclusion, Detection, Evidence
from envbuild.detection.releases import frameworks_used, incompatibilities
from envbuild.detection.scanner import ProjectScanner
from envbuild.errors import EnvbuildError
from envbuild.model.options import Options
from envbuild.project.readers.files import usual_files
from envbuild.services import Services


class _Detected(msgspec.Struct):
    conclusions: list[Conclusion]
    doubts: list[str]
    questions: list[str]
    requirements: str
    """A hash of what the dependency files said. They may lie outside the repository."""


class _Reconciled(msgspec.Struct):
    reasons: list[str]
    """The evidence, as it was worded then. Its line numbers are replaced with today's."""
    conclusions: list[Conclusion]
    added_doubts: list[str]
    added_questions: list[str]


def cached_detection(given: Options, repository: ProjectScanner, services: Services) -> Detection | None:
    """Return the last result, if nothing has changed since."""
    if kept := repository.cached("detected", _key(given, repository, services), _Detected):
        detection = Detection(
            given, kept.conclusions, kept.doubts, kept.questions, file_cache=repository.tree.file_cache
        )
        with suppress(OSError, EnvbuildError):
            return detection if kept.requirements == _digest_of_files(detection) else None
    return None


def save_detection(detection: Detection, repository: ProjectScanner, services: Services) -> None:
    kept = _Detected(detection.conclusions, detection.doubts, detection.questions, _digest_of_files(detection))
    repository.save("detected", _key(detection.given, repository, services), kept, [*usual_files(repository.root)])


def reconcile_once(
    detection: Detection, evidence: Evidence, services: Services, reconcile: Callable[[], object]
) -> bool:
    """Repeat the changes that `reconcile` made to an equal draft, or else call it. Return whether it was called."""
    name = answers.name_for("reconciled", [services.fingerprint, str(Path.cwd()), _facts(detection, evidence)])
    reasons = [*(one.evidence for one in detection.conclusions), evidence.written.evidence if evidence.written else ""]
    if kept := answers.load(services.cache, name, _Reconciled):
        reworded = dict(zip(kept.reasons, reasons, strict=True))
        detection.conclusions = [
            one._replace(evidence=reworded.get(one.evidence, one.evidence)) for one in kept.conclusions
        ]
        detection.doubts += [
            *kept.added_doubts,
            *incompatibilities(evidence, detection.plan(services.matrix)),
        ]
        detection.questions += kept.added_questions
        return False

    before = deepcopy(detection)
    reconcile()
    if not (services.offline or detection.is_cut_short):
        known = {*before.doubts, *incompatibilities(evidence, detection.plan(services.matrix))}
        doubts = [doubt for doubt in detection.doubts if doubt not in known]
        questions = detection.questions[len(before.questions) :]
        answers.save(services.cache, name, _Reconciled(reasons, detection.conclusions, doubts, questions))
    return True


def _key(given: Options, repository: ProjectScanner, services: Services) -> object:
    cards = [(card.name, card.capability) for card in services.machine.gpus]
    return [given.to_argv(), cards, services.machine.driver, repository.history]


def _facts(detection: Detection, evidence: Evidence) -> object:
    """Return all that reconciling depends on, without the places in the code where it was found."""
    written = evidence.written
    return [
        detection.given.to_argv(),
        [(one.option, one.value) for one in detection.conclusions],
        sorted(detection.guessed),
        detection.release_from,
        _digest_of_files(detection),
        written and (written.day, written.is_sure),
        sorted({one.top for one in evidence.code.outside}),
        [*frameworks_used(evidence, [])],
        sorted({(api.package, api.versions) for api in evidence.apis}),
        [(one.name, one.version) for one in evidence.documents.mentions if one.is_floor],
    ]


def _digest_of_files(detection: Detection) -> str:
    """Hash what a request's files ask for, and which other dependency files there are."""
    findings = detection.read_files()
    entries = [(entry.requirement, entry.constraint, entry.conda) for entry in findings.entries]
    packages = [(one.package.name, one.package.directory) for one in findings.local_packages]
    others = [*map(str, usual_files(Path()))]
    return answers.name_for("files", [entries, [*findings.indexes], [*findings.debian], packages, others])
