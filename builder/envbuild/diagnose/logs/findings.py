"""The signs that a log shows, strongest first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from envbuild.diagnose.logs.catalog import STRONGEST_FIRST, Catalog, Sign
from envbuild.diagnose.logs.clues import Clues
from envbuild.diagnose.logs.phrases import ANY_EXCEPTION
from envbuild.diagnose.logs.search import Hit

Hits = Mapping[str, Sequence[Hit]]
"""The hits of each phrase, by its text."""


@dataclass(frozen=True)
class LogFinding:
    cause: str
    sign: Sign
    hit: Hit
    rank: int
    """0 is the strongest."""
    certain: bool


def strongest_findings(catalog: Catalog, hits: Hits, clues: Clues) -> list[LogFinding]:
    """One finding for each cause that shows. Equally strong ones stay in the catalog's order: roots first."""
    findings = _prefer_specific(list(_findings(catalog, hits, clues)))
    if exceptions := hits.get(ANY_EXCEPTION):
        findings = _doubt_bystanders(findings, ending=exceptions[0])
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
    """Replace each general finding by the strongest specific one on its line, if any, which takes over its rank.

    The shape tells that the line stopped the program; the wording tells why.
    """
    specific = [finding for finding in findings if not finding.sign.general and finding.sign.strength != "faint"]
    kept = []
    for finding in findings:
        rivals = [rival for rival in specific if finding.sign.general and _share_a_line(rival.hit, finding.hit)]
        if rivals:
            heir = min(rivals, key=lambda rival: rival.rank)
            kept.append(replace(heir, rank=min(heir.rank, finding.rank)))
        else:
            kept.append(finding)
    return kept


def _doubt_bystanders(findings: Sequence[LogFinding], ending: Hit) -> list[LogFinding]:
    """Make a guess of each finding that may have nothing to do with the exception on which the log ends.

    A cause that shows in that line stays certain. So does a fatal one elsewhere, unless the line has its own cause.
    """
    at_the_end = [finding for finding in findings if _share_a_line(finding.hit, ending)]
    causes = {finding.cause for finding in at_the_end}
    has_own_cause = any(finding.sign.strength == "fatal" for finding in at_the_end)
    kept = []
    for finding in findings:
        stands = finding.cause in causes or (finding.sign.strength == "fatal" and not has_own_cause)
        kept.append(finding if stands else replace(finding, certain=False))
    return kept


def _share_a_line(one: Hit, other: Hit) -> bool:
    return not set(map(str.strip, one.line.splitlines())).isdisjoint(map(str.strip, other.line.splitlines()))
