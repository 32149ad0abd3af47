"""Reading a repository's setup instructions: its README and INSTALL files, Dockerfiles and install scripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from envbuild.detection.entry_points import EntryPoint, entry_points
from envbuild.detection.file_scan import text_of
from envbuild.detection.tree import SourceTree
from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.command import MountedDirectory, is_interpreter_or_launcher, parse_shell
from envbuild.project.readers import scripts
from envbuild.project.readers.install_commands import Instructions, logical_lines
from envbuild.project.readers.text import plain_punctuation

_MAX_FILES = 12
_LONGEST_LINE = 2000
_PROSE = re.compile(r"(readme|install(ation)?|get(ting)?[_-]started)(\.(md|rst|txt|markdown))?")
_INSTALL_SCRIPT = re.compile(r"(?!.*\.sh$).*|.*(install|setup|env|requirements|dependencies).*\.sh")
_MENTION = re.compile(
    r"(?i)(?<![\w/.-])(?P<name>tensorflow|tf|pytorch|torch|jax|keras|theano|mxnet|chainer|paddlepaddle|python)"
    r"(?:[-_]gpu)?"
    r"[\s\])(*`_:]{0,6}(?:version|ver\.?)?[\s:(]{0,3}(?P<operator>[<>=~≥]*)\s?[vr]?(?P<version>\d\.\d+(?:\.\d+)?)"
    r"(?P<later>\+|[\s\])(*`,]{0,4}(?:or|and) (?:later|newer|above|higher|greater|up))?"
)
_NAMES = {"tf": "tensorflow", "pytorch": "torch", "paddlepaddle": "paddle"}
_PLACEHOLDER = re.compile(r"<[^<>\s][^<>]*>|\[-[^][]*]")
_COMMAND = re.compile(r"([$>!%*-] ?|\d\. )*(\w+=\S+ )*(sudo|pip|python|uv|conda|mamba|micromamba|apt|cd|export|RUN)")
_REST_OF_SENTENCE = re.compile(r" (?:and|or|then|to|if|for|in|with|before|first) .*")
_NEGATED_CLAUSE = re.compile(r"(?i)(?:\b(?:not|never|no longer|incompatible)|n't) .*?(?=[,;:.)] |$)")
_YEAR = re.compile(r"(?i)\byear\s*=\s*\W?(20\d\d)\b")
_PREPRINT = re.compile(r"(?i)arxiv(?:\.org/(?:abs|pdf)/|:\s?)([12]\d)(0[1-9]|1[0-2])\.\d{4}")


class VersionMention(NamedTuple):
    """A version that appears in a sentence, as in "tested with TensorFlow 1.13"."""

    name: str
    version: str
    is_minimum: bool
    """Whether the sentence also allows later versions, as in "1.13 or newer"."""
    location: Location


@dataclass
class Documents:
    """The information that was found in a repository's documents and setup scripts."""

    read: list[Path] = field(default_factory=list)
    instructions: list[Instructions] = field(default_factory=list)
    """The install commands of each file, starting with the README."""
    mentions: list[VersionMention] = field(default_factory=list)
    entry_points: list[EntryPoint] = field(default_factory=list)
    """The Python code that the commands in the documents run."""
    consulted: set[Path] = field(default_factory=set)
    """The shell scripts that the documents' commands refer to, whether or not those scripts exist."""
    cited: tuple[date, Location] | None = None
    """The estimated publication date of the newest paper that the documents cite, with the citation's location."""


def read_documents(tree: SourceTree) -> Documents:
    documents = Documents()
    for path in prose_files(tree):
        with suppress(BadInput, OSError):
            _read_prose(documents, path, tree)
    for path in script_files(tree):
        with suppress(BadInput, OSError):
            documents.instructions.append(scripts.read_script(path, tree.file_cache))
            documents.read.append(path)
    if tree.has_only_notebooks:
        notebooks = [path for path in tree.sources if path.suffix == ".ipynb"]
        documents.instructions += map(_read_notebook, sorted(notebooks, key=tree.is_auxiliary)[:_MAX_FILES])
    return documents


