"""Surveying the current folder: for `init`, and for `make` and `run` where there is no project file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from builder.errors import BadInput, Refusal
from builder.model.payload import Payload
from builder.model.plan import Plan
from builder.place import one_line
from builder.project.detection_cache import cached_draft, reconcile_once, save_draft
from builder.project.goal import Goal
from builder.project.imports import open_repository
from builder.request import Request
from builder.resolve.planner import plan_request
from builder.services import Services
from builder.survey import Draft, Evidence, gather, weigh
from builder.survey.releases import misfits, release_day
from builder.survey.repository import Repository

_A_GLANCE = 1000
"""The most Python files that are read only in order to warn."""


def survey(given: Request, services: Services, job: Payload | None = None) -> tuple[Draft, Plan]:
    """Detect what the current directory and the job's command need. Return the reconciled draft with its plan."""
    evidence = _open(given, services, job).evidence
    draft = weigh(evidence, given, services.matrix, services.machine)
    plan = _reconcile(draft, evidence, services)
    return _printable(draft), plan


def load_surveyed(options: Request, services: Services, job: Payload | None = None) -> Goal:
    """Plan for a directory with no project file. `job` has the command that will run there, and its variables."""
    services.use_matrix(options.matrix)
    # Packages that one command adds, such as JupyterLab, go on top and leave the survey alone.
    added = Request(packages=options.packages, apt=options.apt, tools=options.tools)
    given = replace(options.without_payload(), packages=(), apt=(), tools=False)
    repository, is_new = _open(given, services, job), False
    if not (draft := cached_draft(given, repository, services)):
        evidence = repository.evidence
        draft = weigh(evidence, given, services.matrix, services.machine)
        is_new = reconcile_once(draft, evidence, services, partial(_reconcile, draft, evidence, services))
        draft = _printable(draft)
        if not (is_new and (services.offline or draft.is_cut_short)):
            save_draft(draft, repository, services)
    plan = plan_request(draft.request.overlaid(added), services.matrix)
    return Goal(
        plan, survey=draft, is_survey_new=is_new, repository=repository, folder=Path(), warnings=tuple(draft.doubts)
    )


def has_cached_detection(services: Services) -> bool:
    """Return whether a plain `make` or `run` has detected the current directory as it is now."""
    return bool(cached_draft(Request(), _open(Request(), services, None), services))


def _open(given: Request, services: Services, job: Payload | None) -> Repository:
    here = Path.cwd()
    if here in (Path.home(), Path(here.anchor)) and not (given.specs or given.files):
        raise BadInput(
            f"{here} is not one project. Go into its directory, or name a framework such as tf==2.9 or torch."
        )
    return open_repository(Path(), services, job)


def _reconcile(draft: Draft, evidence: Evidence, services: Services) -> Plan:
    from builder.project.settling import settle  # it loads all that locking needs

    try:
        return settle(draft, evidence, services)
    except Refusal as refusal:
        if (request := draft.request).card != draft.given.card:
            refusal.message = f"For this machine's {request.card} and driver {request.driver}: {refusal.message}"
        raise


def _printable(draft: Draft) -> Draft:
    doubts, questions = (list(dict.fromkeys(map(one_line, texts))) for texts in (draft.doubts, draft.questions))
    return replace(draft, doubts=doubts, questions=questions)


def old_code_warnings(request: Request, plan: Plan, services: Services) -> Iterator[str]:
    """Warn if a file leaves its framework open, and the code beside it is too old for the release that it gets."""
    matrix = services.matrix
    with suppress(BadInput):
        evidence = gather(request.files[0].parent, matrix, _A_GLANCE)
        found = next(misfits(evidence, plan), None)
        framework = plan.environment.frameworks[0]
        released = release_day(matrix, framework.name, framework.version)
        if not found and (written := evidence.written) and (released - written.day).days > 365:
            found = f"The code is of {written.day}, and {framework.name} {framework.version} is of {released}."
        if found:
            yield f"{found} {request.files[0]} leaves the release open; `envbuild init` finds that of the code's time."
