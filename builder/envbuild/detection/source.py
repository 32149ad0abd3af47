"""What one script or notebook imports and uses.

It is scanned, not parsed: that is several times faster, and reads Python 2 and broken files as well.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from envbuild.util.text import read_text

Need = Literal["always", "when-called", "optional"]
"""Whether a line runs as its file is imported, only in a function, or only under an `if` or a `try`."""

_LARGEST_SCRIPT = 20_000_000
"""A larger script is generated data. A notebook has no limit, since its size is in its outputs."""
_NOT_CODE = re.compile(
    r'''#[^\n]*+|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|"(?:[^"\\\n]++|\\.)*+"?'''
    r"""|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|'(?:[^'\\\n]++|\\.)*+'?""",
    re.DOTALL,
)
_IMPORT = re.compile(
    r"[\n;](?P<indent>[ \t]*+)(?:import[ \t]+(?P<modules>(?:[^\n;\\]|\\\n)+)"
    r"|from[ \t]+(?P<module>[\w.]+)[ \t]+import\b[ \t]*(?P<names>\([^()]*+\)|(?:[^\n;\\]|\\\n)+))"
)
_BLOCK = re.compile(r"\n([ \t]*+)(\w++)([^\n]{0,120})")
_PYTHON_2 = re.compile(r"\n[ \t]*+(?:print[ \t]+[\w\"']|except [\w.]+ *, *\w+ *:)")
_PROGRAM = re.compile(r"""["'](ffmpeg|ffprobe|sox|espeak)["' ]""")
# The bare word is as often a key or a directory, so git counts only at the start of a command.
_GIT = re.compile(
    r"""(?:[\[(]\s*["'](?=git["']\s*[,\]])|["'](?=git (?:-|rev-|ls-|(?:describe|log|show|diff|status|branch|config"""
    r"""|remote|clone|fetch|pull|checkout|submodule|symbolic-ref|tag)\b)))(git)"""
)
_GUARD = re.compile(r"hasattr|__version__|VERSION|[vV]ersion[(.]|(?i:(?:tf|tensorflow|torch|keras|jax|np|numpy)_?ver)")


class Import(NamedTuple):
    module: str
    """With its leading dots, if it is relative."""
    names: tuple[str, ...]
    line: int
    need: Need


@dataclass
class ScannedFile:
    imports: list[Import] = field(default_factory=list)
    uses: dict[str, int] = field(default_factory=dict)
    """Dotted names with their aliases written out, such as numpy.float, and the first line that relies on each."""
    programs: dict[str, int] = field(default_factory=dict)
    python_2_line: int | None = None
    lines: int = 0
    is_unreadable: bool = False


def scan(path: Path, watched: frozenset[str]) -> ScannedFile:
    """Read a file. Uses are gathered only of the `watched` top-level modules."""
    if (text := _read_code(path)) is None:
        return ScannedFile(is_unreadable=True)
    return scan_text(text, watched)


def scan_text(text: str, watched: frozenset[str]) -> ScannedFile:
    code = "\n" + _NOT_CODE.sub(lambda match: _blanked(match[0]), text)
    blocks = _Blocks(code)
    source = ScannedFile(lines=len(blocks.starts))
    aliases = {}
    for match in _IMPORT.finditer(code):
        line = blocks.line(match.start())
        need, is_guarded = blocks.need(match.start()) if match["indent"] else ("always", False)
        for module, name, alias in _imported(match):
            source.imports.append(Import(module, (name,) if name else (), line, need))
            full = f"{module}.{name}" if name else module
            if module.partition(".")[0] in watched:
                aliases[alias or name or module.partition(".")[0]] = full if alias or name else full.partition(".")[0]
                if not is_guarded:
                    source.uses.setdefault(full, line)
    if aliases:
        for match in re.finditer(rf"(?<![\w.])({'|'.join(aliases)})((?:\.\w+)+)", code):
            full = aliases[match[1]] + match[2]
            if full not in source.uses and not blocks.need(match.start())[1]:
                source.uses[full] = blocks.line(match.start())
    if old := _PYTHON_2.search(code):
        source.python_2_line = blocks.line(old.start())
    if any(one.module in ("subprocess", "os") for one in source.imports):
        calls = [*_PROGRAM.finditer(text), *(_GIT.finditer(text) if "git" in text else ())]
        firsts = {match[1]: match.start(1) for match in reversed(calls)}
        source.programs = {program: text.count("\n", 0, at) + 1 for program, at in firsts.items()}
    return source


def text_of(path: Path) -> str:
    """Return a file's code; a notebook's lines are counted through its code cells. What cannot be read is empty."""
    return _read_code(path) or ""


def _read_code(path: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, MemoryError):
        if path.suffix != ".ipynb" and path.stat().st_size > _LARGEST_SCRIPT:
            return None
        text = read_text(path)
        if path.suffix != ".ipynb" or not text:
            return text
        notebook = json.loads(text)
        # Until nbformat 4, cells were in worksheets and their code was called `input`.
        cells = (cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"])
        codes = (cell.get("source") or cell.get("input", "") for cell in cells if cell["cell_type"] == "code")
        return "\n".join(map("".join, codes))
    return None


def _blanked(text: str) -> str:
    return "" if text[0] == "#" else '""' + "\n" * text.count("\n")


def _imported(match: re.Match[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the module, the name taken from it and the alias, for each part of a statement."""
    for part in re.sub(r"[()\\]", " ", match["modules"] or match["names"]).split(","):
        if not (parsed := re.fullmatch(r"\s*([\w.]+|\*)(?:\s+as\s+(\w+))?\s*", part)):
            continue
        name, alias = parsed[1], parsed[2] or ""
        if not match["module"]:
            yield name, "", alias
        else:
            yield match["module"], name if name.isidentifier() else "", alias


class _Blocks:
    """The line of a position, and the blocks round it."""

    def __init__(self, code: str) -> None:
        self._code = code
        self.starts = [match.start() for match in re.finditer("\n", code)]
        self._positions: list[int] = []
        self._needs: list[tuple[Need, bool]] = []

    def line(self, position: int) -> int:
        return bisect_right(self.starts, position)

    def need(self, position: int) -> tuple[Need, bool]:
        """Return when a position runs, and whether a `try` or a test of a version guards it."""
        if not self._positions:
            self._find_blocks()
        return self._needs[bisect_right(self._positions, position) - 1]

    def _find_blocks(self) -> None:
        opened: list[tuple[int, Need, bool]] = [(-1, "always", False)]
        self._positions, self._needs = [0], [("always", False)]
        guarded_ifs = set()
        for match in _BLOCK.finditer(self._code):
            indent, word = len(match[1]), match[2]
            while opened[-1][0] >= indent:
                opened.pop()
            _, need, is_guarded = opened[-1]
            if word == "if":
                guarded_ifs.discard(indent)
                if _GUARD.search(match[3]):
                    guarded_ifs.add(indent)
            guards = word in ("try", "except") or (word in ("if", "elif", "else") and indent in guarded_ifs)
            self._positions.append(match.start())
            self._needs.append((need, is_guarded or guards))
            if word in ("def", "async"):
                opened.append((indent, "when-called" if need == "always" else need, is_guarded))
            elif word in ("try", "except", "if", "elif", "else") and "__name__" not in match[3]:
                opened.append((indent, "optional", is_guarded or guards))
            elif word == "with" and "suppress" in match[3]:
                opened.append((indent, "optional", True))
