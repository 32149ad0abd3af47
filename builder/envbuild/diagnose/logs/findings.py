"""Matches the phrases found in a log against the catalog of causes, and ranks the results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from envbuild.diagnose.logs.catalog import STRONGEST_FIRST, Catalog, Sign
from envbuild.diagnose.logs.clues import Clues
from envbuild.diagnose.logs.phrases import ANY_EXCEPTION
from envbuild.diagnose.logs.search import Hit

Hits = Mapping[str, Sequence[Hit]]
"""The places where each phrase occurs in the log, by the phrase's text."""


@dataclass(frozen=True)
class LogFinding:
    """A log line that matches one of the signs of a known cause."""

    cause: str
    sign: Sign
    hit: Hit
    rank: int
    """How weak the evidence is. 0 is the strongest."""
    certain: bool


def strongest_findings(catalog: Catalog, hits: Hits, clues: Clues) -> list[LogFinding]:
    """Return the strongest finding for each cause, strongest first.

    Equally strong findings keep the catalog's order, which puts root causes before their consequences.
    """
    findings = _prefer_specific(list(_findings(catalog, hits, clues)))
    if exceptions := hits.get(ANY_EXCEPTION):
        findings = _mark_unrelated_uncertain(findings, ending=exceptions[0])
    strongest: dict[str, LogFinding] = {}
    for finding in sorted(findings, key=lambda finding: (finding.rank, finding.sign.general)):
        strongest.setdefault(finding.cause, finding)
    return list(strongest.values())


def _findings(catalog: Catalog, hits: Hits, clues: Clues) -> Iterator[LogFinding]:
    for name, cause in catalog.causes.items():
        for sign in cause.signs:
            if not (clues.keys() >= set(sign.when) and clues.keys().isdisjoint(sign.unless)):
                continue
            for hit in (hit for text in sign.says for hit in hits.get(text, ())):
                if _names_fit(catalog, sign, hit.names):
                    yield LogFinding(name, sign, hit, STRONGEST_FIRST.index(sign.strength), sign.certain)


def _names_fit(catalog: Catalog, sign: Sign, names: Mapping[str, str]) -> bool:
    wanted = all(catalog.is_of_kind(names[slot], kind) for slot, kind in sign.where.items())
    return wanted and not any(catalog.is_of_kind(names[slot], kind) for slot, kind in sign.but.items())


def _prefer_specific(findings: Sequence[LogFinding]) -> list[LogFinding]:
    """Replace each general finding by the strongest specific finding on the same line, which inherits its rank.

    The general pattern shows that the line stopped the program, and the specific wording shows why.
    """
    specific = [finding for finding in findings if not finding.sign.general and finding.sign.strength != "faint"]
    kept = []
    for finding in findings:
        candidates = [
            candidate for candidate in specific if finding.sign.general and _share_a_line(candidate.hit, finding.hit)
        ]
        if candidates:
            best = min(candidates, key=lambda candidate: candidate.rank)
            kept.append(replace(best, rank=min(best.rank, finding.rank)))
        else:
            kept.append(finding)
    return kept


def _mark_unrelated_uncertain(findings: Sequence[LogFinding], ending: Hit) -> list[LogFinding]:
    """Mark findings as uncertain if they may be unrelated to the log's last exception, `ending`.

    A cause that appears in the exception's line stays certain. A fatal cause elsewhere also stays certain, unless the
    exception's line has a fatal cause of its own.
    """
    at_the_end = [finding for finding in findings if _share_a_line(finding.hit, ending)]
    causes = {finding.cause for finding in at_the_end}
    has_own_cause = any(finding.sign.strength == "fatal" for finding in at_the_end)
    kept = []
    for finding in findings:
        is_related = finding.cause in causes or (finding.sign.strength == "fatal" and not has_own_cause)
        kept.append(finding if is_related else replace(finding, certain=False))
    return kept


def _share_a_line(first: Hit, second: Hit) -> bool:
    return not set(map(str.strip, first.line.splitlines())).isdisjoint(map(str.strip, second.line.splitlines()))
