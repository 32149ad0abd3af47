"""Reads pip's requirements files, and the output of `conda list`, which is often saved as requirements.txt."""

import re
from collections.abc import Iterator
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.readers import conda_entry
from envbuild.project.readers.devices import is_frameworks_index
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement
from envbuild.project.readers.text import plain_punctuation

_MAX_INCLUDES = 100
_MAX_LINE = 200_000  # the hashes of a package with many wheels
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links"}
_OPTION = re.compile(r"(?<!\S)(--[a-z][a-z-]*|-[a-zA-Z])=?")
_CONDA = re.compile(r"[\w.:/-]+ ?= ?\d[\w.*+!]*(=[\w.*]+)?|https?://\S+\.(tar\.bz2|conda)(#\w+)?")
_CONDA_TABLE = re.compile(r"(?m)^# (packages in environment at|Name +Version +Build)")


class RequirementsReader:
    """Reads requirement lines into `findings`, following `-r` and `-c` includes."""

    def __init__(self, findings: DependencyFiles) -> None:
        self._findings = findings
        self._open: list[Path] = []
        self._read: set[tuple[Path, bool]] = set()

    def read(self, path: Path, *, constraint: bool = False) -> None:
        self._findings.check_within(path)
        self._read.add((path.resolve(), constraint))
        self._open.append(path)
        text = plain_punctuation(self._findings.file_cache.text(path))
        from_conda = bool(re.search(r"(?m)^(@EXPLICIT|# \$ conda create)", text))
        is_conda_table = bool(_CONDA_TABLE.search(text))
        for number, line in _logical_lines(text):
            if is_conda_table:
                conda_entry.add_spec(self._findings, Location(str(path), number, line), "=".join(line.split()[:3]))
            elif from_conda or _CONDA.fullmatch(line.partition(" #")[0].strip()):
                self._conda_line(Location(str(path), number, line), line, from_conda)
            else:
                self.line(path, number, line, constraint=constraint)
        self._open.pop()

    def line(self, path: Path, number: int, line: str, *, constraint: bool = False) -> None:
        """Read one line in pip's syntax. The line may come from another kind of file, such as environment.yml."""
        if len(line) > _MAX_LINE:
            raise BadInput.at(
                Location(str(path), number), "this line is far too long. Check that this is a dependency file."
            )
        line, *comment = re.split(r"\s#", line, maxsplit=1)
        requirement, *rest = (part.strip() for part in _OPTION.split(line))
        options = [
            (_SHORT.get(name, name), value.strip("\"'")) for name, value in zip(rest[::2], rest[1::2], strict=True)
        ]
        location = Location(str(path), number, re.sub(r"--hash[= ]\S+", "", line))
        hashes = tuple(value for name, value in options if name == "--hash")
        # People comment out a local version that pip could not find, as in `torch==1.8.2 #+cu111`.
        commented_build = re.match(r"\s*\+(cu\d+)\b", "".join(comment))
        template = Dependency(
            location, "", variant=commented_build[1] if commented_build else "", hashes=hashes, constraint=constraint
        )
        if requirement:
            add_requirement(self._findings, template, requirement)
        for name, value in options:
            if name == "--editable":
                add_requirement(self._findings, template, value if "://" in value or "@" in value else f"./{value}")
            elif name in ("--requirement", "--constraint"):
                self._include(location, path.parent, value, constraint=constraint or name == "--constraint")
            elif name in ("--index-url", "--extra-index-url"):
                self._findings.add_index(location, value, first=name == "--index-url")
            elif name == "--find-links":
                add_links(self._findings, location, value)
            elif name not in ("--hash", "--require-hashes"):
                self._findings.leave_out(location, f"pip's option {name} is not supported")

    def _conda_line(self, location: Location, line: str, from_conda: bool) -> None:
        spec = line.partition(" #")[0].strip()
        if spec != "@EXPLICIT":
            # A single `numpy=1.19` among pip's lines is a typo for `==`, so the name is a PyPI name.
            conda = from_conda or spec.count("=") != 1
            conda_entry.add_spec(self._findings, location, spec, conda=conda)

    def _include(self, location: Location, directory: Path, name: str, *, constraint: bool) -> None:
        if re.match(r"https?://", name):
            self._findings.leave_out(
                location, "included files are not downloaded; save the file in the project and include it from there"
            )
            return
        path = directory / re.sub(r"^file:(//)?", "", name).replace("\\", "/")
        if "\0" in name or not path.is_file():
            raise BadInput.at(
                location, f"`{location.text}` names a file that does not exist. Fix the path, or remove the line."
            )
        if path.resolve() in [opened.resolve() for opened in self._open]:
            loop = " -> ".join(map(str, [*self._open, path]))
            raise BadInput.at(location, f"the includes form a loop: {loop}. Remove this line.")
        if len(self._read) >= _MAX_INCLUDES:
            raise BadInput.at(location, f"over {_MAX_INCLUDES} files are included up to this line. Merge some of them.")
        if (path.resolve(), constraint) not in self._read:
            self.read(path, constraint=constraint)


def add_links(findings: DependencyFiles, location: Location, url: str) -> None:
    """Handle a `--find-links` URL. A framework's official page selects its build, and other pages are left out."""
    if is_frameworks_index(url):
        findings.add_index(location, url)
    else:
        findings.leave_out(location, "a --find-links page is not searched; give the wheel's URL, or an index")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines with continuations joined, each with the number of its first line."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        line = "" if line.lstrip().startswith("#") else line.rstrip()
        if re.search(r"\s#", line):
            line = line.rstrip("\\")  # a Windows path, or half of a character in Shift JIS
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield number - len(parts) + 1, joined
            parts = []
