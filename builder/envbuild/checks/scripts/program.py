"""Checks whether the programs and shell scripts in a command could start, without running them."""

import os
import shutil
import subprocess
from typing import Any, Dict, List, Optional, Tuple

StepProblem = Optional[Tuple[str, ...]]
_USUAL_MOUNTS = ("/mnt/", "/media/", "/data/", "/scratch/")


def main(steps: List[Dict[str, Any]], root: str) -> Dict[str, Any]:
    """Return the problem, if any, of each step of a command, keyed by step number.

    `root` is the project's directory.
    """
    results = {}
    for step in steps:
        problem = _problem(step, root)
        is_certain = problem != ("no-program",) or not any(
            _may_gain_programs(entry, root) for entry in _path_entries(step)
        )
        results[step["number"]] = {"problem": problem, "is_certain": is_certain}
    return results


def _path_entries(step: Dict[str, Any]) -> List[str]:
    """Return the directories on a step's PATH. An entry that contains a NUL character is only known at run time."""
    inherited = os.environ.get("PATH", os.defpath)
    path = inherited if step["search_path"] is None else step["search_path"]
    if path == "\0":  # the command changes PATH conditionally
        path += ":" + inherited
    return [os.path.join(step["directory"] or "\0", entry) for entry in path.split(":")]


def _may_gain_programs(entry: str, root: str) -> bool:
    """Return whether a directory on PATH might gain programs at run time, for example through a mount."""
    return "\0" in entry or not (entry.startswith((root + "/", "/usr/")) or os.path.exists(entry))


def _problem(step: Dict[str, Any], root: str) -> StepProblem:
    path, kind = step["path"], step["kind"]
    if kind == "shell" and not os.path.exists(path) and "/" not in step["target"]:
        path = shutil.which(step["target"]) or path  # bash and `.` also search PATH
    if path and not os.path.exists(path):
        return ("unmounted",) if _may_be_mounted(path, kind, root) else ("missing",)
    if kind == "program":
        search_path = ":".join(entry for entry in _path_entries(step) if "\0" not in entry)
        return _program_problem(path or step["target"], search_path, bool(step["interpreter"]))
    if kind in ("shell", "shell-code") and step["interpreter"]:
        return _syntax_problem(step["interpreter"], [path] if path else ["-c", step["target"]])
    return None


def _may_be_mounted(path: str, kind: str, root: str) -> bool:
    """Return whether a path that is missing from the image is more likely a run-time mount than a mistake."""
    directory, name = os.path.split(path)
    if kind == "directory" or path.startswith(_USUAL_MOUNTS):
        return True
    if path.startswith(root + "/"):
        return False
    is_in_project = any(name in names for _, _, names in os.walk(root))
    return not is_in_project and not (os.path.isdir(directory) and os.listdir(directory))


def _program_problem(program: str, search_path: str, has_caller: bool) -> StepProblem:
    path = shutil.which(program, path=search_path)
    if not path:
        return ("mode",) if "/" in program else ("no-program",)
    with open(path, "rb") as file:
        first = file.readline(256)
    if not first.startswith(b"#!"):
        # A shell, or a launcher's execvp, runs a file with no #! line as a shell script.
        can_run = first.startswith(b"\x7fELF") or (has_caller and not path.endswith(".py"))
        return None if can_run else ("interpreter",)
    words = os.fsdecode(first[2:]).split() or [""]
    needed = words[:2] if words[0].endswith("/env") and not "".join(words[1:]).startswith("-") else words[:1]
    can_run = not first.endswith(b"\r\n") and all(shutil.which(word, path=search_path) for word in needed)
    return None if can_run else ("interpreter",)


def _syntax_problem(shell: str, arguments: List[str]) -> StepProblem:
    if not shutil.which(shell):
        return None  # the step that starts the shell reports that it is missing
    options = ["-O", "extglob", "-n"] if shell.endswith("bash") else ["-n"]  # a script may turn extglob on
    result = subprocess.run(
        [shell, *options, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return ("shell-syntax", result.stdout.decode(errors="replace").partition("\n")[0]) if result.returncode else None
