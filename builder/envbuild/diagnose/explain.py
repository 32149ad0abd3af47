"""From a log to its causes, likeliest first."""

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
_WORTH_A_MENTION = 2
"""A cause that is more steps weaker than the first is taken for its consequence."""
_ADDS_FROM = {"PyPI": "--with", "Debian": "--apt"}

_matrix = cache(load)


@dataclass(frozen=True)
class Cause:
    id: str
    summary: str
    evidence: str
    fix: str
    certain: bool
    """False where the log only points that way."""
    command: str | None = None
    """An `envbuild make` line that resolves: for the first cause, if an image cures it and the log says enough."""


def explain(text: str) -> tuple[Cause, ...]:
    """The causes that a log shows, likeliest first. None for a log that is not recognised."""
    return explain_stream(io.StringIO(text, newline=None))


def explain_stream(log: TextIO) -> tuple[Cause, ...]:
    """As `explain`, for a log of any size."""
    catalog = load_catalog()
    found = search(log, catalog.phrases.values())
    hits = {text: found[phrase] for text, phrase in catalog.phrases.items() if phrase in found}
    clues = deduce(_stated_clues(catalog, hits), _matrix())
    findings = strongest_findings(catalog, hits, clues)

    faults = [finding for finding in findings if finding.cause != HARMLESS]
    if not faults:
        # Noise beside a crash that we cannot explain must not read as "nothing is wrong".
        return () if "crash" in clues else tuple(_cause(catalog, finding) for finding in findings)
    weakest = faults[0].rank + _WORTH_A_MENTION
    first, *others = (_cause(catalog, fault) for fault in faults if fault.rank <= weakest)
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
    """The finding in words, with the names that its line gave."""
    known, sign, names = catalog.causes[finding.cause], finding.sign, finding.hit.names

    def filled(text: str) -> str:
        return SLOT.sub(lambda slot: names[slot[1]], text)

    fix = filled(sign.fix or known.fix)
    provider = catalog.provider(names[sign.lacks]) if sign.lacks else None
    if provider:
        source, package = provider
        command = f"envbuild make -f requirements.txt {_ADDS_FROM[source]} {package}"
        fix += f" On {source} it comes with {package}, which `{command}` puts in an image."
    return Cause(finding.cause, filled(sign.summary or known.summary), finding.hit.line, fix, finding.certain)
