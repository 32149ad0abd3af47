"""Requirements in old packages' metadata, which pip read until 24.1 and uv never has."""

import re

from packaging.requirements import InvalidRequirement, Requirement

_LINE = re.compile(r"\s*(?P<name>[\w.-]+(?:\[[^]]*])?)\s*\(?(?P<versions>[<>=!~][^;)]*)\)?\s*(?P<marker>;.*)?")
_BOUND = re.compile(r"[<>]=?\s*\d+(\.\d+)*")


def standard(line: str) -> str | None:
    """The line if it is valid, else with only the numbers of its odd bounds: `pytz (>=2011k)` gives `pytz>=2011`."""
    if _is_valid(line):
        return line
    if not (parts := _LINE.fullmatch(line)):
        return None
    clauses = [_clause(text.strip()) for text in parts["versions"].split(",")]
    mended = parts["name"] + ",".join(filter(None, clauses)) + (parts["marker"] or "")
    return mended if _is_valid(mended) else None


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
