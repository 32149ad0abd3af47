"""Dockerfiles, cog.yaml and install scripts: what they install, and what their base image brings."""

import re
from pathlib import Path

from builder.inputs.commands import Instructions, logical_lines
from builder.inputs.findings import Entry
from builder.inputs.text import parse_yaml, read_text
from builder.place import Place

_NAMES = re.compile(r"(.*\.)?(docker|container)file([._-].*)?|cog\.yaml|.*\.sh")
_LONGEST_LINE = 20_000
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_ASSIGNMENT = re.compile(r"(?:ARG|ENV|export)? ?(\w+)=[\"']?([\w.+-]+)[\"']?")
# The makers' own images, whose tags start with the release.
_BASES = {"tensorflow/tensorflow": "tensorflow", "pytorch/pytorch": "torch"}


def is_script(path: Path) -> bool:
    return bool(_NAMES.fullmatch(path.name.lower())) and path.suffix.lower() != ".txt"


def read_script(path: Path) -> Instructions:
    if path.name.lower() == "cog.yaml":
        return _read_cog(path)
    instructions = Instructions()
    variables: dict[str, str] = {}
    for number, written in logical_lines(read_text(path)):
        line = _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], match[0]), written[:_LONGEST_LINE])
        place = Place(str(path), number)
        if assignment := _ASSIGNMENT.fullmatch(line):
            variables[assignment[1]] = assignment[2]
        elif base := re.match(r"(?i)FROM (?:--\S+ )?(\S+):(\S+)", line):
            _add_base(instructions, Place(str(path), number, line), image=base[1], tag=base[2])
        elif not line.startswith(("echo ", "printf ")):
            instructions.read_line(place, line)
    return instructions


def _add_base(instructions: Instructions, place: Place, *, image: str, tag: str) -> None:
    image, add = image.removeprefix("docker.io/").removeprefix("nvcr.io/"), instructions.findings.add
    version = re.match(r"\d+\.\d+(\.\d+)?", tag)
    if image in _BASES and version:
        add(Entry(place, _BASES[image], f"=={version[0]}", variant="gpu" if "gpu" in tag else ""))
    if image in ("python", "library/python"):
        instructions.add_python(place, tag)
    if cuda := re.search(r"cuda-?(\d+\.\d)", f"cuda{tag}" if image == "nvidia/cuda" else tag):
        add(Entry(place, "cudatoolkit", f"=={cuda[1]}.*", conda=True, quiet=True))


def _read_cog(path: Path) -> Instructions:
    instructions = Instructions()
    top = parse_yaml(read_text(path), str(path)).value
    build = top["build"].value if isinstance(top, dict) and "build" in top else None
    for key, node in build.items() if isinstance(build, dict) else ():
        for item in (item for item in node.items if isinstance(item.value, str)):
            text, place = str(item.value), Place(str(path), item.line, f"{key}: {item.value}")
            commands = {
                "python_packages": f"pip install '{text}'",
                "python_requirements": f"pip install -r '{text}'",
                "system_packages": f"apt install {text}",
                "cuda": f"conda install cudatoolkit={text}",
                "python_version": f"conda install python={text}",
                "run": text,
            }
            instructions.read_line(place, commands.get(key, ""))
    return instructions
