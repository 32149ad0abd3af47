"""The options that describe an environment, as the user gave them and before they are validated.

Each option is declared only here. The command-line flags, the keys of envbuild.yaml and images.yaml, and the commands
that envbuild suggests are all generated from these declarations.
"""

import re
import shlex
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from envbuild.model.location import Location
from envbuild.model.platform import LINUX_AMD64, Platform
from envbuild.util.redact import redact

PROJECT_FILES = ("envbuild.yaml", "envbuild.yml")
"""The accepted names of a project's configuration file."""


class Option(NamedTuple):
    """Describes how one field of `Options` appears on the command line and in YAML files."""

    kind: Literal["switch", "value", "list"]
    flag: str | None
    """The command-line flag, or None for the positional arguments."""
    key: str | None
    """The key in envbuild.yaml and images.yaml, if the option has one."""
    help: str
    metavar: str | None = None
    short_flag: str | None = None
    is_path: bool = False
    example: str | None = None
    mistaken_for: tuple[str, ...] = ()
    """Wrong keys that people write for this option. They are used for "Did you mean" suggestions."""
    is_application: bool = False
    """Whether the option belongs to the application layer, and so affects neither the lock nor the environment name."""


def _option(kind: Literal["switch", "value", "list"], flag: str | None, **details: Any) -> Any:
    details.setdefault("key", flag and flag.removeprefix("--"))
    default = {"switch": False, "value": None, "list": ()}[kind]
    return field(default=default, metadata={"option": Option(kind, flag, **details)})


