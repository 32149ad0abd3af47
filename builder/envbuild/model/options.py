"""A request as it was typed or written, before anything is checked.

Each field is declared here and nowhere else. The command line's options, the keys of envbuild.yaml and of images.yaml,
and the commands that envbuild suggests all come from these declarations.
"""

import re
import shlex
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from envbuild.model.location import Location
from envbuild.util.redact import redact

PROJECT_FILES = ("envbuild.yaml", "envbuild.yml")
"""The names of a file that holds a request."""


class Option(NamedTuple):
    """How one field of a request is typed and written."""

    kind: Literal["switch", "value", "list"]
    flag: str | None
    """None for the command's arguments."""
    key: str | None
    """Its key in envbuild.yaml and images.yaml, if it has one."""
    help: str
    metavar: str | None = None
    short_flag: str | None = None
    is_path: bool = False
    example: str | None = None
    mistaken_for: tuple[str, ...] = ()
    """Keys that people write when they mean this one."""
    is_application: bool = False
    """Whether it says what an image carries on top of its environment, and so is no part of a lock or its name."""


def _option(kind: Literal["switch", "value", "list"], flag: str | None, **details: Any) -> Any:
    details.setdefault("key", flag and flag.removeprefix("--"))
    default = {"switch": False, "value": None, "list": ()}[kind]
    return field(default=default, metadata={"option": Option(kind, flag, **details)})


