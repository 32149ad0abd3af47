"""Finds out whether programs and shell scripts could be started, without starting them."""

import os
import shutil
import subprocess
from typing import Any, Dict, List, Optional, Tuple

Problem = Optional[Tuple[str, ...]]
_USUAL_MOUNTS = ("/mnt/", "/media/", "/data/", "/scratch/")


def main(steps: List[Dict[str, Any]], root: str) -> Dict[str, Any]:
    """Return, under each step's number, its problem if it has one. `root` holds the project's files."""
    results = {}
    for step in steps:
        problem = _problem(step, root)
        is_certain = problem != ("no-program",) or not any(_may_be_filled(entry, root) for entry in _entries(step))
        results[step["number"]] = {"problem": problem, "is_certain": is_certain}
    return results


def _entries(step: Dict[str, Any]) -> List[str]:
    """Return the directories of a step's PATH. One with a NUL is known only at run time."""
    inherited = os.environ.get("PATH", os.defpath)
    path = inherited if step["search_path"] is None else step["search_path"]
    if path == "\0":  # it was changed under a condition
        path += ":" + inherited
    return [os.path.join(step["directory"] or "\0", entry) for entry in path.split(":")]


def _may_be_filled(entry: str, root: str) -> bool:
    """Return whether the job may have programs in a directory of PATH that the image does not show."""
    return "\0" in entry or not (entry.startswith((root + "/", "/usr/")) or os.path.exists(entry))


def _problem(step: Dict[str, Any], root: str) -> Problem:
    path, kind = step["path"], step["kind"]
    if kind == "shell" and not os.path.exists(path) and "/" not in step["target"]:
        path = shutil.which(step["target"]) or path  # bash and `.` also search PATH
    if path and not os.path.exists(path):
        return ("unmounted",) if _may_be_mounted(path, kind, root) else ("missing",)
    if kind == "program":
        search_path = ":".join(entry for entry in _entries(step) if "\0" not in entry)
        return _of_program(path or step["target"], search_path, bool(step["interpreter"]))
    if kind in ("shell", "shell-code") and step["interpreter"]:
        return _of_syntax(step["interpreter"], [path] if path else ["-c", step["target"]])
    return None


def _may_be_mounted(path: str, kind: str, root: str) -> bool:
    """Return whether a missing path is more likely to come from a mount than to be a mistake."""
    directory, name = os.path.split(path)
    if kind == "directory" or path.startswith(_USUAL_MOUNTS):
        return True
    if path.startswith(root + "/"):
        return False
    is_in_project = any(name in names for _, _, names in os.walk(root))
    return not is_in_project and not (os.path.isdir(directory) and os.listdir(directory))


def _of_program(program: str, search_path: str, has_caller: bool) -> Problem:
    path = shutil.which(program, path=search_path)
    if not path:
        return ("mode",) if "/" in program else ("no-program",)
    with open(path, "rb") as file:
        first = file.readline(256)
    if not first.startswith(b"#!"):
        # A shell, or a launcher's execvp, runs a file with no #! line as a shell script.
        is_sound = first.startswith(b"\x7fELF") or (has_caller and not path.endswith(".py"))
        return None if is_sound else ("interpreter",)
    words = os.fsdecode(first[2:]).split() or [""]
    needed = words[:2] if words[0].endswith("/env") and not "".join(words[1:]).startswith("-") else words[:1]
    is_sound = not first.endswith(b"\r\n") and all(shutil.which(word, path=search_path) for word in needed)
    return None if is_sound else ("interpreter",)


def _of_syntax(shell: str, arguments: List[str]) -> Problem:
    if not shutil.which(shell):
        return None  # the step of the shell itself reports that
    options = ["-O", "extglob", "-n"] if shell.endswith("bash") else ["-n"]  # a script may turn extglob on
    done = subprocess.run(
        [shell, *options, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return ("shell-syntax", done.stdout.decode(errors="replace").partition("\n")[0]) if done.returncode else None
