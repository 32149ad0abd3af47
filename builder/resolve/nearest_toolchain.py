"""What to offer for a plan that must compile CUDA code, and whose stack has no nvcc."""

from builder.inputs.files import read_files
from builder.matrix import Matrix
from builder.model.machine import Machine
from builder.model.plan import Plan
from builder.request import Request
from builder.resolve.alternatives import toolchain_alternatives
from builder.resolve.blame import with_files
from builder.resolve.file_search import FileSearch
from builder.resolve.parse import to_request
from builder.resolve.solver import Solver


def requests_with_toolchain(plan: Plan, matrix: Matrix, machine: Machine | None = None) -> tuple[Request, ...]:
    """Return the requests nearest to a plan's whose stacks have a toolchain. `machine` is this one, if it was read."""
    queries = toolchain_alternatives(matrix, plan.query, plan.query.target(machine))
    requests = tuple(to_request(query, matrix) for query in queries)
    if not plan.request:
        return requests
    solver = Solver(matrix, (lambda: machine) if machine else None)
    return with_files(requests, FileSearch(plan.request, read_files(plan.request), solver))
