"""Breaks a command into steps, by following it through launchers, shells and shell scripts."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from envbuild.model.application import WORKDIR
from envbuild.project.command import launchers
from envbuild.project.command.launchers import MODULES, PROGRAMS, PYTHON, SHELLS, Invocation, Launcher
from envbuild.project.command.steps import LOGIN_PATH, CommandStep, Files, StepKind, in_workdir
from envbuild.project.command.words import UNKNOWN, CommandContext, ShellScope

if TYPE_CHECKING:
    from envbuild.project.command.shell import ShellWalker

_MAX_COMMANDS = 2000
_MAX_DEPTH = 12
_BUILTINS = {
    *(":", "[", "alias", "bg", "break", "continue", "echo", "false", "fg", "getopts", "hash", "jobs", "kill", "let"),
    *("printf", "pwd", "shopt", "test", "times", "trap", "true", "type", "ulimit", "umask", "unalias", "unset", "wait"),
    *("disown", "export", "local", "declare", "readonly", "typeset"),
    *("bind", "caller", "compgen", "complete", "compopt", "dirs", "enable", "help", "history"),
}
_READ_ONLY = frozenset({"cat", "ls", "head", "tail", "grep", "stat", "wc", "which", "file"})
_CREATES_ANY_FILE = re.compile(
    r"tar|unzip|gunzip|7z|git|make|cmake|ninja|rsync|scp|aws|gsutil|gcloud|az|azcopy|rclone|s5cmd|dvc|gdown|hf"
    r"|huggingface-cli|mount|\w+fuse|s3fs|protoc|2to3|jupytext"
)
_INSTALLS = re.compile(
    r"\b(pip[\d.]*|uv|conda|mamba|micromamba|poetry|pdm|pipenv|pixi|mim|apt|apt-get|dpkg|make|setup\.py)\b.*"
    r" (install|sync|develop|build_ext|activate|add|create|update|-i)\b|^module load\b|\b(venv|virtualenv) "
)
_WRITTEN_KINDS = ("script", "shell", "directory")
_SERVERS = frozenset({"uvicorn", "gunicorn", "hypercorn"})
_APPLICATION = re.compile(r"(?!(unix|python|file):)[a-z_][\w.]*:[a-z_]\w*(\(\))?")  # not an address or a configuration
_MOVES_APPLICATION = ("--app-dir", "--chdir", "--pythonpath", "--config", "-c")


def parse_command(argv: Sequence[str], files: Files, env: Mapping[str, str] | None = None) -> list[CommandStep]:
    """Return the steps of a container's command, in order. `env` holds the container's variables."""
    parser = _Parser(files)
    if argv:
        with suppress(RecursionError):
            parser.program(argv, ShellScope(WORKDIR, dict(env or {})), CommandContext(), caller=None)
    return parser.steps


def parse_shell(line: str, files: Files) -> list[CommandStep]:
    """Return the steps of a line of shell code, such as a command in a README."""
    return parse_command(["sh", "-c", line], files)[1:]


class _Shebang(NamedTuple):
    interpreter: str
    arguments: list[str]


class _Parser:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[CommandStep, None] = {}
        self._commands = self._depth = 0
        # What the steps so far may have changed in the container.
        self._mentioned_names: set[str] = set()
        self._made_executable: set[str] = set()
        self._scripts_run: list[str] = []
        self._has_created_files = self._has_installed = False

    @property
    def steps(self) -> list[CommandStep]:
        return list(self._found)

    @cached_property
    def _walker(self) -> "ShellWalker":
        from envbuild.project.command.shell import ShellWalker  # most commands need no shell parser

        return ShellWalker(self._shell_command, lambda path: self._mentioned_names.add(_basename(path)))

    def program(self, argv: Sequence[str], scope: ShellScope, context: CommandContext, *, caller: str | None) -> None:
        """Add the steps of running a program. `caller` is the shell or launcher that starts it, if any."""
        program, arguments, name = argv[0], argv[1:], _basename(argv[0])
        if UNKNOWN in program:
            if arguments and arguments[0].endswith(".py"):  # as in `$PYTHON train.py`
                self._python("python", Invocation("script", arguments), scope, context)
            else:
                self._has_installed = self._has_created_files = True
            return

        is_job = "/" in program or launchers.is_interpreter_or_launcher(name)
        is_required = context.always_runs and (context.is_decisive or is_job)
        if name not in self._made_executable:
            # The arguments of an interpreter or a wrapper belong to the step that it starts.
            forwards_arguments = (
                PROGRAMS[name].starts == "program" if name in PROGRAMS else launchers.is_interpreter_or_launcher(name)
            )
            self._add("program", program, scope, is_required, caller, arguments=() if forwards_arguments else arguments)
        if PYTHON.fullmatch(name):
            self._python(program, launchers.python_invocation(arguments), scope, context)
        elif name in SHELLS:
            self._shell(program, launchers.shell_invocation(arguments), scope, context)
        elif name in PROGRAMS and not ("/" in program and in_workdir(scope.resolve(program) or "")):
            self._launcher(PROGRAMS[name], name, arguments, scope, context)
        else:
            self._executable(argv, scope, context._replace(always_runs=is_required), caller)
        self._note_effects(argv)

    def _executable(self, argv: Sequence[str], scope: ShellScope, context: CommandContext, caller: str | None) -> None:
        """Add the steps of a program that may be a Python or shell script."""
        program = argv[0]
        path = scope.resolve(program) if "/" in program else self._files.locate(program)
        text = self._files.read(path) if path else None
        shebang = _shebang(text or "")
        if shebang and PYTHON.fullmatch(_basename(shebang.interpreter)):
            script = program if "/" in program else str(path)
            self._python(shebang.interpreter, Invocation("script", [script]), scope, context)
        elif path and in_workdir(path) and (shebang or (caller and "\0" not in (text or ""))):
            shell, options = shebang or ("sh", [])
            if _basename(shell) in SHELLS and (text is not None or _basename(program) in self._made_executable):
                self._shell(shell, launchers.shell_invocation([*options, *argv]), scope, context)
        if _basename(program) in _SERVERS:
            self._server("python", argv[1:], scope, context)

    def _server(self, python: str, arguments: Sequence[str], scope: ShellScope, context: CommandContext) -> None:
        if application := next(filter(_APPLICATION.fullmatch, arguments), None):
            is_elsewhere = any(word.startswith(_MOVES_APPLICATION) for word in arguments)
            code = f"import {application.partition(':')[0]}"
            self._add("code", code, scope, context.always_runs and not is_elsewhere, python)

    def _python(self, python: str, invocation: Invocation | None, scope: ShellScope, context: CommandContext) -> None:
        if not invocation:
            return
        if invocation.kind == "stdin":
            if context.stdin:
                self._add("code", context.stdin, scope, context.always_runs, python)
            return
        target, *arguments = invocation.argv
        if target == UNKNOWN and arguments and arguments[0].endswith(".py") and invocation.kind == "script":
            target, context = arguments[0], context._replace(always_runs=False)  # the variable may hold options
        self._add(invocation.kind, target, scope, context.always_runs, python, arguments=arguments)
        if invocation.kind == "module" and target in MODULES:
            self._launcher(MODULES[target], python, arguments, scope, context, python=python)
        elif invocation.kind == "module" and target in _SERVERS:
            self._server(python, arguments, scope, context)
        elif invocation.kind == "script" and (path := scope.resolve(target)):
            self._scripts_run.append(path)

    def _launcher(
        self,
        launcher: Launcher,
        name: str,
        arguments: Sequence[str],
        scope: ShellScope,
        context: CommandContext,
        python: str = "python",
    ) -> None:
        if not (invocation := launchers.launcher_invocation(launcher, arguments)):
            return
        self._has_installed |= launcher.has_own_environment
        scope = _with_variables(scope, invocation.variables)
        if invocation.directory:
            scope.directory = scope.resolve(invocation.directory)
        if invocation.kind == "program":
            self.program(invocation.argv, scope, context._replace(is_decisive=True), caller=name)
        else:
            self._python(python, invocation, scope, context)

    def _shell(self, shell: str, invocation: Invocation | None, scope: ShellScope, context: CommandContext) -> None:
        if not invocation:
            return
        text, argv = context.stdin, [shell, *invocation.argv]
        if invocation.kind == "code":
            text, argv = invocation.argv[0], [*invocation.argv[1:]] or [shell]
            self._add("shell-code", text, scope, context.always_runs, shell)
        elif invocation.kind == "script":
            self._add("shell", invocation.argv[0], scope, context.always_runs, shell)
            text, argv = self._read(invocation.argv[0], scope), [*invocation.argv]
        inner = ShellScope(scope.directory, dict(scope.variables), argv, exits_on_error=invocation.exits_on_error)
        if invocation.is_login:
            inner.variables["PATH"] = LOGIN_PATH
        self._run_text(text, inner, CommandContext(context.always_runs, context.always_runs))

    def _read(self, script: str, scope: ShellScope) -> str | None:
        """Return the text of a script in the project. System scripts are trusted and are not analysed."""
        path = scope.resolve(script)
        return self._files.read(path) if path and in_workdir(path) else None

    def _run_text(self, text: str | None, scope: ShellScope, context: CommandContext) -> None:
        if text is None or self._depth >= _MAX_DEPTH:  # code that is not read may change anything
            self._has_installed = self._has_created_files = True
            return
        self._depth += 1
        self._walker.run_text(text.replace(UNKNOWN, "$ENVBUILD_UNKNOWN"), scope, context)
        self._depth -= 1

    def _shell_command(
        self, argv: Sequence[str], variables: Sequence[str], scope: ShellScope, context: CommandContext
    ) -> None:
        """Add the steps of one simple shell command, and apply its effect on the shell's state."""
        self._commands += 1
        name, *arguments = argv
        operands = [word for word in arguments if not word.startswith("-")]
        if self._commands > _MAX_COMMANDS or (name in _BUILTINS and name not in scope.functions):
            return
        match name:
            case _ if name in scope.functions:
                self._call(name, arguments, scope, context)
            case "popd":
                is_known = scope.pushed and context.always_runs and not arguments
                scope.directory, scope.pushed = (scope.pushed[-1], scope.pushed[:-1]) if is_known else (None, ())
            case "cd" | "pushd":
                target = operands[0] if operands else UNKNOWN
                if name == "pushd":
                    scope.pushed = (*scope.pushed, scope.directory) if context.always_runs and operands else ()
                self._add("directory", target, scope, context.is_decisive, None)
                scope.directory = scope.resolve(target) if context.always_runs else None
            case "source" | "." if operands:
                self._add("shell", operands[0], scope, context.is_decisive and "/" in operands[0], None)
                outer, scope.arguments = scope.arguments, [UNKNOWN, *(arguments[1:] or scope.arguments[1:])]
                self._run_text(self._read(operands[0], scope), scope, context)
                scope.arguments = outer
            case "eval":
                line = " ".join(arguments)
                self._run_text(None if UNKNOWN in line else line, scope, context)
            case "set":
                for word in arguments:
                    if re.fullmatch(r"[-+][a-z]*e[a-z]*", word):
                        scope.exits_on_error = word[0] == "-"
                if "--" in arguments:
                    scope.arguments = [scope.arguments[0], *arguments[arguments.index("--") + 1 :]]
            case "shift":
                rest = scope.arguments[2:] if context.always_runs and not arguments else [UNKNOWN] * 9
                scope.arguments = [scope.arguments[0], *rest]
            case "read" | "mapfile" | "readarray":
                scope.variables |= dict.fromkeys(operands, UNKNOWN)
            case "exit" | "return":
                scope.has_exited = context.always_runs and name == "exit"
            case "exec" | "command" | "builtin" | "time":
                if rest := arguments[arguments[:1] in (["-p"], ["--"]) :]:
                    if not rest[0].startswith("-"):
                        decisive = context.is_decisive or (name == "exec" and context.always_runs)
                        self._shell_command(rest, variables, scope, context._replace(is_decisive=decisive))
                    scope.has_exited = context.always_runs and name == "exec"
            case _:
                self.program(argv, _with_variables(scope, variables), context, caller="sh")

    def _call(self, function: str, arguments: Sequence[str], scope: ShellScope, context: CommandContext) -> None:
        body, outer = scope.functions.pop(function), scope.arguments  # removed so that it cannot recurse
        scope.arguments = [outer[0], *arguments]
        may_return = bool(re.search(rb"\breturn\b", body.text or b""))
        self._walker.run(body, scope, CommandContext(always_runs=False, is_decisive=False) if may_return else context)
        scope.arguments, scope.functions[function] = outer, body

    def _note_effects(self, argv: Sequence[str]) -> None:
        """Record the files that a program may create and whether it may install packages, for later steps."""
        name = _basename(argv[0])
        names = {_basename(word.rpartition("=")[2]) for word in argv[1:]}
        if name == "chmod":
            self._made_executable |= names
        elif name == "mkdir":
            self._mentioned_names.update(part for word in argv[1:] for part in word.split("/"))
        elif name not in _READ_ONLY:
            self._mentioned_names |= names
        copies_unnamed = name in ("cp", "mv", "ln") and any(UNKNOWN in word or word.endswith("/.") for word in argv)
        is_generator = not {"nbconvert", "grpc_tools.protoc"}.isdisjoint(argv)
        self._has_created_files |= copies_unnamed or bool(_CREATES_ANY_FILE.fullmatch(name)) or is_generator
        self._has_installed |= name not in SHELLS and bool(_INSTALLS.search(" ".join([name, *argv[1:]])[:1000]))

    def _add(
        self,
        kind: StepKind,
        target: str,
        scope: ShellScope,
        is_required: bool,
        interpreter: str | None,
        *,
        arguments: Sequence[str] = (),
    ) -> None:
        if UNKNOWN in target:
            return
        entries = [scope.resolve(entry or ".") for entry in _entries(scope.variables.get("PYTHONPATH", ""))]
        parts = {target.partition(".")[0] + ".py"} if kind == "module" else {*(scope.resolve(target) or "").split("/")}
        is_named = not self._mentioned_names.isdisjoint(parts - {"", WORKDIR[1:]})
        is_named = is_named or self._may_be_generated(scope.resolve(target) if kind in _WRITTEN_KINDS else None)
        step = CommandStep(
            kind,
            target,
            scope.directory,
            interpreter,
            python_path=tuple(filter(None, entries)),
            is_required=is_required,
            may_be_created=self._has_created_files or is_named,
            may_be_installed=self._has_installed or None in entries,
            search_path=scope.variables.get("PATH"),
            arguments=tuple("" if self._may_be_written(word) else word for word in arguments),
        )
        self._found[step] = None

    def _may_be_generated(self, path: str | None) -> bool:
        """Return whether a missing file is mentioned in an earlier Python script, which may then create it."""
        if not path or not self._scripts_run or self._files.read(path) is not None:
            return False
        mention = re.compile(rf"""["'/]{re.escape(_basename(path))}["'/]""")
        return any(mention.search(self._files.read(script) or "") for script in self._scripts_run)

    def _may_be_written(self, argument: str) -> bool:
        value = argument.rpartition("=")[2]
        return UNKNOWN in argument or (not value.startswith("-") and _basename(value) in self._mentioned_names)


def _entries(search_path: str) -> list[str]:
    return search_path.split(":") if search_path else []


def _with_variables(scope: ShellScope, assignments: Sequence[str]) -> ShellScope:
    scope = scope.copy()
    for assignment in assignments:
        name, _, scope.variables[name] = assignment.partition("=")
    return scope


def _basename(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def _shebang(text: str) -> _Shebang | None:
    words = text[2:].partition("\n")[0].split() if text.startswith("#!") else []
    if words and _basename(words[0]) == "env":
        invocation = launchers.launcher_invocation(PROGRAMS["env"], words[1:])
        words = list(invocation.argv) if invocation else []
    return _Shebang(words[0], words[1:]) if words else None
