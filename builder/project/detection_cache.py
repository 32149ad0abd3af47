"""Caching the detection of a directory that has no project file, at two levels.

The whole result is valid until any file, the history or the command changes. After such a change the evidence is read
again, which needs no network. Reconciling it with the package indexes is repeated only if the evidence now differs.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import msgspec

from builder.errors import EnvbuildError
from builder.inputs.files import read_files, usual_files
from builder.request import Request
from builder.resolve.planner import plan_request
from builder.services import Services
from builder.store import answers
from builder.survey import Conclusion, Draft, Evidence
from builder.survey.releases import frameworks_used, misfits
from builder.survey.repository import Repository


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


def cached_draft(given: Request, repository: Repository, services: Services) -> Draft | None:
    """Return the last result, if nothing has changed since."""
    if kept := repository.cached("detected", _key(given, repository, services), _Detected):
        draft = Draft(given, kept.conclusions, kept.doubts, kept.questions)
        with suppress(OSError, EnvbuildError):
            return draft if kept.requirements == _digest_of_files(draft.request) else None
    return None


def save_draft(draft: Draft, repository: Repository, services: Services) -> None:
    kept = _Detected(draft.conclusions, draft.doubts, draft.questions, _digest_of_files(draft.request))
    repository.save("detected", _key(draft.given, repository, services), kept, [*usual_files(repository.root)])


def reconcile_once(draft: Draft, evidence: Evidence, services: Services, reconcile: Callable[[], object]) -> bool:
    """Repeat the changes that `reconcile` made to an equal draft, or else call it. Return whether it was called."""
    name = answers.name_for("reconciled", [services.fingerprint, str(Path.cwd()), _facts(draft, evidence)])
    reasons = [*(one.evidence for one in draft.conclusions), evidence.written.evidence if evidence.written else ""]
    if kept := answers.load(services.store, name, _Reconciled):
        reworded = dict(zip(kept.reasons, reasons, strict=True))
        draft.conclusions = [
            one._replace(evidence=reworded.get(one.evidence, one.evidence)) for one in kept.conclusions
        ]
        draft.doubts += [*kept.added_doubts, *misfits(evidence, plan_request(draft.request, services.matrix))]
        draft.questions += kept.added_questions
        return False

    before = deepcopy(draft)
    reconcile()
    if not (services.offline or draft.is_cut_short):
        known = {*before.doubts, *misfits(evidence, plan_request(draft.request, services.matrix))}
        doubts = [doubt for doubt in draft.doubts if doubt not in known]
        questions = draft.questions[len(before.questions) :]
        answers.save(services.store, name, _Reconciled(reasons, draft.conclusions, doubts, questions))
    return True


def _key(given: Request, repository: Repository, services: Services) -> object:
    cards = [(card.name, card.capability) for card in services.machine.cards]
    return [given.to_argv(), cards, services.machine.driver, repository.history]


def _facts(draft: Draft, evidence: Evidence) -> object:
    """Return all that reconciling depends on, without the places in the code where it was found."""
    written = evidence.written
    return [
        draft.given.to_argv(),
        [(one.option, one.value) for one in draft.conclusions],
        sorted(draft.guessed),
        draft.release_from,
        _digest_of_files(draft.request),
        written and (written.day, written.is_sure),
        sorted({one.top for one in evidence.code.outside}),
        [*frameworks_used(evidence, [])],
        sorted({(api.package, api.versions) for api in evidence.apis}),
        [(one.name, one.version) for one in evidence.documents.mentions if one.is_floor],
    ]


def _digest_of_files(request: Request) -> str:
    """Hash what a request's files ask for, and which other dependency files there are."""
    findings = read_files(request)
    entries = [(entry.requirement, entry.constraint, entry.conda) for entry in findings.entries]
    packages = [(one.package.name, one.package.folder) for one in findings.own]
    others = [*map(str, usual_files(Path()))]
    return answers.name_for("files", [entries, [*findings.indexes], [*findings.debian], packages, others])
