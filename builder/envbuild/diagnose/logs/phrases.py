"""The small language in which the data files quote a program.

A phrase is literal text, in which case, white space and quotation marks do not count, with four devices:
`(this|that|)` is a choice, `...` skips a short stretch, `{term}` is a named pattern whose text is kept, and `<slot>`
is the name of a module, file or symbol, which is kept as it was written.
A phrase that has a slot, or is ANY_EXCEPTION, is read together with the traceback above it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from envbuild.diagnose.logs.text import squeeze

ANY_EXCEPTION = "{exception}Error:"
SLOT = re.compile(r"<([a-z]+)>")
_DEVICE = re.compile(r"(\.\.\.|\{[a-z-]+\}|<[a-z]+>|\([^()]*\|[^()]*\))")
_GAP = b".{0,200}?"
_NAME = rb"[\w.+/\\-]{1,200}?"


@dataclass(frozen=True)
class Phrase:
    source: bytes
    needs: tuple[tuple[bytes, ...], ...]
    """Every match holds one text from each of these groups. Looking for them is far cheaper than the pattern."""
    slots: tuple[str, ...]
    leading_slot: str | None
    """A slot that opens the phrase. It is read backwards from the match, which keeps the pattern's start literal."""
    trailing_slot: str | None
    """A slot that ends the phrase, so that only the log's own layout tells where its name stops."""
    traced: bool
    """Whether its hits carry names, so that each may say something else."""

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(self.source)


def parse(text: str, terms: Mapping[str, str]) -> Phrase:
    """The phrase as a regular expression over squeezed text. `terms` holds the patterns that `{term}` may name."""
    slots = tuple(SLOT.findall(text))
    leading = SLOT.match(text)
    if leading:
        text = text[leading.end() :]
    source = b""
    needs = []
    for index, piece in enumerate(_DEVICE.split(text)):
        is_device = index % 2 == 1
        if is_device and piece == "...":
            source += _GAP
        elif is_device and piece.startswith("{"):
            source += b"(%s)" % terms[piece[1:-1]].encode()
        elif is_device and piece.startswith("<"):
            source += b"(?P%s%s)" % (piece.encode(), _NAME)
        else:
            choices = tuple(map(squeeze, piece[1:-1].split("|") if is_device else [piece]))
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
    """How well a group rules a window out: long texts, and few of them, do it best."""
    return min(map(len, choices)) / len(choices)
