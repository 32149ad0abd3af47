"""From a request to a plan."""

from typing import TYPE_CHECKING

from envbuild.matrix import Matrix
from envbuild.model.environment import Environment
from envbuild.model.options import Options
from envbuild.model.plan import Plan
from envbuild.resolver.parse import parse_request
from envbuild.resolver.solver import FrameworkSolver, ReadMachine

if TYPE_CHECKING:
    from envbuild.project.readers.findings import DependencyFiles


def plan_request(
    options: Options,
    matrix: Matrix,
    *,
    read_machine: ReadMachine | None = None,
    kept: Environment | None = None,
    files: "DependencyFiles | None" = None,
) -> Plan:
    """Plan for a request, or raise a refusal with alternatives.

    With `read_machine`, a GPU request that names no hardware is planned for this machine's. The releases and the
    Python of `kept`, an earlier answer, stay wherever the request allows them. `files` are the request's own, if they
    have been read already.
    """
    solver = FrameworkSolver(matrix, read_machine)
    if not has_lines(options):
        return solver.solve(parse_request(options, matrix))

    # A plain request does not wait for the readers to load.
    from envbuild.project.readers.files import read_files
    from envbuild.resolver.from_files import check_project_lines, plan_from_files

    check_project_lines(options, matrix)
    return plan_from_files(options, files or read_files(options), solver, kept)


def has_lines(options: Options) -> bool:
    """Whether a request has files, packages or a project file, whose lines must be weighed against each other."""
    return bool(options.files or options.packages or options.also or options.without or options.locations)
