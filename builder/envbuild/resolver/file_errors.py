"""Tracing a resolution error to lines of the user's files, and suggesting options that work without editing them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from envbuild.errors import Conflict, EnvbuildError, NoWheelForPython, ResolutionError
from envbuild.model.environment import Environment
from envbuild.model.location import Location
from envbuild.model.options import Options
from envbuild.resolver.file_search import FileSearch
from envbuild.resolver.parse import parse_options

_MAX_ALTERNATIVES = 3


def explain_with_lines(error: ResolutionError, search: FileSearch) -> ResolutionError:
    """Return a copy of the error with the lines that cause it, and with alternatives that use the same files."""
    culprits, unpinned = _unpin_culprits(error, search)
    lines = tuple(location for location in _locations(error, culprits, search) if location.line)

    if alternatives := tuple(dict.fromkeys([*unpinned, *with_files(error.alternatives, search)])):
        return error.updated(lines=lines, alternatives=alternatives[:_MAX_ALTERNATIVES])
    bare = replace(search.options, files=(), packages=(), also=(), without=())
    without_files = tuple(_with_versions_of(other, bare) for other in error.alternatives)
    return error.updated(lines=lines, alternatives=without_files, drops_files=True)


def with_files(alternatives: Iterable[Options], search: FileSearch) -> tuple[Options, ...]:
    """Rewrite alternatives so that they keep the user's dependency files. Any that then fails to plan is dropped."""
    if not search.options.files:
        return tuple(alternatives)
    restated = (_restate(_with_versions_of(other, search.options), search) for other in alternatives)
    return tuple(filter(None, restated))


def _locations(error: ResolutionError, culprits: set[str], search: FileSearch) -> Iterator[Location]:
    options, dependencies = search.options, search.dependencies(None)
    yield from (entry.location for entry in dependencies.packages if entry.requirement in culprits)
    for line in dependencies.frameworks:
        if not error.frameworks or line.framework in error.frameworks:
            yield line.entry.location
    if isinstance(error, NoWheelForPython) and not options.python:
        yield from (entry.location for entry in search.findings.entries if entry.name == "python")

    fields = {"specs"}
    if error.topic == "python":
        fields.add("python")
    if error.topic in ("cuda", "hardware"):
        fields.add("cuda")
    if not isinstance(error, Conflict):
        fields |= {"card", "driver"}
    yield from (location for (name, _), location in options.locations.items() if name in fields)


def _with_versions_of(other: Options, options: Options) -> Options:
    """Return `options` with the frameworks, Python, CUDA and hardware of `other`."""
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
    """Add as little as possible to `options` so that the files cannot change their frameworks or CUDA.

    Return None if no addition achieves that.
    """
    try:
        target = search.solver.solve(parse_options(replace(options, apt=()), search.solver.matrix)).environment
    except EnvbuildError:
        return None
    kept = {framework.name for framework in target.frameworks}
    lines = search.dependencies(None).frameworks
    dropped = [line.package for line in lines if line.framework not in kept]
    if len(dropped) < len(lines):
        options = replace(options, without=(*options.without, *dict.fromkeys(dropped)))

    for variant in _increasingly_specific(options, target):
        with suppress(EnvbuildError):
            result = search.with_options(variant).run().plan.environment
            if (result.frameworks, result.gpu) == (target.frameworks, target.gpu):
                return variant
    return None


def _increasingly_specific(options: Options, target: Environment) -> Iterator[Options]:
    """Yield `options` with more and more of `target` made explicit, since the files decide whatever is left open."""
    pinned = [f"{framework.name}=={framework.version}" for framework in target.frameworks]
    exact_specs = (*pinned, *(spec for spec in options.specs if "=" not in spec))
    for variant in (
        options,
        replace(options, python=target.python),
        replace(options, cuda=target.cuda),
        replace(options, python=target.python, cuda=target.cuda),
    ):
        yield variant
        yield replace(variant, specs=exact_specs)


def _unpin_culprits(error: ResolutionError, search: FileSearch) -> tuple[set[str], list[Options]]:
    """Return all the user's pins that conflict with the frameworks, and options that unpin them if those work.

    The solver reports only one conflict at a time, so this plans repeatedly.
    """
    culprits: set[str] = set()
    options, entries = search.options, search.dependencies(None).packages
    while new := set(error.culprits) - culprits:
        culprits |= new
        conflicting = [entry for entry in entries if entry.requirement in new]
        locations = {entry.location for entry in conflicting}
        kept = [text for text in options.packages if options.location("packages", text) not in locations]
        unpinned = dict.fromkeys(replace(entry, versions="").requirement for entry in conflicting)
        options = replace(options, packages=(*kept, *unpinned))
        try:
            search.with_options(options).run()
        except ResolutionError as next_error:
            error = next_error
        else:
            return culprits, [options] if options.files else []
    return culprits, []
