"""Surveying the current folder: for `init`, and for `make` and `run` where there is no project file."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from builder.errors import BadInput, EnvbuildError, Refusal
from builder.inputs.files import read_files, usual_files
from builder.model.plan import Plan
from builder.place import one_line
from builder.project.goal import Goal
from builder.request import Request
from builder.resolve.planner import plan_request
from builder.services import Services
from builder.survey import Conclusion, Draft, gather, weigh
from builder.survey.releases import misfits, release_day

_A_GLANCE = 1000
"""The most Python files that are read only in order to warn."""


class _Remembered(msgspec.Struct):
    conclusions: list[Conclusion]
    doubts: list[str]
    questions: list[str]
    requirements: str
    """A digest of what the dependency files said."""


def survey(given: Request, services: Services) -> tuple[Draft, Plan]:
    """Survey the current folder, and return the settled draft with its plan. Nothing is written there."""
    from builder.project.settling import settle  # it loads all that locking needs

    here = Path.cwd()
    is_no_project = here in (Path.home(), Path(here.anchor))
    if is_no_project and not (given.specs or given.files):
        raise BadInput(
            f"{here} is not one project. Go into its directory, or name a framework such as tf==2.9 or torch."
        )
    evidence = gather(Path(), services.matrix, top_only=is_no_project)
    draft = weigh(evidence, given, services.matrix, services.machine)
    try:
        plan = settle(draft, evidence, services)
    except Refusal as refusal:
        if (request := draft.request).card != given.card:
            refusal.message = f"For this machine's {request.card} and driver {request.driver}: {refusal.message}"
        raise
    draft.doubts = list(dict.fromkeys(map(one_line, draft.doubts)))
    draft.questions = list(dict.fromkeys(map(one_line, draft.questions)))
    return draft, plan


def load_surveyed(options: Request, services: Services) -> Goal:
    """Plan for a folder with no project file. The survey is kept in the store until its dependency files change."""
    services.use_matrix(options.matrix)
    # Packages that one command adds, such as JupyterLab, go on top and leave the survey alone.
    added = Request(packages=options.packages, apt=options.apt, tools=options.tools)
    given = replace(options.without_payload(), packages=(), apt=(), tools=False)
    name = _store_name(given, services)
    draft = _recall(name, given, services)
    is_new = draft is None
    if draft is None:
        draft, _ = survey(given, services)
        if not (services.offline or draft.is_cut_short):
            kept = _Remembered(draft.conclusions, draft.doubts, draft.questions, _digest_of_files(draft.request))
            services.store.put([msgspec.json.encode(kept)], name)
    plan = plan_request(draft.request.overlaid(added), services.matrix)
    return Goal(plan, survey=draft, is_survey_new=is_new, folder=Path(), warnings=tuple(draft.doubts))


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


def _store_name(given: Request, services: Services) -> str:
    machine = services.machine
    key = [str(Path.cwd()), given.to_argv(), [card.name for card in machine.cards], machine.driver]
    return "survey-" + hashlib.sha256(ascii(key).encode()).hexdigest()


def _recall(name: str, given: Request, services: Services) -> Draft | None:
    if not (path := services.store.named(name)):
        return None
    with suppress(msgspec.DecodeError, OSError, EnvbuildError):
        kept = msgspec.json.decode(path.read_bytes(), type=_Remembered)
        draft = Draft(given, kept.conclusions, kept.doubts, kept.questions)
        if kept.requirements == _digest_of_files(draft.request):
            return draft
    return None


def _digest_of_files(request: Request) -> str:
    """Digest what a request's files ask for, and which other dependency files there are."""
    findings = read_files(request)
    lines = [*(entry.requirement for entry in findings.entries), *findings.indexes]
    lines += [one.package.folder for one in findings.own]
    return hashlib.sha256(ascii([lines, [*map(str, usual_files(Path()))]]).encode()).hexdigest()
