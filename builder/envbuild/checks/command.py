"""Checks that an image's command can start. The command is the user's real job, so it is analyzed but never run."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import msgspec

from envbuild.checks.target import SCRIPTS, Target
from envbuild.model import labels
from envbuild.model.application import WORKDIR
from envbuild.model.expectations import CodeImport
from envbuild.model.location import one_line
from envbuild.model.report import Check
from envbuild.project.command import CommandStep, parse_command
from envbuild.project.command.steps import LOGIN_PATH, MAX_SCRIPT_BYTES, in_workdir

_PYTHON_KINDS = ("script", "module", "code")
_DRIVER_PROGRAMS = ("nvidia-smi", "nvidia-cuda-mps-control")
_MESSAGES = {
    "no-program": "{target} is not in the image. Add the package that provides it or, for a file of the project, "
    "list the file under `copy` and run it as ./NAME",
    "login": "{target} is not on PATH in a login shell, because /etc/profile resets PATH. Start the shell without -l",
    "missing": f"{{path}} is not in the image. Files listed under `copy` are placed in {WORKDIR}. Fix the path, "
    "or add the file to `copy`",
    "unmounted": "{path} is not in the image, so the job must mount it",
    "mode": "{target} is not executable. Run `chmod +x` on the file, or start it through its interpreter",
    "interpreter": "{target} has no #! line that works in the image. Add or fix the file's first line",
    "shell-syntax": "the shell cannot parse the command: {0}. Fix that line, or use the shell that it was written for",
    "syntax": "{0} is not valid in the image's Python: {1}. Fix that line, or choose another Python with --python",
    "no-module": "the image has no module {target}. Add its package with --with, or its files under `copy`",
    "no-submodule": "the image has no module {target}. Fix the name, or add its file under `copy`",
    "no-main": "{target} is a package with no __main__.py, so `-m` cannot run it. Name one of its modules",
    "import": "{0} imports {1}, which is not in the image. Fix the name, or add its file under `copy`",
    "name": "{0} imports {2} from {1}, which does not define it. Fix the name, or add its file under `copy`",
    "not-on-path": "{0} imports {1}, which is in {2}, a directory that is not on this command's sys.path. {fix}",
    "relative": "{0} has a relative import that goes outside its package. Run it as `python -m PACKAGE.MODULE`",
    "unchecked": "the command could not be checked: {0}",
}
_MISSING_KINDS = ("missing", "unmounted", "no-module", "no-submodule", "no-program", "import", "name", "not-on-path")
_PROTOC_SUFFIXES = ("_pb2", "_pb2_grpc")
_BROKEN_BY_CRLF = re.compile(r"(?m)^(?![ \t]*#).*\\\r$|^[ \t]*set [-+].*\r$")


class CommandChecks(NamedTuple):
    """The results of checking that a command can start."""

    checks: tuple[Check, ...] = ()
    imports: tuple[CodeImport, ...] = ()
    """The command's imports from installed packages, which the caller still has to try."""


NO_COMMAND = CommandChecks()


@dataclass(frozen=True)
class _StepFacts:
    """What the scripts in the target found out about one step of a command."""

    problem: tuple[str, ...] | None = None
    """The kind of problem, which is a key of `_MESSAGES`, followed by the details for its message."""
    is_certain: bool = True
    """False if the step depends on something that is only known at run time, such as a mounted directory."""
    imports: tuple[tuple[str, str, str], ...] = ()
    """The module, imported name and source location of each import from an installed package."""


def check_image_command(target: Target, config: Mapping[str, Any]) -> CommandChecks:
    """Check the command of an image that has an application layer. `config` is the image's configuration."""
    found = config.get("Labels") or {}
    if not found.get(labels.CARRIES):
        return NO_COMMAND
    recorded = labels.imports_in(found)
    if config.get("Entrypoint") or not config.get("Cmd"):
        return CommandChecks(imports=recorded)
    env = {name: value for name, _, value in (entry.partition("=") for entry in config.get("Env") or ())}
    checks, imports = check_command(target, config["Cmd"], env, has_files=found[labels.CARRIES] == "files")
    return CommandChecks(checks, (*imports, *recorded))


