"""Searches a log for many phrases in one pass."""

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TextIO

from envbuild.diagnose.logs.frames import PROJECT, being_imported, owner_of, packages_before
from envbuild.diagnose.logs.phrases import Phrase
from envbuild.diagnose.logs.text import Window, windows

_KEPT = 8
"""How many matches to keep of a phrase that captures names. The last ones are kept, since they ended the program."""


@dataclass(frozen=True)
class Hit:
    """One match of a phrase in a log."""

    line: str
    value: str
    """The text that the phrase's `{term}` placeholders captured, joined by dots."""
    names: Mapping[str, str]
    """The name that each `<slot>` captured, and some derived names.

    `package` and `owner` are the top-level package and the provider of the `module` slot. `caller` is the innermost
    other package in the traceback, and `imported` is the package whose import raised the error. See frames.py.
    """


def search(log: TextIO, phrases: Iterable[Phrase]) -> dict[Phrase, list[Hit]]:
    """Return the matches of each phrase: the last few, latest first, if it captures names, and otherwise the first."""
    pending = set(phrases)
    hits: dict[Phrase, list[Hit]] = {}
    for window in windows(log):
        for phrase in _worth_trying(pending, window):
            if phrase.traced:
                latest = deque(phrase.pattern.finditer(window.squeezed), maxlen=_KEPT)
                found = [_hit(window, phrase, match) for match in reversed(latest)]
                hits[phrase] = (found + hits.get(phrase, []))[:_KEPT]
            elif match := phrase.pattern.search(window.squeezed):
                hits[phrase] = [_hit(window, phrase, match)]
                pending.remove(phrase)
    return hits


def _worth_trying(phrases: Iterable[Phrase], window: Window) -> list[Phrase]:
    @cache
    def holds(text: bytes) -> bool:
        return text in window.squeezed

    # Each phrase's first group is its rarest, and rules out nearly all of them.
    likely = [phrase for phrase in phrases if any(map(holds, phrase.needs[0]))]
    return [phrase for phrase in likely if all(any(map(holds, group)) for group in phrase.needs)]


def _hit(window: Window, phrase: Phrase, match: re.Match[bytes]) -> Hit:
    line = window.quote(*match.span())
    if not phrase.traced:
        return Hit(line, b".".join(match.groups()).decode(), {})
    names = {slot: window.name_between(*match.span(slot)) for slot in match.groupdict()}
    if phrase.trailing_slot:
        names[phrase.trailing_slot] = window.name_at(match.start(phrase.trailing_slot))
    if phrase.leading_slot:
        names[phrase.leading_slot] = window.name_at(max(0, match.start() - 1))
    if "module" in names:
        names["package"] = names["module"].partition(".")[0]
        names["owner"] = owner_of(names["package"], window.squeezed, match.start("module"))
    own = names.get("package", "").lower()
    callers = (package for package in packages_before(window.squeezed, match.start()) if package != own)
    names["caller"] = next(callers, PROJECT)
    names["imported"] = being_imported(window.squeezed, match.start())
    return Hit(line, "", names)
