"""Reads the requirements in a setup.cfg."""

import configparser
from pathlib import Path

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.readers.findings import DependencyFiles
from envbuild.project.readers.requirements import RequirementsReader

_EXTRAS = "options.extras_require"


def read_setup_cfg(findings: DependencyFiles, path: Path, groups: tuple[str, ...]) -> list[str]:
    """Read a setup.cfg with the selected extras, and return the names of all its extras."""
    text = findings.file_cache.text(path)
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        settings.read_string(text)
    except configparser.Error as error:
        location = Location(str(path), getattr(error, "lineno", None))
        raise BadInput.at(location, "this is not a valid setup.cfg. Check its sections and its indentation.") from None
    numbers = {line.strip(): number for number, line in reversed(list(enumerate(text.split("\n"), start=1)))}
    keys = {line.partition("=")[0].strip().lower(): number for line, number in numbers.items()}
    pip = RequirementsReader(findings)

    def add(section: str, key: str) -> None:
        value = settings.get(section, key, fallback="").strip()
        lines = value.split("\n")
        if value.startswith("file:"):
            lines = [f"-r {name.strip()}" for name in value.removeprefix("file:").split(",")]
        for line in filter(None, lines):
            pip.line(path, numbers.get(line, keys.get(key, 1)), line)

    if name := settings.get("metadata", "name", fallback=None):
        findings.own_names.add(canonicalize_name(name))
    if python := settings.get("options", "python_requires", fallback=None):
        pip.line(path, keys.get("python_requires", 1), f"python{python}")
    add("options", "install_requires")
    written = settings.options(_EXTRAS) if settings.has_section(_EXTRAS) else []
    extras = {str(canonicalize_name(key)): key for key in written}
    for extra, key in extras.items():
        if extra in groups:
            add(_EXTRAS, key)
        else:
            findings.skip_group(Location(str(path), keys.get(key), key), extra)
    return list(extras)
