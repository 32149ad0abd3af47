"""Tracing a refusal to the user's lines, and finding alternatives that leave the files as they are."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from builder.errors import Conflict, EnvbuildError, NoWheelForPython, Refusal
from builder.model.environment import Environment
from builder.place import Place
from builder.request import Request
from builder.resolve.file_search import FileSearch
from builder.resolve.parse import parse_options

_OFFERED = 3


def blame_lines(refusal: Refusal, search: FileSearch) -> None:
    """Give a refusal the lines that take part in it, and alternatives that read the same files."""
    culprits, loosened = _loosen_culprits(refusal, search)
    refusal.lines = tuple(place for place in _places(refusal, culprits, search) if place.line)

    offered = tuple(dict.fromkeys([*loosened, *with_files(refusal.alternatives, search)]))
    if offered:
        refusal.alternatives = offered[:_OFFERED]
    else:
        bare = replace(search.request, files=(), packages=(), also=(), without=())
        refusal.alternatives = tuple(_with_stack_of(other, bare) for other in refusal.alternatives)
        refusal.drops_files = True


def with_files(alternatives: Iterable[Request], search: FileSearch) -> tuple[Request, ...]:
    """Restate the solver's alternatives with the request's files. Each is planned before it is offered."""
    if not search.request.files:
        return tuple(alternatives)
    restated = (_restate(_with_stack_of(other, search.request), search) for other in alternatives)
    return tuple(filter(None, restated))


def _places(refusal: Refusal, culprits: set[str], search: FileSearch) -> Iterator[Place]:
    request, dependencies = search.request, search.dependencies(None)
    yield from (entry.place for entry in dependencies.packages if entry.requirement in culprits)
    for line in dependencies.frameworks:
        if not refusal.frameworks or line.framework in refusal.frameworks:
            yield line.entry.place
    if isinstance(refusal, NoWheelForPython) and not request.python:
        yield from (entry.place for entry in search.findings.entries if entry.name == "python")

    fields = {"specs"}
    if refusal.topic == "python":
        fields.add("python")
    if refusal.topic in ("cuda", "hardware"):
        fields.add("cuda")
    if not isinstance(refusal, Conflict):
        fields |= {"card", "driver"}
    yield from (place for (name, _), place in request.places.items() if name in fields)


def _with_stack_of(other: Request, request: Request) -> Request:
    """Return `request` with the frameworks, Python and hardware of another."""
    return replace(
        request,
        specs=other.specs,
        gpu=other.gpu,
        cpu=other.cpu,
        python=other.python,
        cuda=other.cuda,
        card=other.card,
        driver=other.driver,
    )


def _restate(request: Request, search: FileSearch) -> Request | None:
    """Find the least that must be added to a request for the files not to change its frameworks and CUDA."""
    try:
        aim = search.solver.solve(parse_options(replace(request, apt=()), search.solver.matrix)).environment
    except EnvbuildError:
        return None
    kept = {framework.name for framework in aim.frameworks}
    lines = search.dependencies(None).frameworks
    dropped = [line.package for line in lines if line.framework not in kept]
    if len(dropped) < len(lines):
        request = replace(request, without=(*request.without, *dict.fromkeys(dropped)))

    for variant in _ever_more_exact(request, aim):
        with suppress(EnvbuildError):
            got = search.with_request(variant).run().plan.environment
            if (got.frameworks, got.gpu) == (aim.frameworks, aim.gpu):
                return variant
    return None


def _ever_more_exact(request: Request, aim: Environment) -> Iterator[Request]:
    """Yield the request with more and more of `aim` spelled out, since what it leaves open the files would decide."""
    pinned = [f"{framework.name}=={framework.version}" for framework in aim.frameworks]
    exact_specs = (*pinned, *(spec for spec in request.specs if "=" not in spec))
    for variant in (
        request,
        replace(request, python=aim.python),
        replace(request, cuda=aim.cuda),
        replace(request, python=aim.python, cuda=aim.cuda),
    ):
        yield variant
        yield replace(variant, specs=exact_specs)


def _loosen_culprits(refusal: Refusal, search: FileSearch) -> tuple[set[str], list[Request]]:
    """Find every pin that breaks a bound, of which the solver tells one at a time; and a request without them."""
    culprits: set[str] = set()
    request, entries = search.request, search.dependencies(None).packages
    while new := set(refusal.culprits) - culprits:
        culprits |= new
        guilty = [entry for entry in entries if entry.requirement in new]
        places = {entry.place for entry in guilty}
        kept = [text for text in request.packages if request.place("packages", text) not in places]
        loose = dict.fromkeys(replace(entry, versions="").requirement for entry in guilty)
        request = replace(request, packages=(*kept, *loose))
        try:
            search.with_request(request).run()
        except Refusal as another:
            refusal = another
        else:
            return culprits, [request] if request.files else []
    return culprits, []
