"""Whether an image's command can start. The command is read from the image, and is not run: that is the job itself."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from envbuild.checks.target import SCRIPTS, Target
from envbuild.model import labels
from envbuild.model.application import WORKDIR
from envbuild.model.expectations import CodeImport
from envbuild.model.location import one_line
from envbuild.model.report import Check
from envbuild.project.command import CommandStep, parse_command
from envbuild.project.command.steps import LOGIN_PATH, MAX_SCRIPT_BYTES, in_workdir

_PYTHON_KINDS = ("script", "module", "code")
_FROM_THE_DRIVER = ("nvidia-smi", "nvidia-cuda-mps-control")
_CAUSES = {
    "no-program": "{target} is not in the image. Add its package; or, for a file of the project, write ./NAME and "
    "`copy` it",
    "login": "{target} is not on PATH in a login shell, because /etc/profile resets PATH. Start the shell without -l",
    "missing": f"{{path}} is not in the image. The files under `copy` are in {WORKDIR}; fix the path, or add it there",
    "unmounted": "{path} is not in the image, so the job must mount it",
    "mode": "{target} may not be executed. Run `chmod +x` on it, or put its interpreter before it",
    "interpreter": "{target} has no #! line that works in the image. Fix the file",
    "shell-syntax": "the shell cannot parse the command: {0}. Fix that line, or use the shell that it was written for",
    "syntax": "{0} is not valid in the image's Python: {1}. Fix that line, or choose another Python with --python",
    "no-module": "the image has no module {target}. Add its package with --with, or its files under `copy`",
    "no-submodule": "the image has no module {target}. Fix the name, or add its file under `copy`",
    "no-main": "{target} is a package with no __main__.py, so `-m` cannot run it. Name one of its modules",
    "import": "{0} imports {1}, which is not in the image. Fix the name, or add its file under `copy`",
    "name": "{0} imports {2} from {1}, which does not have it. Fix the name, or add its file under `copy`",
    "not-on-path": "{0} imports {1}, which is in {2}, where Python does not look for this command. {fix}",
    "relative": "{0} has a relative import that leads out of its package. Start it with `python -m PACKAGE.MODULE`",
    "unchecked": "it could not be checked: {0}",
}
_ABSENT = ("missing", "unmounted", "no-module", "no-submodule", "no-program", "import", "name", "not-on-path")
_FROM_PROTOC = ("_pb2", "_pb2_grpc")
_BROKEN_BY_CRLF = re.compile(r"(?m)^(?![ \t]*#).*\\\r$|^[ \t]*set [-+].*\r$")


class CommandFindings(NamedTuple):
    checks: tuple[Check, ...] = ()
    imports: tuple[CodeImport, ...] = ()
    """What the image's code imports from installed packages. These are still to be tried."""


def check_image_command(target: Target, config: Mapping[str, Any]) -> CommandFindings:
    """Check the command of an image that has a payload. `config` is the image's configuration."""
    found = config.get("Labels") or {}
    if not found.get(labels.CARRIES):
        return CommandFindings()
    recorded = labels.imports_in(found)
    if config.get("Entrypoint") or not config.get("Cmd"):
        return CommandFindings(imports=recorded)
    env = {name: value for name, _, value in (entry.partition("=") for entry in config.get("Env") or ())}
    checks, imports = check_command(target, config["Cmd"], env, has_files=found[labels.CARRIES] == "files")
    return CommandFindings(checks, (*imports, *recorded))


