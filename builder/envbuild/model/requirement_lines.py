"""Repairing the malformed requirements in old packages' metadata, which uv and pip 24.1 or later reject."""

import re

from packaging.requirements import InvalidRequirement, Requirement

_LINE = re.compile(r"\s*(?P<name>[\w.-]+(?:\[[^]]*])?)\s*\(?(?P<versions>[<>=!~][^;)]*)\)?\s*(?P<marker>;.*)?")
_BOUND = re.compile(r"[<>]=?\s*\d+(\.\d+)*")


def standard(line: str) -> str | None:
    """Return a requirement in valid PEP 508 syntax, or None if it cannot be repaired.

    Only the numeric part of a malformed version bound is kept: `pytz (>=2011k)` becomes `pytz>=2011`.
    """
    if _is_valid(line):
        return line
    if not (parts := _LINE.fullmatch(line)):
        return None
    clauses = [_clause(text.strip()) for text in parts["versions"].split(",")]
    repaired = parts["name"] + ",".join(filter(None, clauses)) + (parts["marker"] or "")
    return repaired if _is_valid(repaired) else None


def _clause(text: str) -> str | None:
    if _is_valid(f"name{text}"):
        return text
    return bound[0] if (bound := _BOUND.match(text)) else None


def _is_valid(line: str) -> bool:
    try:
        Requirement(line)
    except InvalidRequirement:
        return False
    return True