@dataclass(frozen=True, kw_only=True)
class Options:
    specs: tuple[str, ...] = _option(
        "list",
        None,
        key="frameworks",
        metavar="SPEC...",
        help='Frameworks, such as tf==2.9, "torch>=2.4" or keras jax. With none and no -f: envbuild.yaml.',
        example="tf==2.9",
    )
    files: tuple[Path, ...] = _option(
        "list",
        "--file",
        short_flag="-f",
        key="files",
        metavar="FILE",
        help="requirements.txt, environment.yml, pyproject.toml, setup.py, uv.lock, a Dockerfile and the like.",
        is_path=True,
        example="requirements.txt",
        mistaken_for=("requirements",),
    )
    gpu: bool = _option("switch", "--gpu", help="Plan a GPU image.", mistaken_for=("cpu",))
    cpu: bool = _option("switch", "--cpu", key=None, help="Plan a CPU image, as when nothing asks for a GPU.")
    python: str | None = _option("value", "--python", metavar="V", help="Python, such as 3.10.")
    cuda: str | None = _option("value", "--cuda", metavar="V", help="CUDA, such as 11.8 or 12.")
    card: str | None = _option(
        "value", "--card", metavar="CARD", help="A name (rtx4090), a capability (8.6), an instance (g5.xlarge) or any."
    )
    driver: str | None = _option("value", "--driver", metavar="V", help="NVIDIA's driver, such as 535.104.")
    as_of: str | None = _option(
        "value", "--as-of", metavar="DATE", help="Take Python packages as of this day, such as 2023-06-30."
    )
    base: str | None = _option("value", "--base", metavar="IMAGE", help="Build on this image, not Debian 12.")
    matrix: Path | None = _option(
        "value", "--matrix", metavar="FILE", help="Your own matrix, in place of envbuild's.", is_path=True
    )
    packages: tuple[str, ...] = _option(
        "list",
        "--with",
        metavar="PKG",
        help="Add a Python package: a name, a git URL, or a directory such as ./ops.",
        example="pandas>=1.5",
        mistaken_for=("packages", "pip", "dependencies"),
    )
    also: tuple[str, ...] = _option(
        "list", "--also", metavar="PKG", help="As --with, but only warn if it does not work.", example="tqdm"
    )
    without: tuple[str, ...] = _option(
        "list", "--without", metavar="PKG", help="Skip a file's package.", example="pandas"
    )
    apt: tuple[str, ...] = _option("list", "--apt", metavar="PKG", help="Add a Debian package.", example="git")
    tools: bool = _option("switch", "--tools", help="Add git, curl, ssh, ps, less, unzip, nano and vi.")
    devel: bool = _option("switch", "--devel", help="Add nvcc, CUDA's headers and a C++ compiler.")
    build_env: tuple[str, ...] = _option(
        "list",
        "--build-env",
        metavar="NAME=VALUE",
        help="Set a variable while packages are built from source.",
        example="MAX_JOBS=2",
    )
    copy: tuple[Path, ...] = _option(
        "list",
        "--copy",
        metavar="PATH",
        help="Copy a file or directory of the project, such as `.`, into the image.",
        is_path=True,
        example="src",
        is_application=True,
    )
    command: str | None = _option(
        "value",
        "--command",
        metavar="COMMAND",
        help='What the image runs, such as "python train.py".',
        mistaken_for=("cmd", "entrypoint"),
        is_application=True,
    )
    env: tuple[str, ...] = _option(
        "list",
        "--env",
        metavar="NAME=VALUE",
        help="Set a variable in the image.",
        example="WANDB_MODE=offline",
        mistaken_for=("environment", "variables"),
        is_application=True,
    )
    allowed_secrets: tuple[str, ...] = _option(
        "list",
        "--allow-secret",
        metavar="NAME",
        help="Ship this file, variable or option although it looks like a secret.",
        example="tests/server.key",
        mistaken_for=("allow-secrets", "secrets"),
        is_application=True,
    )

    locations: dict[tuple[str, str], Location] = field(default_factory=dict, compare=False)
    """The line of envbuild.yaml that gave each value, by the field's name and the value."""

    directory: Path = field(default=Path(), compare=False)
    """The directory that relative paths start from, and where the search for envbuild.yaml starts."""

    @property
    def project_directory(self) -> Path:
        """The project's directory: that of the file which holds the request, else the current one."""
        return next((Path(location.file).parent for location in self.locations.values()), self.directory)

    def location(self, name: str, value: str) -> Location:
        """Return the line or the option that gave a field this value."""
        return self.locations.get((name, value)) or Location(OPTIONS[name].flag or "the request", None, value)

    def values(self, name: str) -> tuple[str, ...]:
        """Return a field's values as text: none if it is unset, and `true` for a switch that is on."""
        value = getattr(self, name)
        if isinstance(value, bool):
            return ("true",) if value else ()
        if isinstance(value, tuple):
            return tuple(map(str, value))
        return () if value is None else (str(value),)

    def overlaid(self, options: Self) -> Self:
        """Return this request with `options` on top: they replace its values, and add to its lists."""
        below = self
        if options.cpu:
            below = below.on_cpu()
        elif options.gpu or options.cuda or options.card or options.driver:
            below = replace(below, cpu=False)
        if options.card:
            below = replace(below, driver=None)  # it was that of another card

        changes = {}
        for name, option in OPTIONS.items():
            if value := getattr(options, name):
                changes[name] = getattr(self, name) + value if option.kind == "list" else value
        directory = self.directory if options.directory == Path() else options.directory
        return replace(below, **changes, directory=directory)

    def in_directory(self, directory: Path) -> Self:
        """Return these options as if they were given in `directory`: relative paths are joined to that directory."""
        return replace(
            self,
            files=tuple(directory / path for path in self.files),
            copy=tuple(directory / path for path in self.copy),
            matrix=self.matrix and directory / self.matrix,
            directory=directory / self.directory,
        )

    def on_cpu(self) -> Self:
        """Return this request for the CPU, without what only a GPU image has use for."""
        return replace(self, cpu=True, gpu=False, cuda=None, card=None, driver=None)

    def without_application(self) -> Self:
        """Return the request for the environment alone."""
        return replace(self, copy=(), command=None, env=(), allowed_secrets=())

    def to_argv(self) -> list[str]:
        """Return the arguments that ask for this request, with no secret in them."""
        words: list[str] = []
        for name, option in OPTIONS.items():
            flag = option.short_flag or option.flag
            for value in self.values(name):
                if flag:
                    words.append(flag)
                if option.kind != "switch":
                    words.append(redact(value))
        return words

    def as_command(self, name: str = "make") -> str:
        """Return the command line that gives this request to one of envbuild's commands."""
        return command_line(["envbuild", name, *self.to_argv()])


OPTIONS: dict[str, Option] = {one.name: one.metadata["option"] for one in fields(Options) if one.metadata}
"""The options of a request, by the names of their fields."""


def command_line(words: list[str]) -> str:
    """Join words into a line that the user can paste into a shell."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    # Double quotes mean the same to cmd, PowerShell and POSIX shells, as long as nothing in them expands.
    for_posix = shlex.quote(word)
    if for_posix != word and re.fullmatch(r"[\w .,:;/<>=~@+*\[\]-]+", word):
        return f'"{word}"'
    return for_posix