@dataclass(frozen=True, kw_only=True)
class Options:
    """What you want in an environment: frameworks, dependency files, hardware, extra packages and application files.

    The fields correspond to the command-line options, and all are optional. Lists are tuples, and versions are strings.
    The values are validated when the options are resolved. For example:

        Options(specs=("torch>=2.4",), gpu=True, python="3.11", packages=("pandas",))
    """

    specs: tuple[str, ...] = _option(
        "list",
        None,
        key="frameworks",
        metavar="SPEC...",
        help='Frameworks, such as tf==2.9, "torch>=2.4" or keras jax. Without these or -f, envbuild.yaml is used.',
        example="tf==2.9",
    )
    """The frameworks, each with an optional version range, such as `"tf==2.9"`, `"torch>=2.4"` or `"jax"`.

    `==2.9` matches any 2.9 release.
    """
    files: tuple[Path, ...] = _option(
        "list",
        "--file",
        short_flag="-f",
        key="files",
        metavar="FILE",
        help="Install a dependency file, such as requirements.txt, environment.yml, pyproject.toml, setup.py, "
        "uv.lock or a Dockerfile.",
        is_path=True,
        example="requirements.txt",
        mistaken_for=("requirements",),
    )
    """Dependency files to install, such as requirements.txt, environment.yml, pyproject.toml or a Dockerfile.

    Select optional groups in brackets, as in `Path("pyproject.toml[train]")`.
    """
    gpu: bool = _option("switch", "--gpu", help="Build for NVIDIA GPUs.", mistaken_for=("cpu",))
    """Whether to build for NVIDIA GPUs. Setting `cuda`, `card` or `driver` implies this."""
    cpu: bool = _option(
        "switch",
        "--cpu",
        key=None,
        help="Build for the CPU. This is the default unless an option or a file asks for a GPU.",
    )
    """Whether to build for the CPU, even if the dependency files ask for a GPU build."""
    python: str | None = _option("value", "--python", metavar="V", help="The Python version, such as 3.10.")
    """The Python version, such as `"3.10"`. By default, envbuild chooses one that the frameworks support."""
    cuda: str | None = _option("value", "--cuda", metavar="V", help="The CUDA version, such as 11.8 or 12.")
    """The CUDA version, such as `"11.8"` or `"12"`. By default, it follows from the frameworks and the hardware."""
    card: str | None = _option(
        "value",
        "--card",
        metavar="CARD",
        help="The GPU to support: a model (rtx4090), a compute capability (8.6), a cloud instance (g5.xlarge) or any.",
    )
    """The GPU that the image must support.

    This is a model (`"rtx4090"`), a compute capability (`"8.6"`), a cloud instance type (`"g5.xlarge"`) or `"any"`.
    """
    driver: str | None = _option(
        "value", "--driver", metavar="V", help="The NVIDIA driver version to support, such as 535.104."
    )
    """The version of the NVIDIA driver that the image must work with, such as `"535.104"`."""
    as_of: str | None = _option(
        "value", "--as-of", metavar="DATE", help="Use Python packages published by this date, such as 2023-06-30."
    )
    """A cutoff date, such as `"2023-06-30"`. Python packages are chosen from the releases published by that date."""
    base: str | None = _option(
        "value", "--base", metavar="IMAGE", help="Build on this base image instead of Debian 12."
    )
    """The base image to build on, instead of Debian 12."""
    matrix: Path | None = _option(
        "value",
        "--matrix",
        metavar="FILE",
        help="Use this compatibility matrix instead of the built-in one.",
        is_path=True,
    )
    """A compatibility matrix file to use instead of the one that ships with envbuild."""
    packages: tuple[str, ...] = _option(
        "list",
        "--with",
        metavar="PKG",
        help="Add a Python package: a name, a git URL, or a directory such as ./ops.",
        example="pandas>=1.5",
        mistaken_for=("packages", "pip", "dependencies"),
    )
    """Required Python packages (`--with`): requirements, git URLs, or local directories such as `"./ops"`.

    They override the dependency files' lines for the same packages.
    """
    also: tuple[str, ...] = _option(
        "list",
        "--also",
        metavar="PKG",
        help="Add an optional Python package. If it does not work, only warn.",
        example="tqdm",
    )
    """Optional Python packages, written like `packages`. One that does not work causes a warning, not a failure."""
    without: tuple[str, ...] = _option(
        "list", "--without", metavar="PKG", help="Skip a package that a dependency file lists.", example="pandas"
    )
    """The names of packages in the dependency files that should not be installed."""
    apt: tuple[str, ...] = _option("list", "--apt", metavar="PKG", help="Add a Debian package.", example="git")
    """Debian packages to install."""
    tools: bool = _option("switch", "--tools", help="Add git, curl, ssh, ps, less, unzip, nano and vi.")
    """Whether to install tools for interactive use: git, curl, ssh, ps, less, unzip, nano and vi."""
    devel: bool = _option("switch", "--devel", help="Add nvcc, CUDA's headers and a C++ compiler.")
    """Whether to install nvcc, the CUDA headers and a C++ compiler."""
    build_env: tuple[str, ...] = _option(
        "list",
        "--build-env",
        metavar="NAME=VALUE",
        help="Set an environment variable while packages are built from source.",
        example="MAX_JOBS=2",
    )
    """Environment variables, as `NAME=VALUE`, that are set while packages are built from source."""
    copy: tuple[Path, ...] = _option(
        "list",
        "--copy",
        metavar="PATH",
        help="Copy a file or directory of the project, such as `.`, into the image.",
        is_path=True,
        example="src",
        is_application=True,
    )
    """Files and directories of the project to copy into the image, under /work."""
    command: str | None = _option(
        "value",
        "--command",
        metavar="COMMAND",
        help='The command that the image runs by default, such as "python train.py".',
        mistaken_for=("cmd", "entrypoint"),
        is_application=True,
    )
    """The image's default command, such as `"python train.py"`. It is split into arguments, and no shell runs it."""
    env: tuple[str, ...] = _option(
        "list",
        "--env",
        metavar="NAME=VALUE",
        help="Set an environment variable in the image.",
        example="WANDB_MODE=offline",
        mistaken_for=("environment", "variables"),
        is_application=True,
    )
    """Environment variables to set in the image, as `NAME=VALUE`."""
    allowed_secrets: tuple[str, ...] = _option(
        "list",
        "--allow-secret",
        metavar="NAME",
        help="Include this file, variable or option in the image although it looks like a secret.",
        example="tests/server.key",
        mistaken_for=("allow-secrets", "secrets"),
        is_application=True,
    )
    """Files, variables and command options to include in the image although they look like secrets."""

    locations: dict[tuple[str, str], Location] = field(default_factory=dict, compare=False)
    """The line of envbuild.yaml that each value came from, keyed by field name and value. envbuild sets this itself."""

    directory: Path = field(default=Path(), compare=False)
    """The working directory, where the search for envbuild.yaml starts and local packages are looked up.

    Use `in_directory` to change it together with the other paths.
    """

    platform: Platform = field(default=LINUX_AMD64, repr=False)
    """The platform to build for. Only Linux on x86-64 is supported."""

    @property
    def project_directory(self) -> Path:
        """The directory of the envbuild.yaml that the options came from, or else the working directory."""
        return next((Path(location.file).parent for location in self.locations.values()), self.directory)

    def location(self, name: str, value: str) -> Location:
        """Return where a value of the field `name` was given: a line of envbuild.yaml, or a command-line flag."""
        return self.locations.get((name, value)) or Location(OPTIONS[name].flag or "the request", None, value)

    def values(self, name: str) -> tuple[str, ...]:
        """Return a field's values as strings. An unset field has none, and a switch that is on has `true`."""
        value = getattr(self, name)
        if isinstance(value, bool):
            return ("true",) if value else ()
        if isinstance(value, tuple):
            return tuple(map(str, value))
        return () if value is None else (str(value),)

    def overlaid(self, options: Self) -> Self:
        """Return these options overridden by `options`. Single values are replaced, and lists are concatenated."""
        lower = self
        if options.cpu:
            lower = lower.on_cpu()
        elif options.gpu or options.cuda or options.card or options.driver:
            lower = replace(lower, cpu=False)
        if options.card:
            lower = replace(lower, driver=None)  # that driver belonged to the GPU that is being replaced

        changes = {}
        for name, option in OPTIONS.items():
            if value := getattr(options, name):
                changes[name] = getattr(self, name) + value if option.kind == "list" else value
        directory = self.directory if options.directory == Path() else options.directory
        return replace(lower, **changes, directory=directory)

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
        """Return these options for the CPU, with the CUDA version, GPU and driver removed."""
        return replace(self, cpu=True, gpu=False, cuda=None, card=None, driver=None)

    def without_application(self) -> Self:
        """Return these options without `copy`, `command`, `env` and `allowed_secrets`."""
        return replace(self, copy=(), command=None, env=(), allowed_secrets=())

    def to_argv(self) -> list[str]:
        """Return the command-line arguments for these options, with credentials removed from URLs."""
        argv: list[str] = []
        for name, option in OPTIONS.items():
            flag = option.short_flag or option.flag
            for value in self.values(name):
                if flag:
                    argv.append(flag)
                if option.kind != "switch":
                    argv.append(redact(value))
        return argv

    def as_command(self, name: str = "make") -> str:
        """Return the shell command that runs `envbuild NAME` with these options."""
        return command_line(["envbuild", name, *self.to_argv()])


OPTIONS: dict[str, Option] = {
    declared.name: declared.metadata["option"] for declared in fields(Options) if declared.metadata
}
"""The declaration of each option, by its field name in `Options`."""


def command_line(argv: list[str]) -> str:
    """Quote and join arguments into a command that the user can paste into a shell."""
    return " ".join(map(_quoted, argv))


def _quoted(argument: str) -> str:
    # Double quotes mean the same to cmd, PowerShell and POSIX shells, as long as nothing in them expands.
    for_posix = shlex.quote(argument)
    if for_posix != argument and re.fullmatch(r"[\w .,:;/<>=~@+*\[\]-]+", argument):
        return f'"{argument}"'
    return for_posix
