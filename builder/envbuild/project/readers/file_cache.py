"""Keeps the text and the parsed form of a project's files, so that one command reads each file only once."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Self

from envbuild.project.readers.text import Toml, YamlNode, parse_yaml, read_document

if TYPE_CHECKING:
    from envbuild.model.setup_script import SetupScript


class FileCache:
    """A cache of the files read so far. It does not notice changes, so create one for each command or API call."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._tomls: dict[str, Toml] = {}
        self._yamls: dict[str, YamlNode] = {}
        self._setup_scripts: dict[str, SetupScript] = {}
        self._package_files: dict[tuple[Path, str, tuple[str, ...]], list[PurePosixPath]] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self  # its contents are never modified, so copies of its owner can share it

    def text(self, path: Path) -> str:
        if (key := os.path.realpath(path)) not in self._texts:
            self._texts[key] = read_document(path)
        return self._texts[key]

    def toml(self, path: Path) -> Toml:
        if (key := os.path.realpath(path)) not in self._tomls:
            self._tomls[key] = Toml(self.text(path), str(path))
        toml = copy.copy(self._tomls[key])
        toml.file = str(path)  # messages name the file as this caller does
        return toml

    def yaml(self, path: Path) -> YamlNode:
        if (key := os.path.realpath(path)) not in self._yamls:
            self._yamls[key] = parse_yaml(self.text(path), str(path))
        return self._yamls[key]

    def setup_script(self, path: Path) -> "SetupScript":
        from envbuild.model.setup_script import SetupScript

        if (key := os.path.realpath(path)) not in self._setup_scripts:
            self._setup_scripts[key] = SetupScript(self.text(path))
        return self._setup_scripts[key]

    def package_files(self, root: Path, directory: str, others: Sequence[str]) -> list[PurePosixPath]:
        """Return the files of a local package. Listing them opens every file, to leave out secrets."""
        from envbuild.project.files.package import package_files

        if (key := (root, directory, tuple(others))) not in self._package_files:
            self._package_files[key] = package_files(root, directory, others)
        return self._package_files[key]
