"""Loads the catalog of known failures from the YAML files in diagnose/data.

A cause is a reason for failure, and its signs are the log messages that point to it. A clue is a fact that a log states
about the machine or the build.
"""

import fnmatch
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar, get_args

import msgspec
from msgspec.structs import replace

from envbuild.diagnose.logs.phrases import Phrase, parse
from envbuild.util.yaml_files import load_table

Strength = Literal["fatal", "stated", "likely", "possible", "faint"]
STRONGEST_FIRST = get_args(Strength)
"""The strengths of a sign. A cause has the strength of its strongest sign in the log.

fatal     the program stopped, and the message has one cause
stated    the message has one cause, but the program may have gone on
likely    the usual cause of a message that has several
possible  another cause of such a message, or a problem that programs usually survive
faint     a consequence that follows from many causes
"""
_THEMES = (
    "container",
    "building",
    "installing",
    "importing",
    "driver",
    "card",
    "extensions",
    "libraries",
    "running",
    "host",
    "python",
    "system",
    "frameworks",
    "packages",
    "surroundings",
    "noise",
)
"""The files in data/causes. Among equally strong causes the first wins, so root causes come before consequences."""
Source = Literal["PyPI", "Debian"]
_File = TypeVar("_File")


class Sign(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A message that a log may contain, and how strongly it points to a cause."""

    strength: Strength
    says: tuple[str, ...] | str
    """The phrases (see phrases.py), any of which is a match. A string is the name of such a list in messages.yaml."""
    when: tuple[str, ...] = ()
    """The sign applies only if the log gives all of these clues."""
    unless: tuple[str, ...] = ()
    """The sign applies only if the log gives none of these clues."""
    where: dict[str, str] = {}
    """For each slot, the space-separated categories (see names.yaml) of which the captured name must be in one."""
    but: dict[str, str] = {}
    """For each slot, the categories that the captured name must not be in."""
    guess: bool = False
    """Whether the message also has other causes. The sign keeps its rank, but is not reported as certain."""
    general: bool = False
    """Whether the sign matches only the general form of a message.

    It is then a guess, and a specific sign on the same line replaces it.
    """
    summary: str | None = None
    """Replaces the cause's summary. Here and in `fix`, `<slot>` stands for the name that the slot captured."""
    fix: str | None = None
    lacks: str | None = None
    """The slot that names a missing module, file or program. If names.yaml lists its package, the fix names that."""

    @property
    def certain(self) -> bool:
        return self.strength in ("fatal", "stated") and not (self.guess or self.general)


class KnownCause(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A cause of failure in the catalog, with its advice and the log messages that point to it."""

    summary: str
    fix: str
    signs: tuple[Sign, ...]
    image: Literal["any", "native"] | None = None
    """Which image fixes the problem: `any` image that resolves, only one with `native` code for the GPU, or none."""


class _CausesFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    causes: dict[str, KnownCause]


class _MessagesFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    messages: dict[str, tuple[str, ...]]


class _CluesFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    terms: dict[str, str]
    clues: dict[str, tuple[str, ...]]


class _NamesFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    kinds: dict[str, str]
    providers: dict[Source, dict[str, str]]


@dataclass(frozen=True)
class Catalog:
    """The contents of all the data files, with the phrases compiled."""

    causes: dict[str, KnownCause]
    """The known causes by id, with root causes before their consequences."""
    clues: dict[str, tuple[str, ...]]
    phrases: dict[str, Phrase]
    kinds: dict[str, str]
    """The space-separated glob patterns of each category of names."""
    providers: dict[Source, dict[str, str]]
    """For PyPI and for Debian, the glob patterns of the names that each package provides."""

    def is_of_kind(self, name: str, kinds: str) -> bool:
        return any(_is_among(name, self.kinds[kind]) for kind in kinds.split())

    def provider(self, name: str) -> tuple[Source, str] | None:
        """Return the source and the package that provide a module, library, header or program, or None if unknown."""
        for source, packages in self.providers.items():
            for package, provided in packages.items():
                if _is_among(name, provided):
                    return source, package
        return None


@cache
def load_catalog() -> Catalog:
    messages = _read("messages.yaml", _MessagesFile).messages

    def spelled_out(sign: Sign) -> Sign:
        return replace(sign, says=messages[sign.says]) if isinstance(sign.says, str) else sign

    causes = {
        name: replace(cause, signs=tuple(map(spelled_out, cause.signs)))
        for theme in _THEMES
        for name, cause in _read(f"causes/{theme}.yaml", _CausesFile).causes.items()
    }
    context = _read("clues.yaml", _CluesFile)
    names = _read("names.yaml", _NamesFile)
    texts = [text for cause in causes.values() for sign in cause.signs for text in sign.says]
    texts += [text for says in context.clues.values() for text in says]
    phrases = {text: parse(text, context.terms) for text in texts}
    return Catalog(causes, context.clues, phrases, names.kinds, names.providers)


def _read(name: str, shape: type[_File]) -> _File:
    return msgspec.convert(load_table(Path(__file__).parents[1] / "data" / name), shape, strict=False)


def _is_among(name: str, patterns: str) -> bool:
    return re.match(_expression(patterns), name) is not None


@cache
def _expression(patterns: str) -> str:
    return "|".join(map(fnmatch.translate, patterns.split()))
