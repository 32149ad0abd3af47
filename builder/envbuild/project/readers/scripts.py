"""Reads the packages and the base image from Dockerfiles, cog.yaml and install scripts."""

import re
from pathlib import Path

from envbuild.model.location import Location
from envbuild.model.options import Options
from envbuild.model.platform import Platform
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.install_commands import Instructions, logical_lines, other_commands

_NAMES = re.compile(r"(.*\.)?(docker|container)file([._-].*)?|cog\.yaml|.*\.sh")
_LONGEST_LINE = 20_000
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_ASSIGNMENT = re.compile(r"(?:ARG|ENV|export)? ?(\w+)=[\"']?([\w.+-]+)[\"']?")
# The frameworks' official images, whose tags start with the framework's version.
_BASES = {"tensorflow/tensorflow": "tensorflow", "pytorch/pytorch": "torch"}
_UNKNOWN_BASE = "this base image is not recognised; name its framework, such as torch==2.4, or build on it with --base"
# Commands that add nothing to an environment.
_HOUSEKEEPING = re.compile(
    r"(RUN +)?(--mount\S+ +)*((sudo|then|else|do) +)*"
    r"(\w+=\S*$|#|[{}()]|(ARG|LABEL|MAINTAINER|SHELL|WORKDIR|cd|done|echo|elif|else|esac|exit|fi|for|if|mkdir"
    r"|printf|rm|set|then|true|apt(-get)? (-\S+ )*(update|clean|autoremove)"
    r"|(conda|mamba|micromamba) (activate|clean|init)|pip3? cache)\b)"
)


def is_script(path: Path) -> bool:
    """Return whether a file is named like a Dockerfile, a shell script or cog.yaml."""
    return bool(_NAMES.fullmatch(path.name.lower())) and path.suffix.lower() != ".txt"


def read_script(path: Path, file_cache: FileCache, platform: Platform = Options.platform) -> Instructions:
    """Return what a Dockerfile, a shell script or a cog.yaml installs."""
    instructions = Instructions(DependencyFiles(platform=platform))
    if path.name.lower() == "cog.yaml":
        _read_cog(instructions, path, file_cache)
        return instructions
    variables: dict[str, str] = {}
    for number, written in logical_lines(file_cache.text(path)):
        line = _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], match[0]), written[:_LONGEST_LINE])
        location = Location(str(path), number)
        if assignment := _ASSIGNMENT.fullmatch(line):
            variables[assignment[1]] = assignment[2]
            _skip_other_commands(instructions, location, line)
        elif base := re.match(r"(?i)FROM (?:--\S+ )?(\S+):(\S+)", line):
            _add_base(instructions, Location(str(path), number, line), image=base[1], tag=base[2])
        elif not line.startswith(("echo ", "printf ")):
            instructions.read_line(location, line)
            _skip_other_commands(instructions, location, line)
    return instructions


def _skip_other_commands(instructions: Instructions, location: Location, line: str) -> None:
    for command in other_commands(line):
        if command.upper().startswith("FROM "):
            instructions.skip(location, command, _UNKNOWN_BASE)
        elif setting := re.match(r"(ENV|export) (\w+)|(COPY|ADD|CMD|ENTRYPOINT) ", command):
            text = setting[0] if setting[2] else command  # a variable's value may be a secret
            instructions.skip(
                location, text, "this instruction is not read; use `env`, `copy` and `command` in envbuild.yaml"
            )
        elif not _HOUSEKEEPING.match(command):
            # Only the program and its first argument, since a later one may be a secret.
            text = " ".join(re.sub(r"\b(\w+)=\S+", r"\1=", command).removeprefix("RUN ").split()[:2])
            instructions.skip(location, text, "only the install commands of pip, uv, conda and apt are read")


def _add_base(instructions: Instructions, location: Location, *, image: str, tag: str) -> None:
    image, add = image.removeprefix("docker.io/").removeprefix("nvcr.io/"), instructions.findings.add
    version = re.match(r"\d+\.\d+(\.\d+)?", tag)
    if image in _BASES and version:
        add(Dependency(location, _BASES[image], f"=={version[0]}", variant="gpu" if "gpu" in tag else ""))
    elif image in ("python", "library/python") and version:
        instructions.add_python(location, tag)
    elif image != "nvidia/cuda" or not version:
        instructions.skip(location, location.text, _UNKNOWN_BASE)
    if cuda := re.search(r"cuda-?(\d+\.\d)", f"cuda{tag}" if image == "nvidia/cuda" else tag):
        add(Dependency(location, "cudatoolkit", f"=={cuda[1]}.*", conda=True, quiet=True))


def _read_cog(instructions: Instructions, path: Path, file_cache: FileCache) -> None:
    top = file_cache.yaml(path).value
    build = top["build"].value if isinstance(top, dict) and "build" in top else None
    for key, node in build.items() if isinstance(build, dict) else ():
        for item in (item for item in node.items if isinstance(item.value, str)):
            text, location = str(item.value), Location(str(path), item.line, f"{key}: {item.value}")
            commands = {
                "python_packages": f"pip install '{text}'",
                "python_requirements": f"pip install -r '{text}'",
                "system_packages": f"apt install {text}",
                "cuda": f"conda install cudatoolkit={text}",
                "python_version": f"conda install python={text}",
                "run": text,
            }
            if key not in commands:
                instructions.skip(location, location.text, "this key is not read")
            instructions.read_line(location, commands.get(key, ""))
            if key == "run":
                _skip_other_commands(instructions, location, text)