def check_command(
    target: Target, argv: Sequence[str], env: Mapping[str, str], *, has_files: bool = True
) -> CommandChecks:
    """Check that each step of a command can start. If `has_files` is false, the project's files come from a mount."""
    files = _TargetFiles(target)
    steps = [step for step in parse_command(argv, files, env) if _can_be_checked(step)]
    failures: list[str] = []
    warnings: list[str] = []
    imports: list[CodeImport] = []
    crlf_scripts: dict[str, str] = {}
    for step, facts in zip(steps, _examine(target, steps), strict=True):
        if text := _text_if_crlf(step, facts, files):
            crlf_scripts[step.target] = text
            is_broken = facts.problem or _BROKEN_BY_CRLF.search(text)
            (failures if step.is_required and is_broken else warnings).append(_crlf_message(step.target))
            continue
        if has_files or step.kind != "code":  # otherwise, inline code may import modules from the mount
            imports += _imports_of(step, facts)
        if facts.problem and not _may_be_provided_earlier(step, facts.problem[0]):
            kind = _refined_kind(step, facts.problem[0], files, has_files=has_files)
            message = _message(step, kind, facts.problem[1:], crlf_scripts)
            (failures if step.is_required and _is_certain(step, kind, facts) else warnings).append(one_line(message))
    return CommandChecks((_summary(argv[0], failures, warnings),), tuple(imports))


def _text_if_crlf(step: CommandStep, facts: _StepFacts, files: "_TargetFiles") -> str | None:
    """Return the text of the script that a step runs, if the script has Windows line endings."""
    is_script = step.kind == "shell" or facts.problem == ("interpreter",)
    text = (is_script and step.path and files.read(step.path)) or ""
    return text if "\r\n" in text and (step.kind == "shell" or text.startswith("#!")) else None


def _imports_of(step: CommandStep, facts: _StepFacts) -> list[CodeImport]:
    """Return what one step of the command imports from packages, except modules that an earlier step may generate."""
    if not step.directory:
        return []
    is_essential = step.is_required and not step.may_be_installed and facts.is_certain
    return [
        CodeImport(module, name, one_line(location), is_essential, is_for_command=True)
        for module, name, location in facts.imports
        if not (step.may_be_created and (name or module).endswith(_PROTOC_SUFFIXES))
    ]


def _may_be_provided_earlier(step: CommandStep, kind: str) -> bool:
    """Return whether an earlier step of the command may create or install what this step is missing."""
    if kind not in _MISSING_KINDS:
        return False
    is_project_file = kind == "missing" and in_workdir(step.path or "")
    return (step.may_be_created and kind != "no-program") or (step.may_be_installed and not is_project_file)


def _refined_kind(step: CommandStep, kind: str, files: "_TargetFiles", *, has_files: bool) -> str:
    """Return a more precise kind of problem, if the cause is a missing mount or a login shell."""
    if not has_files and (kind == "no-module" or (kind == "missing" and in_workdir(step.path or ""))):
        return "unmounted"
    if kind == "no-program" and LOGIN_PATH in (step.search_path or "") and files.locate(step.target):
        return "login"
    return kind


def _is_certain(step: CommandStep, kind: str, facts: _StepFacts) -> bool:
    """Return whether a problem is sure to stop the step, whatever the job mounts or sets at run time."""
    is_located = bool(step.directory or step.kind not in ("module", "code"))
    return kind == "syntax" or (kind != "unmounted" and facts.is_certain and is_located)


def _message(step: CommandStep, kind: str, details: Sequence[str], crlf_scripts: Mapping[str, str]) -> str:
    if "\r" in step.target and crlf_scripts:
        containing = [script for script, text in crlf_scripts.items() if step.target in text]
        return _crlf_message((containing or [*crlf_scripts])[-1])
    fix = _search_path_fix(step, details[-1]) if kind == "not-on-path" else ""
    return _MESSAGES[kind].format(*details, target=step.target, path=step.path or step.target, fix=fix)


