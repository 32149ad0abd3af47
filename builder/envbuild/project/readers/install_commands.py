"""Finds the install commands of pip, uv, conda and apt in a script or a README. The commands are never run."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from envbuild.errors import BadInput
from envbuild.model.location import Location, Note
from envbuild.project.readers import conda_entry
from envbuild.project.readers.devices import is_frameworks_index
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement
from envbuild.util.redact import redact

_INSTALL = re.compile(
    r"(?<![\w.-])(?:(?P<pip>pip[\d.]* +(?:-\w+ +)*install)"
    r"|(?P<conda>(?:conda|mamba|micromamba) +(?:env +)?(?:install|create|update))"
    r"|(?P<apt>apt(?:-get)? +(?:-[\w-]+ +)*install)"
    r"|(?P<venv>uv +venv))"
    r"(?P<words>(?: +(?:'[^']*'|\"[^\"]*\"|[^\s`;&|#'\"])+)*)"
)
_TAKES_A_VALUE = {
    *("-r", "--requirement", "--file", "-f", "--find-links", "-i", "--index-url", "--extra-index-url", "--index"),
    *("-c", "--constraint", "--channel", "-n", "--name", "-p", "--prefix", "--python", "-t", "--target", "-o"),
    *("--no-binary", "--only-binary", "--trusted-host", "--upgrade-strategy", "--global-option", "--config-settings"),
    *("--timeout", "--default-timeout", "--cache-dir", "--progress-bar", "--platform", "--python-version", "-C"),
}
_INDEX = ("-i", "--index-url", "--extra-index-url", "--index", "-f", "--find-links")
_SETS_INDEX = re.compile(
    r"(?:\b(?:PIP|UV)_(?:EXTRA_|DEFAULT_)?(?:INDEX(?:_URL)?|FIND_LINKS)[= ]|\bconfig .*?index[-_]url )[\"']?([^\s\"']+)"
)


@dataclass
class Instructions:
    """The packages and files that the install commands in one file ask for."""

    findings: DependencyFiles = field(default_factory=DependencyFiles)
    files: list[tuple[str, Location]] = field(default_factory=list)
    """The dependency files that the commands install, with their paths as written."""
    elsewhere: list[Dependency] = field(default_factory=list)
    """The packages that come from a custom index, with that index as their `url`."""
    files_elsewhere: list[tuple[str, Location]] = field(default_factory=list)
    """The custom indexes that are used to install a dependency file."""
    unread: list[Note] = field(default_factory=list)
    """The parts of the file that were ignored, each with the reason."""
    _indexes: list[str] = field(default_factory=list)
    """The indexes that environment variables or `pip config` have set so far."""

    def read_line(self, location: Location, line: str) -> None:
        """Add what the install commands in one line of shell code ask for."""
        line = redact(line)  # before splitting, which could cut a password in two and leave half of it
        self._indexes += _SETS_INDEX.findall(line)
        for match in _INSTALL.finditer(re.sub(r"\$\([^()]*\)", "$_", line)):
            location = replace(location, text=match[0])
            words, options = _split(match["words"])
            for word in (word for word in words if "$" in word):
                self.skip(location, word, "this argument has a variable whose value is not set in the file")
            words = [word for word in words if "$" not in word]
            if match["pip"]:
                self._pip(location, words, options)
            elif match["conda"]:
                self.files += [(value, location) for option, value in options if option in ("-f", "--file")]
                for option, channel in options:
                    if option in ("-c", "--channel") and not conda_entry.is_public_channel(channel):
                        self.skip(location, f"{option} {channel}", conda_entry.NOT_FROM_CHANNELS)
                for word in words:
                    try:
                        conda_entry.add_spec(self.findings, location, word)
                    except BadInput:
                        self.skip(location, word, "this argument is not a conda package")
            elif match["apt"]:
                names = (word.partition("=")[0] for word in words)
                self.findings.debian |= {
                    name: location for name in names if re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name)
                }
            else:
                for version in (value for option, value in options if option in ("--python", "-p")):
                    self.add_python(location, version)

    def skip(self, location: Location, text: str, reason: str) -> None:
        self.unread.append(Note(replace(location, text=text), reason))

    def add_python(self, location: Location, version: str) -> None:
        if match := re.match(r"(?:python)?([23]\.\d+)", version):
            self.findings.add(Dependency(location, "python", f"=={match[1]}.*"))

    def _pip(self, location: Location, words: list[str], options: list[tuple[str, str]]) -> None:
        indexes = [*(value for option, value in options if option in _INDEX), *self._indexes]
        for index in filter(is_frameworks_index, indexes):
            self.findings.add_index(location, index)
        others = [index for index in indexes if not is_frameworks_index(index)]
        files = [(value, location) for option, value in options if option in ("-r", "--requirement")]
        self.files += files
        if files and others:
            self.files_elsewhere.append((others[0], location))
        for option, value in options:
            if option in ("-c", "--constraint"):
                self.skip(
                    location,
                    f"{option} {value}",
                    "a constraints file is used only when a requirements file includes it",
                )
        for word in words:
            parsed = self.findings.empty_copy()
            try:
                add_requirement(parsed, Dependency(location, ""), word)
            except BadInput:  # a placeholder, or the rest of a sentence
                self.skip(location, word, "this argument is not a requirement")
            for note in parsed.left_out:
                self.skip(location, word, note.reason)
            self.findings.paths += parsed.paths
            for entry in parsed.entries:
                if others and not entry.url:
                    self.elsewhere.append(replace(entry, url=others[0]))
                else:
                    self.findings.add(entry)


def other_commands(line: str) -> list[str]:
    """Return the commands of a shell line that are not install commands."""
    commands = re.split(r"&&|\|\||;", _INSTALL.sub("\0", re.sub(r"\$\([^()]*\)", "$_", redact(line))))
    return [command.strip() for command in commands if command.strip() and "\0" not in command]


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield a script's lines with continuations joined, each with the number of its first line."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        line = line.rstrip()
        is_comment = line.lstrip().startswith("#")
        parts.append("" if is_comment else line.removesuffix("\\"))
        if not line.endswith("\\") and not (is_comment and len(parts) > 1):
            yield number - len(parts) + 1, " ".join(" ".join(parts).split())
            parts = []


def _split(text: str) -> tuple[list[str], list[tuple[str, str]]]:
    """Split a command's arguments into plain words, and options with their values."""
    words, options = [], []
    remaining = iter(shlex.split(text.replace("\\", "/")))
    for word in remaining:
        option, has_value, value = word.partition("=")
        if re.match(r"\d?[<>]", word):  # a redirection
            break
        if option in _TAKES_A_VALUE:
            options.append((option, value if has_value else next(remaining, "")))
        elif re.fullmatch(r"-[if]https?://.*", word):
            options.append((word[:2], word[2:]))
        elif not word.startswith("-"):
            words.append(word)
    return words, options
