"""Parsing for commands that pass the arguments after `--` to another program in only some of their modes."""

from typing import Any, ClassVar

import typer
from typer.core import TyperCommand

_KEY = "envbuild.trailing"


class KeepsTrailing(TyperCommand):
    """Sets aside the arguments after `--` if any of `uses` precedes it. Otherwise `--` only ends the options."""

    uses: ClassVar[frozenset[str]]
    """The arguments that select a mode in which the command passes arguments on."""
    usage: ClassVar[str]
    """The text that describes the trailing arguments in the usage line."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args and self.uses.intersection(args[: (cut := args.index("--"))]):
            ctx.meta[_KEY], args = tuple(args[cut + 1 :]), args[:cut]
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), self.usage]


def trailing_words(context: typer.Context) -> tuple[str, ...]:
    """Return the arguments after `--` that `KeepsTrailing` set aside."""
    return tuple(context.meta.get(_KEY, ()))
