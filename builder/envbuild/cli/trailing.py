"""The words after `--`, for commands that pass them on only in some of their uses."""

from typing import Any, ClassVar

import typer
from typer.core import TyperCommand

_KEY = "envbuild.trailing"


class KeepsTrailing(TyperCommand):
    """Keeps them from the parser if one of `uses` comes before them. Otherwise `--` only ends the options."""

    uses: ClassVar[frozenset[str]]
    usage: ClassVar[str]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args and self.uses.intersection(args[: (cut := args.index("--"))]):
            ctx.meta[_KEY], args = tuple(args[cut + 1 :]), args[:cut]
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), self.usage]


def trailing_words(context: typer.Context) -> tuple[str, ...]:
    return tuple(context.meta.get(_KEY, ()))