def _crlf_message(script: str) -> str:
    return (
        f"{one_line(script)} has Windows line endings (CRLF), which Linux treats as part of each line. Save the "
        "file with LF endings, and add `*.sh text eol=lf` to .gitattributes so that git keeps them"
    )


def _search_path_fix(step: CommandStep, directory: str) -> str:
    variable = f"`PYTHONPATH: {directory}` under `env`"
    module = (step.path or "").removeprefix(f"{directory}/").removesuffix(".py").split("/")
    if step.directory == directory and all(map(str.isidentifier, module)):
        return f"Run it as `python -m {'.'.join(module)}`, or set {variable}"
    return f"Set {variable}"


def _summary(program: str, failures: list[str], warnings: list[str]) -> Check:
    if failures:
        return Check("command", "failed", failures[0])
    if warnings:
        warning = f"The command may not start: {'; '.join(list(dict.fromkeys(warnings))[:5])}."
        return Check("command", "skipped", "some steps of the command could not be confirmed", warning)
    return Check("command", "passed", f"{one_line(program)} can start; the command itself was not run")


def _can_be_checked(step: CommandStep) -> bool:
    if step.kind == "program" and "/" not in step.target:
        return step.target not in _DRIVER_PROGRAMS
    return bool(step.path) or step.kind in ("module", "code", "shell-code")


def _examine(target: Target, steps: Sequence[CommandStep]) -> list[_StepFacts]:
    """Run the analysis scripts in the target, and return their findings for each step."""
    described: list[dict[str, Any]] = [
        {**asdict(step), "number": str(number), "path": step.path} for number, step in enumerate(steps)
    ]
    if after_login := [step for step in described if LOGIN_PATH in (step["search_path"] or "")]:
        path = target.host.run("""sh -lc 'echo; echo "$PATH"'""", deadline=60).stdout.strip().rpartition("\n")[2]
        for step in after_login:
            step["search_path"] = step["search_path"].replace(LOGIN_PATH, path)
    results = dict(_run(target, "program.py", described))
    by_python: dict[str, list[dict[str, Any]]] = {}
    for step in described:
        if step["kind"] in _PYTHON_KINDS and not results[step["number"]].problem:
            by_python.setdefault(step["interpreter"], []).append(step)
    for python, python_steps in by_python.items():
        if python == target.python or target.host.run(f"command -v {shlex.quote(python)}").succeeded:
            results.update(_run(Target(target.name, target.host, python), "python_start.py", python_steps))
    return list(results.values())


def _run(target: Target, script: str, steps: list[dict[str, Any]]) -> Iterator[tuple[str, _StepFacts]]:
    result = target.run_script(SCRIPTS / script, {"steps": steps, "root": WORKDIR})
    for step in steps:
        facts = result.facts.get(step["number"], {"problem": ["unchecked", str(result.error)]})
        yield step["number"], msgspec.convert(facts, _StepFacts)


@dataclass
class _TargetFiles:
    """Lets the command parser read files and locate programs in the target."""

    target: Target
    _outputs: dict[str, str | None] = field(default_factory=dict)

    def read(self, path: str) -> str | None:
        # Read only the start of a binary file. That includes a NUL byte, by which the parser recognizes binaries.
        quoted = shlex.quote(path)
        limit = f"$(grep -qI '' {quoted} && echo {MAX_SCRIPT_BYTES} || echo 16)"
        return self._output(f"test -f {quoted} && head -c {limit} {quoted}")

    def locate(self, program: str) -> str | None:
        path = (self._output(f"command -v -- {shlex.quote(program)}") or "").strip()
        return path if path.startswith("/") else None

    def _output(self, command: str) -> str | None:
        if command not in self._outputs:
            result = self.target.host.run(command, deadline=60)
            self._outputs[command] = result.stdout_bytes.decode(errors="replace") if result.succeeded else None
        return self._outputs[command]
