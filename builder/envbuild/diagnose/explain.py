"""Finds the causes of a failure in its log."""

import io
from dataclasses import dataclass, replace
from functools import cache
from typing import TextIO

from envbuild.diagnose.logs.catalog import Catalog, load_catalog
from envbuild.diagnose.logs.clues import Clues, deduce
from envbuild.diagnose.logs.command import command_for
from envbuild.diagnose.logs.findings import Hits, LogFinding, strongest_findings
from envbuild.diagnose.logs.phrases import SLOT
from envbuild.diagnose.logs.search import search
from envbuild.matrix import load

HARMLESS = "harmless"
_MAX_RANK_GAP = 2
"""A cause that is more than this many ranks weaker than the strongest is treated as a side effect, and left out."""
_INSTALL_OPTIONS = {"PyPI": "--with", "Debian": "--apt"}

_matrix = cache(load)


@dataclass(frozen=True)
class Cause:
    """One cause of a failure, with the log line that shows it (`evidence`) and advice (`fix`)."""

    id: str
    summary: str
    evidence: str
    fix: str
    certain: bool
    """False if the log suggests this cause but does not prove it."""
    command: str | None = None
    """An `envbuild make` command for an image that fixes the problem.

    Only the first cause has one, and only if the log names enough versions.
    """


def explain(text: str) -> tuple[Cause, ...]:
    """Return the causes that a log shows, most likely first. The result is empty if the log is not recognised."""
    return explain_stream(io.StringIO(text, newline=None))


def explain_stream(log: TextIO) -> tuple[Cause, ...]:
    """Return the causes that a log shows, most likely first. The log is read in pieces, so it can be of any size."""
    catalog = load_catalog()
    found = search(log, catalog.phrases.values())
    hits = {text: found[phrase] for text, phrase in catalog.phrases.items() if phrase in found}
    clues = deduce(_stated_clues(catalog, hits), _matrix())
    findings = strongest_findings(catalog, hits, clues)

    problems = [finding for finding in findings if finding.cause != HARMLESS]
    if not problems:
        # Harmless messages next to an unexplained crash must not be reported as "nothing is wrong".
        return () if "crash" in clues else tuple(_cause(catalog, finding) for finding in findings)
    weakest = problems[0].rank + _MAX_RANK_GAP
    first, *others = (_cause(catalog, problem) for problem in problems if problem.rank <= weakest)
    if image := catalog.causes[first.id].image:
        first = replace(first, command=command_for(clues, _matrix(), native=image == "native"))
    return (first, *others)


def _stated_clues(catalog: Catalog, hits: Hits) -> Clues:
    stated = {}
    for name, says in catalog.clues.items():
        values = [hits[text][0].value for text in says if text in hits]
        if values:
            stated[name] = values[0]
    return stated


def _cause(catalog: Catalog, finding: LogFinding) -> Cause:
    """Describe a finding, filling the catalog's templates with the names from the log line."""
    known, sign, names = catalog.causes[finding.cause], finding.sign, finding.hit.names

    def filled(text: str) -> str:
        return SLOT.sub(lambda slot: names[slot[1]], text)

    fix = filled(sign.fix or known.fix)
    provider = catalog.provider(names[sign.lacks]) if sign.lacks else None
    if provider:
        source, package = provider
        command = f"envbuild make -f requirements.txt {_INSTALL_OPTIONS[source]} {package}"
        fix += f" The {source} package {package} provides it. To add that package to an image, run `{command}`."
    return Cause(finding.cause, filled(sign.summary or known.summary), finding.hit.line, fix, finding.certain)
