"""What to offer for a plan that must compile CUDA code, and whose stack has no nvcc."""

from envbuild.matrix import Matrix
from envbuild.model.machine import Machine
from envbuild.model.options import Options
from envbuild.model.plan import Plan
from envbuild.project.readers.files import read_files
from envbuild.resolver.alternatives import toolchain_alternatives
from envbuild.resolver.blame import with_files
from envbuild.resolver.file_search import FileSearch
from envbuild.resolver.parse import to_options
from envbuild.resolver.solver import FrameworkSolver


def requests_with_toolchain(plan: Plan, matrix: Matrix, machine: Machine | None = None) -> tuple[Options, ...]:
    """Return the requests nearest to a plan's whose stacks have a toolchain. `machine` is this one, if it was read."""
    queries = toolchain_alternatives(matrix, plan.request, plan.request.target(machine))
    requests = tuple(to_options(request, matrix) for request in queries)
    if not plan.options:
        return requests
    solver = FrameworkSolver(matrix, (lambda: machine) if machine else None)
    return with_files(requests, FileSearch(plan.options, read_files(plan.options), solver))
