"""Surveying the current directory: for `init`, and for `make` and `run` where there is no project file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from envbuild.detection import Detection, Evidence, gather, rank
from envbuild.detection.releases import incompatibilities
from envbuild.detection.result_cache import cached_detection, reconcile_once, save_detection
from envbuild.detection.scanner import ProjectScanner
from envbuild.errors import BadInput, ResolutionError
from envbuild.model.application import Application
from envbuild.model.location import one_line
from envbuild.model.options import Options
from envbuild.model.plan import Plan
from envbuild.pipeline.goal import Goal
from envbuild.pipeline.imports import open_repository
from envbuild.resolver.candidates import release_date
from envbuild.resolver.planner import plan_request
from envbuild.services import Services

_A_GLANCE = 1000
"""The most Python files that are read only in order to warn."""


def survey(given: Options, services: Services, job: Application | None = None) -> tuple[Detection, Plan]:
    """Detect what the current directory and the job's command need. Return the reconciled draft with its plan."""
    evidence = _open(given, services, job).evidence
    detection = rank(evidence, given, services.matrix, services.machine)
    plan = _reconcile(detection, evidence, services)
    return _printable(detection), plan


def load_surveyed(options: Options, services: Services, job: Application | None = None) -> Goal:
    """Plan for a directory with no project file. `job` has the command that will run there, and its variables."""
    services.use_matrix(options.matrix)
    # Packages that one command adds, such as JupyterLab, go on top and leave the survey alone.
    added = Options(packages=options.packages, apt=options.apt, tools=options.tools)
    given = replace(options.without_application(), packages=(), apt=(), tools=False)
    repository, is_new = _open(given, services, job), False
    if not (detection := cached_detection(given, repository, services)):
        evidence = repository.evidence
        detection = rank(evidence, given, services.matrix, services.machine)
        is_new = reconcile_once(detection, evidence, services, partial(_reconcile, detection, evidence, services))
        detection = _printable(detection)
        if not (is_new and (services.offline or detection.is_cut_short)):
            save_detection(detection, repository, services)
    plan = plan_request(detection.options.overlaid(added), services.matrix)
    return Goal(
        plan,
        survey=detection,
        is_survey_new=is_new,
        repository=repository,
        directory=Path(),
        warnings=tuple(detection.doubts),
    )


def has_cached_detection(services: Services) -> bool:
    """Return whether a plain `make` or `run` has detected the current directory as it is now."""
    return bool(cached_detection(Options(), _open(Options(), services, None), services))


def _open(given: Options, services: Services, job: Application | None) -> ProjectScanner:
    here = Path.cwd()
    if here in (Path.home(), Path(here.anchor)) and not (given.specs or given.files):
        raise BadInput(
            f"{here} is not one project. Go into its directory, or name a framework such as tf==2.9 or torch."
        )
    return open_repository(Path(), services, job)


def _reconcile(detection: Detection, evidence: Evidence, services: Services) -> Plan:
    from envbuild.detection.reconcile import reconcile  # it loads all that locking needs

    try:
        return reconcile(detection, evidence, services)
    except ResolutionError as refusal:
        if (options := detection.options).card != detection.given.card:
            message = f"For this machine's {options.card} and driver {options.driver}: {refusal.message}"
            raise refusal.updated(message=message) from None
        raise


def _printable(detection: Detection) -> Detection:
    doubts, questions = (list(dict.fromkeys(map(one_line, texts))) for texts in (detection.doubts, detection.questions))
    return replace(detection, doubts=doubts, questions=questions)


def old_code_warnings(options: Options, plan: Plan, services: Services) -> Iterator[str]:
    """Warn if a file leaves its framework open, and the code beside it is too old for the release that it gets."""
    matrix = services.matrix
    with suppress(BadInput):
        evidence = gather(options.files[0].parent, matrix, _A_GLANCE)
        found = next(incompatibilities(evidence, plan), None)
        framework = plan.environment.frameworks[0]
        released = release_date(matrix, framework.name, framework.version)
        if not found and (written := evidence.written) and (released - written.day).days > 365:
            found = f"The code is of {written.day}, and {framework.name} {framework.version} is of {released}."
        if found:
            yield f"{found} {options.files[0]} leaves the release open; `envbuild init` finds that of the code's time."
