"""The resolver's entry point, which plans an environment for a set of options."""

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
    """Return the best plan for `options`, or raise a `ResolutionError` that suggests alternatives.

    If `read_machine` is given, a GPU request that names no GPU or driver is planned for this machine. The framework
    releases and the Python of `kept`, an existing environment, are reused wherever the options allow. `files` holds the
    contents of the dependency files, if the caller has already read them.
    """
    solver = FrameworkSolver(matrix, read_machine)
    if not has_files_or_packages(options):
        return solver.solve(parse_request(options, matrix))

    # A request that only names frameworks should not wait for the file readers to load.
    from envbuild.project.readers.files import read_files
    from envbuild.resolver.from_files import check_project_lines, plan_from_files

    check_project_lines(options, matrix)
    return plan_from_files(options, files or read_files(options), solver, kept)


def has_files_or_packages(options: Options) -> bool:
    """Return whether the options include dependency files or added packages, or come from envbuild.yaml."""
    return bool(options.files or options.packages or options.also or options.without or options.locations)