def check_command(
    target: Target, argv: Sequence[str], env: Mapping[str, str], *, has_files: bool = True
) -> CommandFindings:
    """Check each step of a command. Without `has_files`, the project's files are expected from a mount."""
    files = _TargetFiles(target)
    steps = [step for step in parse_command(argv, files, env) if _can_be_checked(step)]
    results = _examine(target, steps)
    failures: list[str] = []
    doubts: list[str] = []
    imports: list[CodeImport] = []
    with_crlf: dict[str, str] = {}
    for number, step in enumerate(steps):
        result = results[str(number)]
        is_script = step.kind == "shell" or list(result["problem"] or ()) == ["interpreter"]
        text = (is_script and step.path and files.read(step.path)) or ""
        if "\r\n" in text and (step.kind == "shell" or text.startswith("#!")):
            with_crlf[step.target] = text
            is_broken = result["problem"] or _BROKEN_BY_CRLF.search(text)
            (failures if step.is_required and is_broken else doubts).append(_crlf_cause(step.target))
            continue
        is_certain = step.is_required and not step.may_be_installed and result.get("is_certain", True)
        if has_files or step.kind != "code":  # a mount may hold what the code imports
            imports += [
                CodeImport(module, name, one_line(location), is_certain, is_for_command=True)
                for module, name, location in result.get("imports", ())
                if step.directory and not (step.may_be_created and (name or module).endswith(_FROM_PROTOC))
            ]
        if not result["problem"]:
            continue
        kind, *details = result["problem"]
        is_absent = kind in _ABSENT
        is_installable = is_absent and not (step.path and kind == "missing" and in_workdir(step.path))
        if (is_absent and step.may_be_created and kind != "no-program") or (is_installable and step.may_be_installed):
            continue
        if not has_files and (kind == "no-module" or (kind == "missing" and in_workdir(step.path or ""))):
            kind = "unmounted"
        if kind == "no-program" and LOGIN_PATH in (step.search_path or "") and files.locate(step.target):
            kind = "login"
        fix = _search_path_fix(step, details[-1]) if kind == "not-on-path" else ""
        cause = _CAUSES[kind].format(*details, target=step.target, path=step.path or step.target, fix=fix)
        if "\r" in step.target and with_crlf:
            holding = [script for script, source in with_crlf.items() if step.target in source]
            cause = _crlf_cause((holding or [*with_crlf])[-1])
        is_sure = kind != "unmounted" and (kind == "syntax" or (result.get("is_certain", True) and _is_located(step)))
        (failures if step.is_required and is_sure else doubts).append(one_line(cause))
    return CommandFindings((_summary(argv[0], failures, doubts),), tuple(imports))


def _crlf_cause(script: str) -> str:
    return (
        f"{one_line(script)} has Windows line endings (CRLF), and Linux takes the CR for part of each line. Save it "
        "with LF; `*.sh text eol=lf` in .gitattributes makes git keep that"
    )


def _search_path_fix(step: CommandStep, directory: str) -> str:
    variable = f"`PYTHONPATH: {directory}` under `env`"
    module = (step.path or "").removeprefix(f"{directory}/").removesuffix(".py").split("/")
    if step.directory == directory and all(map(str.isidentifier, module)):
        return f"Run it as `python -m {'.'.join(module)}`, or set {variable}"
    return f"Set {variable}"


def _summary(program: str, failures: list[str], doubts: list[str]) -> Check:
    if failures:
        return Check("command", "failed", failures[0])
    if doubts:
        warning = f"The command may not start: {'; '.join(list(dict.fromkeys(doubts))[:5])}."
        return Check("command", "skipped", "not all of its steps could be proven", warning)
    return Check("command", "passed", f"{one_line(program)} can start; the command itself was not run")


def _is_located(step: CommandStep) -> bool:
    return bool(step.directory or step.kind not in ("module", "code"))


def _can_be_checked(step: CommandStep) -> bool:
    if step.kind == "program" and "/" not in step.target:
        return step.target not in _FROM_THE_DRIVER
    return bool(step.path) or step.kind in ("module", "code", "shell-code")


def _examine(target: Target, steps: Sequence[CommandStep]) -> dict[str, dict[str, Any]]:
    """Return what the scripts in the target find, by each step's number."""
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
        if step["kind"] in _PYTHON_KINDS and not results[step["number"]]["problem"]:
            by_python.setdefault(step["interpreter"], []).append(step)
    for python, its_steps in by_python.items():
        if python == target.python or target.host.run(f"command -v {shlex.quote(python)}").succeeded:
            results.update(_run(Target(target.name, target.host, python), "python_start.py", its_steps))
    return results


def _run(target: Target, script: str, steps: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    outcome = target.run_script(SCRIPTS / script, {"steps": steps, "root": WORKDIR})
    for step in steps:
        yield step["number"], outcome.facts.get(step["number"], {"problem": ["unchecked", outcome.error]})


@dataclass
class _TargetFiles:
    target: Target
    _answers: dict[str, str | None] = field(default_factory=dict)

    def read(self, path: str) -> str | None:
        # A binary is cut short, and still has a NUL by which the parser knows it.
        quoted = shlex.quote(path)
        limit = f"$(grep -qI '' {quoted} && echo {MAX_SCRIPT_BYTES} || echo 16)"
        return self._output(f"test -f {quoted} && head -c {limit} {quoted}")

    def locate(self, program: str) -> str | None:
        path = (self._output(f"command -v -- {shlex.quote(program)}") or "").strip()
        return path if path.startswith("/") else None

    def _output(self, command: str) -> str | None:
        if command not in self._answers:
            done = self.target.host.run(command, deadline=60)
            self._answers[command] = done.stdout_bytes.decode(errors="replace") if done.succeeded else None
        return self._answers[command]
