"""Loading a directory that has no envbuild.yaml, by detecting its requirements from its code and documents."""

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
from envbuild.pipeline.imports import open_scanner
from envbuild.pipeline.project import FromDetection, Project
from envbuild.resolver.candidates import release_date
from envbuild.services import Services

_MAX_FILES_FOR_WARNING = 1000
"""The number of Python files that are read, at most, when the only purpose is a warning."""


def detect(options: Options, services: Services, job: Application | None = None) -> tuple[Detection, Plan]:
    """Detect what the options' directory and the job's command need, and return that with its plan."""
    evidence = _open(options, services, job).evidence
    detection = rank(evidence, options, services.matrix, services.machine)
    plan = _reconcile(detection, evidence, services)
    return _printable(detection), plan


def load_detected(
    options: Options, application: Application | None, services: Services, job: Application | None = None
) -> Project:
    """Load a project from the detected requirements of its directory, using the cached detection if it is current."""
    services.use_matrix(options.matrix)
    # Packages that one command adds, such as JupyterLab, go on top so that they do not invalidate the cached detection.
    added = Options(packages=options.packages, apt=options.apt, tools=options.tools, directory=options.directory)
    given = replace(options.without_application(), packages=(), apt=(), tools=False)
    scanner, is_new = _open(given, services, job or application), False
    if not (detection := cached_detection(given, scanner, services)):
        evidence = scanner.evidence
        detection = rank(evidence, given, services.matrix, services.machine)
        is_new = reconcile_once(detection, evidence, services, partial(_reconcile, detection, evidence, services))
        detection = _printable(detection)
        if not (is_new and (services.offline or detection.network_failed)):
            save_detection(detection, scanner, services)
    detected = replace(detection.options.overlaid(added), allowed_secrets=options.allowed_secrets)
    return Project(
        options=detected,
        root=options.directory,
        origin=FromDetection(detection, is_new),
        application=application,
        dependencies=detection.read_files(detected),
        scanner=scanner,
        services=services,
    )


def has_cached_detection(directory: Path, services: Services) -> bool:
    """Return whether `make` or `run` has already detected the requirements of the directory in its present state."""
    options = Options(directory=directory)
    return bool(cached_detection(options, _open(options, services, None), services))


def old_code_warnings(dependency_file: Path, plan: Plan, services: Services) -> Iterator[str]:
    """Yield a warning if the code beside a dependency file is too old for the framework release in the plan."""
    matrix = services.matrix
    with suppress(BadInput):
        evidence = gather(dependency_file.parent, matrix, _MAX_FILES_FOR_WARNING, plan.file_cache)
        problem = next(incompatibilities(evidence, plan), None)
        framework = plan.environment.frameworks[0]
        released = release_date(matrix, framework.name, framework.version)
        if not problem and (written := evidence.written) and (released - written.day).days > 365:
            problem = f"The code dates from {written.day}, and {framework.name} {framework.version} from {released}."
        if problem:
            yield (
                f"{problem} {dependency_file} does not pin a release. `envbuild init` finds the release that was "
                "current when the code was written."
            )


def _open(options: Options, services: Services, job: Application | None) -> ProjectScanner:
    directory = options.directory.resolve()
    if directory in (Path.home(), Path(directory.anchor)) and not (options.specs or options.files):
        raise BadInput(
            f"{directory} is not a project directory. Change to the project's directory, or name a framework such as "
            "tf==2.9 or torch."
        )
    return open_scanner(options.directory, services, job)


def _reconcile(detection: Detection, evidence: Evidence, services: Services) -> Plan:
    from envbuild.detection.reconcile import reconcile

    try:
        return reconcile(detection, evidence, services)
    except ResolutionError as error:
        if (options := detection.options).card != detection.given.card:
            message = f"For this machine's {options.card} and driver {options.driver}: {error.message}"
            raise error.updated(message=message) from None
        raise


def _printable(detection: Detection) -> Detection:
    warnings, questions = (
        list(dict.fromkeys(map(one_line, texts))) for texts in (detection.warnings, detection.questions)
    )
    return replace(detection, warnings=warnings, questions=questions)
