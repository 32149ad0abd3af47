"""Parses the options of interpreters and launchers, such as python and torchrun, to find what they start."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from envbuild.project.command.words import UNKNOWN

PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
SHELLS = frozenset({"sh", "bash", "dash", "ash", "ksh", "zsh"})


class Invocation(NamedTuple):
    """The program, script, module or code that an interpreter or a launcher starts."""

    kind: Literal["program", "script", "module", "code", "stdin"]
    argv: Sequence[str]
    """The target, then its arguments."""
    variables: Sequence[str] = ()
    """Assignments of the form NAME=VALUE."""
    directory: str | None = None
    exits_on_error: bool = False
    is_login: bool = False


@dataclass(frozen=True)
class Launcher:
    """Describes a program that starts another. Lists of options are space-separated, with `-` in place of `_`."""

    starts: Literal["program", "script"] = "program"
    subcommand: str | None = None
    flags: str = ""
    """The options that take no value. Any other option is assumed to take one."""
    valued: str = ""
    """The options that are known to take a value."""
    pairs: str = ""
    """The options that take two values."""
    operands: int = 0
    """The number of positional arguments before the command."""
    switches: dict[str, Literal["program", "module"]] = field(default_factory=dict)
    """The options that change what kind of target follows."""
    chdir: str = ""
    """The options that set the working directory."""
    exports: str = ""
    """The options that set an environment variable."""
    has_own_environment: bool = False
    """Whether the command runs with packages that the launcher installs or activates."""


_MODULE: dict[str, Literal["program", "module"]] = {"-m": "module", "--module": "module", "--no-python": "program"}
_TORCHRUN = Launcher(
    "script", flags="--standalone --use-env --run-path", valued="--nproc-per-node --nnodes", switches=_MODULE
)
_ACCELERATE = Launcher(
    "script",
    flags="--cpu --multi-gpu --tpu --use-deepspeed --use-fsdp --use-megatron-lm --debug -q --quiet --same-network",
    valued="--config-file --num-processes --mixed-precision",
    switches=_MODULE,
)
_DEEPSPEED = Launcher(
    "script",
    flags="--no-local-rank --no-ssh --no-ssh-check --force-multi --save-pid --bind-cores-to-rank --elastic-training",
    valued="--num-gpus --num-nodes --hostfile --include",
    switches=_MODULE,
)
_MPIRUN = Launcher(
    flags="--allow-run-as-root --oversubscribe --tag-output --use-hwthread-cpus -q -v --verbose --gloo --mpi",
    valued="-n -np --np -N -H --host --hostfile --bind-to -bind-to --map-by -map-by -ppn",
    pairs="-mca --mca -genv -env",
    chdir="-wdir --wdir -wd",
    exports="-x",
)
_MANAGER = Launcher(
    subcommand="run",
    flags="--no-sync --frozen --locked --active --no-project --no-capture-output --live-stream -q",
    valued="-n --name -p --python --with --extra --group -e",
    switches={"-m": "module", "--module": "module"},
    chdir="--directory --cwd",
    has_own_environment=True,
)
_COVERAGE = Launcher("script", "run", flags="-a --append --branch -p --parallel-mode", switches=_MODULE)

PROGRAMS = {
    "torchrun": _TORCHRUN,
    "accelerate": replace(_ACCELERATE, subcommand="launch"),
    "accelerate-launch": _ACCELERATE,
    "deepspeed": _DEEPSPEED,
    "colossalai": Launcher("script", "run", switches=_MODULE),
    "fabric": Launcher("script", "run"),
    "streamlit": Launcher("script", "run"),
    "ipython": Launcher("script", flags="-i --pdb", switches=_MODULE),
    "coverage": _COVERAGE,
    **dict.fromkeys(("mpirun", "mpiexec", "horovodrun"), _MPIRUN),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "pixi", "hatch", "conda", "mamba", "micromamba"), _MANAGER),
    "srun": Launcher(flags="-l -u --label --unbuffered --pty --exclusive", valued="-n -N -p -c", chdir="-D --chdir"),
    "env": Launcher(flags="- -i --ignore-environment -v", valued="-u --unset", chdir="-C --chdir"),
    "timeout": Launcher(flags="--foreground --preserve-status -v --verbose", valued="-s -k --signal", operands=1),
    "taskset": Launcher(flags="-c --cpu-list -a", operands=1),
    "numactl": Launcher(flags="-l --localalloc", valued="-N -m -C -i"),
    "nice": Launcher(valued="-n"),
    "nohup": Launcher(),
    "setsid": Launcher(flags="-w -f -c --wait --fork"),
    "stdbuf": Launcher(flags="-oL -eL -o0 -e0 -i0", valued="-o -e -i"),
    "time": Launcher(flags="-p -v --verbose", valued="-o -f"),
    "sudo": Launcher(flags="-E -H -n", valued="-u"),
    "tini": Launcher(flags="-g -s -v -w"),
    "dumb-init": Launcher(flags="-c --single-child -v"),
    "xvfb-run": Launcher(flags="-a --auto-servernum -d", valued="-s -n"),
    "nsys": Launcher(subcommand="profile", valued="-o -t -w -f"),
}
MODULES = {
    **dict.fromkeys(("torch.distributed.run", "torch.distributed.launch"), _TORCHRUN),
    "accelerate.commands.launch": _ACCELERATE,
    "deepspeed.launcher.runner": _DEEPSPEED,
    "paddle.distributed.launch": Launcher("script", valued="--gpus --devices"),
    "coverage": _COVERAGE,
    "streamlit": PROGRAMS["streamlit"],
    **dict.fromkeys(
        ("cProfile", "profile", "pdb", "mpi4py", "debugpy"),
        Launcher("script", flags="--wait-for-client", valued="-o -s -c --listen", switches=_MODULE),
    ),
}


def is_interpreter_or_launcher(program: str) -> bool:
    name = program.rpartition("/")[2]
    return bool(PYTHON.fullmatch(name)) or name in SHELLS or name in PROGRAMS


def python_invocation(arguments: Sequence[str]) -> Invocation | None:
    """Return what Python runs when given these arguments, or None if it only prints something."""
    remaining = list(arguments)
    while remaining and remaining[0].startswith("-") and remaining[0] != "-":
        option = remaining.pop(0)
        if option == "--":
            break
        if option == "--check-hash-based-pycs":
            del remaining[:1]
        elif option.startswith("--") or re.match(r"-[^cmWX]*[hV?]", option):
            return None
        elif match := re.fullmatch(r"-[^cmWX]*([cmWX])(.*)", option, re.DOTALL):
            remaining[:0] = filter(None, [match[2]])
            if match[1] in "cm":
                return Invocation("code" if match[1] == "c" else "module", remaining) if remaining else None
            del remaining[:1]
    return Invocation("script", remaining) if remaining and remaining[0] != "-" else Invocation("stdin", remaining)


def shell_invocation(arguments: Sequence[str]) -> Invocation | None:
    """Return what a shell runs when given these arguments."""
    remaining, letters = list(arguments), ""
    while remaining and remaining[0].startswith(("-", "+")):
        option = remaining.pop(0)
        if option in ("-", "--"):
            break
        if option in ("--rcfile", "--init-file") or re.fullmatch(r"[-+]\w*[oO]", option):
            letters += "e" * (remaining[:1] == ["errexit"])
            del remaining[:1]
        if re.fullmatch(r"-\w+", option):
            letters += option
        letters += "l" * (option == "--login")
    if "n" in letters:
        return None
    kind: Literal["code", "stdin", "script"] = "code" if "c" in letters else "script"
    kind = kind if remaining and "s" not in letters else "stdin"
    is_login = "l" in letters and "--noprofile" not in arguments
    return Invocation(kind, remaining, exits_on_error="e" in letters, is_login=is_login)


def launcher_invocation(launcher: Launcher, arguments: Sequence[str]) -> Invocation | None:
    """Return what a launcher starts, or None if that cannot be determined from its arguments."""
    remaining = list(arguments)
    if launcher.subcommand and (not remaining or remaining.pop(0) != launcher.subcommand):
        return None
    kind: Literal["program", "script", "module"] = launcher.starts
    variables, directory, operands, is_guess = [], None, launcher.operands, False
    while remaining:
        word = remaining.pop(0)
        option, has_value, value = word.partition("=")
        option = option.replace("_", "-")
        if option in ("-S", "--split-string") and launcher is PROGRAMS["env"]:
            remaining[:1] = _split(value) + remaining[:1] if has_value else _split("".join(remaining[:1]))
        elif option in launcher.switches:
            kind = launcher.switches[option]
        elif word == "--" or option in launcher.flags.split():
            continue
        elif option in launcher.pairs.split():
            del remaining[:2]
        elif word.startswith("-"):
            is_known = option in f"{launcher.valued} {launcher.chdir} {launcher.exports}".split()
            if not has_value and remaining and (is_known or _may_be_value(remaining[0])):
                value, is_guess = remaining.pop(0), is_guess or not is_known
            directory = value if option in launcher.chdir.split() else directory
            variables += [value] if option in launcher.exports.split() and "=" in value else []
        elif re.match(r"\w+=", word):
            variables.append(word)
        elif operands:
            operands -= 1
        elif word == UNKNOWN:  # most often a variable that holds options
            is_guess = True
        elif is_guess and not _is_command(word) and not (kind == "module" and _ends_options(arguments, word)):
            return None
        else:
            is_python_file = launcher.has_own_environment and word.endswith(".py")
            return Invocation("script" if is_python_file else kind, [word, *remaining], variables, directory)
    return None


def _ends_options(arguments: Sequence[str], word: str) -> bool:
    """Return whether a word directly follows `-m` or `--module`."""
    return word in arguments and arguments[arguments.index(word) - 1] in ("-m", "--module")


def _is_command(word: str) -> bool:
    return word.endswith((".py", ".sh")) or is_interpreter_or_launcher(word)


def _may_be_value(word: str) -> bool:
    return not word.startswith("-") and not _is_command(word)


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return [UNKNOWN]
