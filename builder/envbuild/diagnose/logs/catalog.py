"""The causes, clues and kinds of name in data/, checked and compiled."""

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
"""A cause is as strong as its strongest sign.

fatal     the program stopped, and the message has one cause
stated    the message has one cause, but the program may have gone on
likely    the usual cause of a message that has several
possible  another cause of such a message, or a fault that programs mostly survive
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
"""The files in data/causes/. Between equally strong causes the first wins, so roots stand before consequences."""
Source = Literal["PyPI", "Debian"]
_File = TypeVar("_File")


class Sign(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Something that a log may say, and how strongly that points to a cause."""

    strength: Strength
    says: tuple[str, ...] | str
    """Phrases (see phrases.py), any of which will do; or the name of such a list in messages.yaml."""
    when: tuple[str, ...] = ()
    """Clues that the log must all give."""
    unless: tuple[str, ...] = ()
    """Clues of which it must give none."""
    where: dict[str, str] = {}
    """For a slot, the kinds (see names.yaml) of which its name must be one, with spaces between them."""
    but: dict[str, str] = {}
    """The kinds of which it must be none."""
    guess: bool = False
    """It ranks as high as its strength says, but the message has other causes too."""
    general: bool = False
    """It goes by the shape of the message alone. It is a guess, and gives way to a sign that knows the very line."""
    summary: str | None = None
    """In place of the cause's own. Here and in `fix`, `<slot>` stands for the name in that slot."""
    fix: str | None = None
    lacks: str | None = None
    """The slot that names what is absent. The fix ends with the package that provides it, if names.yaml knows one."""

    @property
    def certain(self) -> bool:
        return self.strength in ("fatal", "stated") and not (self.guess or self.general)


class KnownCause(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    summary: str
    fix: str
    signs: tuple[Sign, ...]
    image: Literal["any", "native"] | None = None
    """Whether an image cures it: any that resolves, or only one with machine code for the card."""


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
    causes: dict[str, KnownCause]
    """Roots before their consequences."""
    clues: dict[str, tuple[str, ...]]
    phrases: dict[str, Phrase]
    kinds: dict[str, str]
    """Each kind of name, as shell patterns with spaces between them."""
    providers: dict[Source, dict[str, str]]
    """For each source of packages, its packages and the names that each provides, written as in `kinds`."""

    def is_of_kind(self, name: str, kinds: str) -> bool:
        return any(_is_among(name, self.kinds[kind]) for kind in kinds.split())

    def provider(self, name: str) -> tuple[Source, str] | None:
        """The source and the package that provide a module, library, header or program, where they are known."""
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