def prose_files(tree: SourceTree) -> list[Path]:
    near = (path for path in tree.shallow if tree.parts(path)[:-1] in ((), ("doc",), ("docs",)))
    found = [path for path in near if _PROSE.fullmatch(path.name.lower())]
    found.sort(key=lambda path: (len(path.parts), not path.name.lower().startswith("readme")))
    return found[:_MAX_FILES]


def script_files(tree: SourceTree) -> list[Path]:
    """Return the Dockerfiles and install scripts, starting with the shallowest paths and the shortest names."""
    named = (path for path in tree.shallow if scripts.is_script(path))
    found = [path for path in named if _INSTALL_SCRIPT.fullmatch(path.name.lower()) and not tree.is_auxiliary(path)]
    found.sort(key=lambda path: (len(path.parts), len(path.name)))
    return found[:_MAX_FILES]


def _read_notebook(path: Path) -> Instructions:
    instructions = Instructions()
    for number, line in logical_lines(text_of(path)):
        if line.startswith(("!", "%")):
            instructions.read_line(Location(path.as_posix(), number), line[:_LONGEST_LINE])
    return instructions


def _read_prose(documents: Documents, path: Path, tree: SourceTree) -> None:
    instructions, mount = Instructions(), MountedDirectory(tree.root, documents.consulted)
    for number, full_line in logical_lines(plain_punctuation(tree.file_cache.text(path))):
        line, location = _NEGATED_CLAUSE.sub("", full_line[:_LONGEST_LINE]), Location(path.as_posix(), number)
        for command in _commands_in(line):
            instructions.read_line(location, command)
        for command in _started_in(line):
            # The image replaces a README's `uv run` or `pip install`, so it must hold everything that they install.
            steps = (replace(step, may_be_installed=False) for step in parse_shell(command, mount))
            documents.entry_points += (entry for entry in entry_points(steps, mount, tree.root) if entry.kind != "code")
        documents.mentions += _mentions(
            location, re.sub(r"(pip3?|conda|docker) +(install|create|run|pull)[^`]*", "", line)
        )
        for day in _dates_cited(line):
            if day <= date.today() and (not documents.cited or day > documents.cited[0]):
                documents.cited = day, location
    documents.instructions.append(instructions)
    documents.read.append(path)


def _commands_in(line: str) -> list[str]:
    """Return the commands in a line. In a sentence only text in backticks counts, or words would look like packages."""
    if quoted := re.findall(r"`+([^`]+)`", line):
        return quoted
    return [_REST_OF_SENTENCE.sub("", line)] if _COMMAND.match(line) else []


def _started_in(line: str) -> Iterator[str]:
    """Yield the commands in a line that may run a script, each from its first word to the end of its code span."""
    for span in re.split(r"`+|</?code>", line):
        words = _PLACEHOLDER.sub("$_", span).split()
        for index, word in enumerate(words):
            is_prefix = (word == "cd" and "&&" in words) or word.startswith("PYTHONPATH=")
            if is_prefix or word.startswith("./") or word.endswith(".sh") or is_interpreter_or_launcher(word):
                command = re.sub(r"(\.py|\.sh)[.,:)*]+(?=\s|$).*", r"\1", " ".join(words[index:]))
                yield "./" * (word.endswith(".sh") and "/" not in word) + command
                if index == 0 or is_prefix or not word.isalpha() or "&&" in words:
                    break  # otherwise the word may be prose, as in "the first time, run python train.py"


def _mentions(location: Location, line: str) -> Iterator[VersionMention]:
    for match in _MENTION.finditer(re.sub(r"\]\([^)]*\)", "]", line)):
        name = match["name"].lower()
        if "<" not in match["operator"]:
            is_minimum = bool(match["later"] or match["operator"].startswith((">", "≥")))
            yield VersionMention(
                _NAMES.get(name, name), match["version"], is_minimum, Location(location.file, location.line, match[0])
            )


def _dates_cited(line: str) -> Iterator[date]:
    for year in _YEAR.findall(line):
        yield date(int(year), 12, 31)
    for year, month in _PREPRINT.findall(line):
        yield date(2000 + int(year), int(month), 1) + timedelta(days=120)
