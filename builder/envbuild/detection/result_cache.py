"""The cache of detection results, for directories that have no envbuild.yaml.

A whole result stays valid until a file, the git history or the command changes. The evidence is then gathered again,
which needs no network. Reconciling it with the package indexes does need the network, so that is cached separately and
repeated only if the evidence has changed.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import msgspec

from envbuild.cache import records
from envbuild.detection import Conclusion, Detection, Evidence
from envbuild.detection.releases import frameworks_used, incompatibilities
from envbuild.detection.scanner import ProjectScanner
from envbuild.errors import EnvbuildError
from envbuild.model.options import Options
from envbuild.project.readers.files import usual_files
from envbuild.services import Services


class _CachedDetection(msgspec.Struct):
    conclusions: list[Conclusion]
    warnings: list[str]
    questions: list[str]
    requirements: str
    """A hash of the requirements in the dependency files, which may be outside the repository."""


class _CachedReconciliation(msgspec.Struct):
    reasons: list[str]
    """The evidence for each conclusion when it was cached. It is replaced on loading, to update its line numbers."""
    conclusions: list[Conclusion]
    added_warnings: list[str]
    added_questions: list[str]


def cached_detection(given: Options, scanner: ProjectScanner, services: Services) -> Detection | None:
    """Return the cached detection, or None if there is none or anything that it depends on has changed."""
    if cached := scanner.cached("detected", _key(given, scanner, services), _CachedDetection):
        given = replace(given, directory=scanner.root)
        detection = Detection(
            given, cached.conclusions, cached.warnings, cached.questions, file_cache=scanner.file_cache
        )
        with suppress(OSError, EnvbuildError):
            return detection if cached.requirements == _digest_of_files(detection) else None
    return None


def save_detection(detection: Detection, scanner: ProjectScanner, services: Services) -> None:
    cached = _CachedDetection(
        detection.conclusions, detection.warnings, detection.questions, _digest_of_files(detection)
    )
    scanner.save("detected", _key(detection.given, scanner, services), cached, [*usual_files(scanner.root)])


def reconcile_once(
    detection: Detection, evidence: Evidence, services: Services, reconcile: Callable[[], object]
) -> bool:
    """Update `detection` from a cached reconciliation, or else call `reconcile`. Return whether it was called."""
    root = evidence.tree.root
    name = records.name_for(
        "reconciled",
        [services.fingerprint, str(root.resolve()), str(root), _reconciliation_inputs(detection, evidence)],
    )
    reasons = [
        *(item.evidence for item in detection.conclusions),
        evidence.written.evidence if evidence.written else "",
    ]
    if cached := records.load(services.cache, name, _CachedReconciliation):
        reworded = dict(zip(cached.reasons, reasons, strict=True))
        detection.conclusions = [
            item._replace(evidence=reworded.get(item.evidence, item.evidence)) for item in cached.conclusions
        ]
        detection.warnings += [
            *cached.added_warnings,
            *incompatibilities(evidence, detection.plan(services.matrix)),
        ]
        detection.questions += cached.added_questions
        return False

    before = deepcopy(detection)
    reconcile()
    if not (services.offline or detection.network_failed):
        known = {*before.warnings, *incompatibilities(evidence, detection.plan(services.matrix))}
        warnings = [warning for warning in detection.warnings if warning not in known]
        questions = detection.questions[len(before.questions) :]
        records.save(services.cache, name, _CachedReconciliation(reasons, detection.conclusions, warnings, questions))
    return True


def _key(given: Options, scanner: ProjectScanner, services: Services) -> object:
    gpus = [(gpu.name, gpu.capability) for gpu in services.machine.gpus]
    return [given.to_argv(), gpus, services.machine.driver, scanner.history]


def _reconciliation_inputs(detection: Detection, evidence: Evidence) -> object:
    """Return everything that reconciliation depends on, leaving out the locations in the code."""
    written = evidence.written
    return [
        detection.given.to_argv(),
        [(item.option, item.value) for item in detection.conclusions],
        sorted(detection.guessed),
        detection.release_from,
        _digest_of_files(detection),
        written and (written.day, written.is_certain),
        sorted({item.top_level for item in evidence.code.external_imports}),
        [*frameworks_used(evidence, [])],
        sorted({(api.package, api.versions) for api in evidence.apis}),
        [(item.name, item.version) for item in evidence.documents.mentions if item.is_minimum],
    ]


def _digest_of_files(detection: Detection) -> str:
    """Hash the requirements in the chosen dependency files, and the names of the directory's other dependency files."""
    files = detection.read_files()
    entries = [(entry.requirement, entry.constraint, entry.conda) for entry in files.entries]
    packages = [(item.package.name, item.package.directory) for item in files.local_packages]
    others = [*map(str, usual_files(detection.given.directory))]
    return records.name_for("files", [entries, [*files.indexes], [*files.debian], packages, others])
