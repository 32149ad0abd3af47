"""`envbuild init`: writing a project file from a survey of the folder, and this machine's card."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from builder.errors import BadInput
from builder.files import replace_file
from builder.inputs.payload import payload_of
from builder.inputs.project_file import project_text
from builder.model.machine import Machine
from builder.model.plan import Plan
from builder.project.surveying import survey
from builder.request import PROJECT_FILES, Request
from builder.services import Services
from builder.survey import Draft


@dataclass(frozen=True)
class NewProject:
    path: Path
    text: str
    request: Request
    plan: Plan
    draft: Draft
    advice: tuple[str, ...]


def init_project(given: Request, services: Services, *, force: bool) -> NewProject:
    """Write the current folder's project file, unless no plan answers it. `force` replaces one, under its own name."""
    path = next((path for path in map(Path, PROJECT_FILES) if path.exists()), Path(PROJECT_FILES[0]))
    if path.exists() and not force:
        raise BadInput(f"{path} is here already. Edit it, or replace it with --force.")
    payload = payload_of(given)
    for copied in given.copy:
        if not copied.exists():
            raise BadInput(f"--copy names {copied}, and there is no such file or directory. Fix the path.")
    services.use_matrix(given.matrix)
    matrix = _from_here(given.matrix) if given.matrix else None
    files, copy = tuple(map(_from_here, given.files)), tuple(map(_from_here, given.copy))
    draft, plan = survey(replace(given, files=files, copy=copy, matrix=matrix), services, payload)

    request = replace(draft.request, gpu=bool(plan.environment.gpu))
    comments = {(one.option, one.value): one.evidence for one in draft.conclusions}
    text = project_text(request, comments, [*draft.doubts, *draft.questions])
    replace_file(path, text.encode())
    return NewProject(path, text, request, plan, draft, tuple(_advice(request, draft.unused, services.machine)))


def _advice(request: Request, unused: list[Path], machine: Machine) -> Iterator[str]:
    for path in unused:
        yield f"{path} is not used. Add it under `files` if it belongs."
    if machine.problem and not (request.cpu or request.card):
        yield f"nvidia-smi does not work ({machine.problem}). `envbuild doctor` says how to fix it."
    if request.gpu and not request.card:
        yield "No card was found here. Name the one that will train under `card`, and the plan will suit it."
    elif not (request.gpu or request.cpu or machine.cards):
        yield "No card was found here, so the image is for the CPU. `gpu: true` makes it a GPU image."


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
