"""Finding the imports, API uses and external programs in one Python file or notebook.

The code is scanned with regular expressions instead of being parsed. That is several times faster, and also works for
Python 2 and for files with syntax errors.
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

ImportTiming = Literal["always", "when-called", "optional"]
"""When a line runs: whenever its file is imported, only when a function is called, or only under `if` or `try`."""

_LARGEST_SCRIPT = 20_000_000
"""A script with more bytes is assumed to be generated data. Notebooks have no limit, since outputs make them large."""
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
# The string "git" is often a key or a directory name, so it counts only at the start of a command.
_GIT = re.compile(
    r"""(?:[\[(]\s*["'](?=git["']\s*[,\]])|["'](?=git (?:-|rev-|ls-|(?:describe|log|show|diff|status|branch|config"""
    r"""|remote|clone|fetch|pull|checkout|submodule|symbolic-ref|tag)\b)))(git)"""
)
_GUARD = re.compile(r"hasattr|__version__|VERSION|[vV]ersion[(.]|(?i:(?:tf|tensorflow|torch|keras|jax|np|numpy)_?ver)")


class ImportStatement(NamedTuple):
    module: str
    """The module's name, with its leading dots if the import is relative."""
    names: tuple[str, ...]
    line: int
    timing: ImportTiming


@dataclass
class ScannedFile:
    imports: list[ImportStatement] = field(default_factory=list)
    uses: dict[str, int] = field(default_factory=dict)
    """The first line that uses each dotted name, such as `numpy.float`. Aliases such as `np` are expanded."""
    programs: dict[str, int] = field(default_factory=dict)
    """The first line that runs each well-known external program, such as ffmpeg."""
    python_2_line: int | None = None
    lines: int = 0
    is_unreadable: bool = False


def scan(path: Path, watched: frozenset[str]) -> ScannedFile:
    """Scan a file. API uses are recorded only for the top-level modules in `watched`."""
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
        timing, is_guarded = blocks.timing(match.start()) if match["indent"] else ("always", False)
        for module, name, alias in _imported(match):
            source.imports.append(ImportStatement(module, (name,) if name else (), line, timing))
            full = f"{module}.{name}" if name else module
            if module.partition(".")[0] in watched:
                aliases[alias or name or module.partition(".")[0]] = full if alias or name else full.partition(".")[0]
                if not is_guarded:
                    source.uses.setdefault(full, line)
    if aliases:
        for match in re.finditer(rf"(?<![\w.])({'|'.join(aliases)})((?:\.\w+)+)", code):
            full = aliases[match[1]] + match[2]
            if full not in source.uses and not blocks.timing(match.start())[1]:
                source.uses[full] = blocks.line(match.start())
    if old := _PYTHON_2.search(code):
        source.python_2_line = blocks.line(old.start())
    if any(statement.module in ("subprocess", "os") for statement in source.imports):
        calls = [*_PROGRAM.finditer(text), *(_GIT.finditer(text) if "git" in text else ())]
        firsts = {match[1]: match.start(1) for match in reversed(calls)}
        source.programs = {program: text.count("\n", 0, position) + 1 for program, position in firsts.items()}
    return source


def text_of(path: Path) -> str:
    """Return a file's code, or an empty string if it cannot be read. For a notebook, join its code cells."""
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
    """Yield the module, the imported name and the alias, for each comma-separated part of an import statement."""
    for part in re.sub(r"[()\\]", " ", match["modules"] or match["names"]).split(","):
        if not (parsed := re.fullmatch(r"\s*([\w.]+|\*)(?:\s+as\s+(\w+))?\s*", part)):
            continue
        name, alias = parsed[1], parsed[2] or ""
        if not match["module"]:
            yield name, "", alias
        else:
            yield match["module"], name if name.isidentifier() else "", alias


class _Blocks:
    """Maps a position in the code to its line number and to the blocks that enclose it."""

    def __init__(self, code: str) -> None:
        self._code = code
        self.starts = [match.start() for match in re.finditer("\n", code)]
        self._positions: list[int] = []
        self._timings: list[tuple[ImportTiming, bool]] = []

    def line(self, position: int) -> int:
        return bisect_right(self.starts, position)

    def timing(self, position: int) -> tuple[ImportTiming, bool]:
        """Return when the code at a position runs, and whether a `try` or a version check guards it."""
        if not self._positions:
            self._find_blocks()
        return self._timings[bisect_right(self._positions, position) - 1]

    def _find_blocks(self) -> None:
        opened: list[tuple[int, ImportTiming, bool]] = [(-1, "always", False)]
        self._positions, self._timings = [0], [("always", False)]
        guarded_ifs = set()
        for match in _BLOCK.finditer(self._code):
            indent, word = len(match[1]), match[2]
            while opened[-1][0] >= indent:
                opened.pop()
            _, timing, is_guarded = opened[-1]
            if word == "if":
                guarded_ifs.discard(indent)
                if _GUARD.search(match[3]):
                    guarded_ifs.add(indent)
            guards = word in ("try", "except") or (word in ("if", "elif", "else") and indent in guarded_ifs)
            self._positions.append(match.start())
            self._timings.append((timing, is_guarded or guards))
            if word in ("def", "async"):
                opened.append((indent, "when-called" if timing == "always" else timing, is_guarded))
            elif word in ("try", "except", "if", "elif", "else") and "__name__" not in match[3]:
                opened.append((indent, "optional", is_guarded or guards))
            elif word == "with" and "suppress" in match[3]:
                opened.append((indent, "optional", True))
