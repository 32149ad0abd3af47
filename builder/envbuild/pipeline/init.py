"""`envbuild init`, which writes envbuild.yaml from the directory's detected requirements and this machine's GPU."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from envbuild.detection import Detection
from envbuild.errors import BadInput
from envbuild.model.machine import Machine
from envbuild.model.options import PROJECT_FILES, Options
from envbuild.model.plan import Plan
from envbuild.pipeline.detect import detect
from envbuild.project.readers.application import application_of
from envbuild.project.readers.project_file import project_text
from envbuild.services import Services
from envbuild.util.files import replace_file


@dataclass(frozen=True)
class NewProject:
    path: Path
    text: str
    options: Options
    plan: Plan
    detection: Detection
    advice: tuple[str, ...]


def init_project(given: Options, services: Services, *, force: bool) -> NewProject:
    """Write the project file, provided that its requirements can be resolved. `force` replaces an existing file."""
    path = next(
        (path for path in map(given.directory.joinpath, PROJECT_FILES) if path.exists()),
        given.directory / PROJECT_FILES[0],
    )
    if path.exists() and not force:
        raise BadInput(f"{path} already exists. Edit it, or replace it with --force.")
    application = application_of(given)
    for copied in given.copy:
        if not copied.exists():
            raise BadInput(f"--copy names {copied}, and there is no such file or directory. Fix the path.")
    services.use_matrix(given.matrix)
    relative = partial(_relative_to, given.directory)
    matrix = relative(given.matrix) if given.matrix else None
    files, copy = tuple(map(relative, given.files)), tuple(map(relative, given.copy))
    detection, plan = detect(replace(given, files=files, copy=copy, matrix=matrix), services, application)

    options = replace(detection.options, gpu=bool(plan.environment.gpu))
    comments = {(found.option, found.value): found.evidence for found in detection.conclusions}
    text = project_text(options, comments, [*detection.warnings, *detection.questions])
    replace_file(path, text.encode())
    return NewProject(path, text, options, plan, detection, tuple(_advice(options, detection.unused, services.machine)))


def _advice(options: Options, unused: list[Path], machine: Machine) -> Iterator[str]:
    for path in unused:
        yield f"{path} is not used. Add it under `files` if the project needs it."
    if machine.problem and not (options.cpu or options.card):
        yield f"nvidia-smi does not work ({machine.problem}). `envbuild doctor` says how to fix it."
    if options.gpu and not options.card:
        yield "No GPU was found on this machine. Set `card` to the GPU that you will train on."
    elif not (options.gpu or options.cpu or machine.gpus):
        yield "No GPU was found on this machine, so the image is for the CPU. `gpu: true` makes it a GPU image."


def _relative_to(directory: Path, path: Path) -> Path:
    absolute = directory.resolve()
    return path.relative_to(absolute) if path.is_relative_to(absolute) else path
