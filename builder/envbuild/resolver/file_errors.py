"""Tracing a refusal to the user's lines, and finding alternatives that leave the files as they are."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from envbuild.errors import Conflict, EnvbuildError, NoWheelForPython, ResolutionError
from envbuild.model.environment import Environment
from envbuild.model.location import Location
from envbuild.model.options import Options
from envbuild.resolver.file_search import FileSearch
from envbuild.resolver.parse import parse_options

_OFFERED = 3


def blame_lines(refusal: ResolutionError, search: FileSearch) -> ResolutionError:
    """Return the error with the lines that cause it, and with alternatives that use the same files."""
    culprits, loosened = _loosen_culprits(refusal, search)
    lines = tuple(location for location in _locations(refusal, culprits, search) if location.line)

    if offered := tuple(dict.fromkeys([*loosened, *with_files(refusal.alternatives, search)])):
        return refusal.updated(lines=lines, alternatives=offered[:_OFFERED])
    bare = replace(search.options, files=(), packages=(), also=(), without=())
    without_files = tuple(_with_stack_of(other, bare) for other in refusal.alternatives)
    return refusal.updated(lines=lines, alternatives=without_files, drops_files=True)


def with_files(alternatives: Iterable[Options], search: FileSearch) -> tuple[Options, ...]:
    """Restate the solver's alternatives with the request's files. Each is planned before it is offered."""
    if not search.options.files:
        return tuple(alternatives)
    restated = (_restate(_with_stack_of(other, search.options), search) for other in alternatives)
    return tuple(filter(None, restated))


def _locations(refusal: ResolutionError, culprits: set[str], search: FileSearch) -> Iterator[Location]:
    options, dependencies = search.options, search.dependencies(None)
    yield from (entry.location for entry in dependencies.packages if entry.requirement in culprits)
    for line in dependencies.frameworks:
        if not refusal.frameworks or line.framework in refusal.frameworks:
            yield line.entry.location
    if isinstance(refusal, NoWheelForPython) and not options.python:
        yield from (entry.location for entry in search.findings.entries if entry.name == "python")

    fields = {"specs"}
    if refusal.topic == "python":
        fields.add("python")
    if refusal.topic in ("cuda", "hardware"):
        fields.add("cuda")
    if not isinstance(refusal, Conflict):
        fields |= {"card", "driver"}
    yield from (location for (name, _), location in options.locations.items() if name in fields)


def _with_stack_of(other: Options, options: Options) -> Options:
    """Return `request` with the frameworks, Python and hardware of another."""
    return replace(
        options,
        specs=other.specs,
        gpu=other.gpu,
        cpu=other.cpu,
        python=other.python,
        cuda=other.cuda,
        card=other.card,
        driver=other.driver,
    )


def _restate(options: Options, search: FileSearch) -> Options | None:
    """Find the least that must be added to a request for the files not to change its frameworks and CUDA."""
    try:
        aim = search.solver.solve(parse_options(replace(options, apt=()), search.solver.matrix)).environment
    except EnvbuildError:
        return None
    kept = {framework.name for framework in aim.frameworks}
    lines = search.dependencies(None).frameworks
    dropped = [line.package for line in lines if line.framework not in kept]
    if len(dropped) < len(lines):
        options = replace(options, without=(*options.without, *dict.fromkeys(dropped)))

    for variant in _ever_more_exact(options, aim):
        with suppress(EnvbuildError):
            got = search.with_request_options(variant).run().plan.environment
            if (got.frameworks, got.gpu) == (aim.frameworks, aim.gpu):
                return variant
    return None


def _ever_more_exact(options: Options, aim: Environment) -> Iterator[Options]:
    """Yield the request with more and more of `aim` spelled out, since what it leaves open the files would decide."""
    pinned = [f"{framework.name}=={framework.version}" for framework in aim.frameworks]
    exact_specs = (*pinned, *(spec for spec in options.specs if "=" not in spec))
    for variant in (
        options,
        replace(options, python=aim.python),
        replace(options, cuda=aim.cuda),
        replace(options, python=aim.python, cuda=aim.cuda),
    ):
        yield variant
        yield replace(variant, specs=exact_specs)


def _loosen_culprits(refusal: ResolutionError, search: FileSearch) -> tuple[set[str], list[Options]]:
    """Find every pin that breaks a bound, of which the solver tells one at a time; and a request without them."""
    culprits: set[str] = set()
    options, entries = search.options, search.dependencies(None).packages
    while new := set(refusal.culprits) - culprits:
        culprits |= new
        guilty = [entry for entry in entries if entry.requirement in new]
        locations = {entry.location for entry in guilty}
        kept = [text for text in options.packages if options.location("packages", text) not in locations]
        loose = dict.fromkeys(replace(entry, versions="").requirement for entry in guilty)
        options = replace(options, packages=(*kept, *loose))
        try:
            search.with_request_options(options).run()
        except ResolutionError as another:
            refusal = another
        else:
            return culprits, [options] if options.files else []
    return culprits, []
