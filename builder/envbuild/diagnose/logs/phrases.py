"""Parses phrases, the patterns with which the data files describe log messages.

A phrase is literal text that ignores case, white space and quotation marks. It has four kinds of placeholder:
`(this|that|)` is a choice, `...` skips a short stretch of text, `{term}` captures a named regular expression, and
`<slot>` captures the name of a module, file or symbol as it was written.

If a phrase has a slot, or is ANY_EXCEPTION, the traceback above each match is read too.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from envbuild.diagnose.logs.text import squeeze

ANY_EXCEPTION = "{exception}Error:"
SLOT = re.compile(r"<([a-z]+)>")
_PLACEHOLDER = re.compile(r"(\.\.\.|\{[a-z-]+\}|<[a-z]+>|\([^()]*\|[^()]*\))")
_GAP = b".{0,200}?"
_NAME = rb"[\w.+/\\-]{1,200}?"


@dataclass(frozen=True)
class Phrase:
    """A phrase, compiled to a regular expression over the text that `text.squeeze` returns."""

    source: bytes
    needs: tuple[tuple[bytes, ...], ...]
    """Groups of literal strings. Every match contains one string from each group, which allows a fast first test."""
    slots: tuple[str, ...]
    leading_slot: str | None
    """The slot at the start of the phrase, if any.

    It is read backwards from the match, so that the regular expression starts with a literal and is fast.
    """
    trailing_slot: str | None
    """The slot at the end of the phrase, if any. The end of its value is found in the original text."""
    traced: bool
    """Whether matches capture names. Several matches are then kept, since each can name something different."""

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(self.source)


def parse(text: str, terms: Mapping[str, str]) -> Phrase:
    """Compile a phrase. `terms` has the regular expression for each name that `{term}` may use."""
    slots = tuple(SLOT.findall(text))
    leading = SLOT.match(text)
    if leading:
        text = text[leading.end() :]
    source = b""
    needs = []
    for index, piece in enumerate(_PLACEHOLDER.split(text)):
        is_placeholder = index % 2 == 1
        if is_placeholder and piece == "...":
            source += _GAP
        elif is_placeholder and piece.startswith("{"):
            source += b"(%s)" % terms[piece[1:-1]].encode()
        elif is_placeholder and piece.startswith("<"):
            source += b"(?P%s%s)" % (piece.encode(), _NAME)
        else:
            choices = tuple(map(squeeze, piece[1:-1].split("|") if is_placeholder else [piece]))
            source += b"(?:%s)" % b"|".join(map(re.escape, choices))
            if all(choices):
                needs.append(choices)
    needs.sort(key=_rarity, reverse=True)
    trailing = slots[-1] if slots and text.rstrip("'").endswith(f"<{slots[-1]}>") else None
    return Phrase(
        source,
        tuple(needs),
        slots,
        leading_slot=leading[1] if leading else None,
        trailing_slot=trailing,
        traced=bool(slots) or text == ANY_EXCEPTION,
    )


def _rarity(choices: tuple[bytes, ...]) -> float:
    """Score how unlikely a group of strings is to occur in a log. Fewer and longer strings score higher."""
    return min(map(len, choices)) / len(choices)
