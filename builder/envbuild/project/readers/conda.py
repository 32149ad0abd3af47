"""Reads conda's environment.yml, whether it was written by hand or exported."""

import re
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.readers.conda_entry import NOT_FROM_CHANNELS, add_spec, is_public_channel
from envbuild.project.readers.findings import DependencyFiles
from envbuild.project.readers.requirements import RequirementsReader
from envbuild.project.readers.text import YamlNode, plain_punctuation

_OTHER_SYSTEM = re.compile(r"(?:#\s*\[|sel\()(?:(?:win|osx|arm64|aarch64)\w*(?: or )?|not (?:linux|unix)\w*)+[])]")


def read_environment(findings: DependencyFiles, path: Path) -> None:
    text, file = findings.file_cache.text(path), str(path)
    top = findings.file_cache.yaml(path).value
    if not isinstance(top, dict) or "dependencies" not in top or not isinstance(top["dependencies"].value, list):
        raise BadInput(f"{path} has no list under `dependencies:`, so it is not a conda environment. Check the path.")
    lines, pip = text.split("\n"), RequirementsReader(findings)

    def items(node: YamlNode) -> list[YamlNode]:
        return node.items if node.value else []

    def add(node: YamlNode, *, for_pip: bool) -> None:
        location = Location(file, node.line, node.value if isinstance(node.value, str) else "")
        line = "".join(lines[node.line - 1 : node.line])
        if _OTHER_SYSTEM.search(line):
            findings.leave_out(
                Location(file, node.line, line.lstrip(" -")), f"this line is not for Linux on {findings.platform.title}"
            )
        elif isinstance(node.value, str):
            if for_pip:
                pip.line(path, node.line, plain_punctuation(node.value))
            elif node.value.strip() and node.value.split()[-1] not in line and line.strip() != "-":
                raise BadInput.at(location, "the next line lacks the `- ` that starts each package. Add it.")
            elif node.value:
                add_spec(findings, location, plain_punctuation(node.value))
        elif isinstance(node.value, dict) and all(key == "pip" or key.startswith("sel(") for key in node.value):
            for key, below in node.value.items():
                for item in items(below):
                    add(item, for_pip=for_pip or key == "pip")
        else:
            raise BadInput.at(
                location, "each dependency must be a package, or `pip:` with a list. Write a version as numpy=1.21."
            )

    for key, node in top.items():
        if key in ("dependencies", "pip"):
            for item in items(node):
                add(item, for_pip=key == "pip")
        elif key == "channels":
            for item in items(node):
                if isinstance(item.value, str) and not is_public_channel(item.value):
                    findings.leave_out(Location(file, item.line, item.value), NOT_FROM_CHANNELS)
        elif key == "variables":
            findings.leave_out(
                Location(file, node.line, key),
                "conda's environment variables are not used; set them when you run the image",
            )
        elif key not in ("name", "prefix"):
            findings.leave_out(Location(file, node.line, key), "this key is not part of conda's format")
