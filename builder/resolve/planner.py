"""From a request to a plan."""

from typing import TYPE_CHECKING

from builder.matrix import Matrix
from builder.model.environment import Environment
from builder.model.plan import Plan
from builder.request import Request
from builder.resolve.parse import parse_request
from builder.resolve.solver import ReadMachine, Solver

if TYPE_CHECKING:
    from builder.inputs.findings import Findings


def plan_request(
    request: Request,
    matrix: Matrix,
    *,
    read_machine: ReadMachine | None = None,
    kept: Environment | None = None,
    files: "Findings | None" = None,
) -> Plan:
    """Plan for a request, or raise a refusal with alternatives.

    With `read_machine`, a GPU request that names no hardware is planned for this machine's. The releases and the
    Python of `kept`, an earlier answer, stay wherever the request allows them. `files` are the request's own, if they
    have been read already.
    """
    solver = Solver(matrix, read_machine)
    if not has_lines(request):
        return solver.solve(parse_request(request, matrix))

    # A plain request does not wait for the readers to load.
    from builder.inputs.files import read_files
    from builder.resolve.from_files import check_project_lines, plan_from_files

    check_project_lines(request, matrix)
    return plan_from_files(request, files or read_files(request), solver, kept)


def has_lines(request: Request) -> bool:
    """Whether a request has files, packages or a project file, whose lines must be weighed against each other."""
    return bool(request.files or request.packages or request.also or request.without or request.places)
