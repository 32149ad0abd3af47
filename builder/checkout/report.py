"""Telling the user which files were left out."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from builder.checkout.listing import Reason
from builder.place import one_line

_MOST_SHOWN = 12
_EXPLANATIONS: dict[Reason, str] = {
    "secret": "they look like secrets",
    "hidden": "they are hidden",
    "link": "they are links to files that are not included",
    "unreadable": "they are unreadable",
    "data": "they look like datasets or results",
    "ignored": "git ignores them",
    "dockerignore": ".dockerignore names them",
    "generated": "they belong to tools",
}


def left_out_lines(heading: str, left_out: Mapping[PurePosixPath, Reason]) -> Iterator[str]:
    """Yield one line for each reason, such as "Not copied, since they are hidden: .vscode"."""
    for reason, explanation in _EXPLANATIONS.items():
        if names := [name for name, given in left_out.items() if given == reason]:
            yield f"{heading}, since {explanation}: {some_of(names if reason == 'secret' else _grouped(names))}"


def some_of(names: Sequence[object]) -> str:
    """Join the first few names, and count the rest."""
    more = f" and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else ""
    return ", ".join(one_line(str(name)) for name in names[:_MOST_SHOWN]) + more


def _grouped(names: Collection[PurePosixPath]) -> list[str]:
    """Count a name that recurs, such as __pycache__, and the files of a directory that has many."""
    by_name, by_parent = Counter(name.name for name in names), Counter(name.parent for name in names)

    def label(name: PurePosixPath) -> str:
        if by_name[name.name] > 2:
            return f"{name.name} ({by_name[name.name]})"
        is_crowded = name.parent.parts and by_parent[name.parent] > _MOST_SHOWN
        return f"{by_parent[name.parent]} in {name.parent}/" if is_crowded else str(name)

    return list(dict.fromkeys(map(label, names)))
