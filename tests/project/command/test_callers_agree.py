"""A real shell, detection, the check of `copy` and verification all agree on the script that a command runs."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from planning import matrix

from envbuild.checks.scripts import python_start
from envbuild.detection import gather
from envbuild.detection.entry_points import entry_points
from envbuild.detection.evidence import read_tree
from envbuild.detection.imports import imports_to_check
from envbuild.detection.tree import walk
from envbuild.errors import BadInput
from envbuild.model.application import Application
from envbuild.pipeline.packing.command import check_command_files
from envbuild.project.command import MountedDirectory, parse_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runs a POSIX shell")

SCRIPTS = {"examples/job.py": "first", "examples/deep/job.py": "second", "tests/job.py": "third"}
WRAPPERS = [
    lambda line: f"env A=1 {line}",
    lambda line: f"nice -n 1 {line}",
    lambda line: f"timeout -s INT 60 {line}",
    lambda line: "sh -c " + shlex.quote(f"true && exec {line}"),
    lambda line: "bash -ec " + shlex.quote(f"run() {{ {line}; }}; run 2>&1 | cat >&2"),
]


@st.composite
def commands(draw):
    script = Path(draw(st.sampled_from(sorted(SCRIPTS))))
    depth = draw(st.integers(0, len(script.parts) - 1))
    relative = Path(*script.parts[depth:])
    target = draw(st.sampled_from([str(relative), "-m " + ".".join(relative.with_suffix("").parts)]))
    line = f"python {draw(st.sampled_from(['-B', '-Bu', '-B -W ignore']))} {target} --out tests/job.py -m other"
    if depth:
        line = "sh -c " + shlex.quote(f"cd {Path(*script.parts[:depth])} && {line}")
    for wrap in draw(st.lists(st.sampled_from(WRAPPERS), max_size=2)):
        line = wrap(line)
    return script, line, draw(st.booleans())


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(commands())
def test_all_name_the_same_script(write, command):
    script, line, in_a_file = command
    for name, module in SCRIPTS.items():
        write(name, f"import {module}\n")
    write("go.sh", line)
    line = "bash go.sh" if in_a_file else line
    write("README.md", f"```\n{line}\n```")
    argv, root, expected = shlex.split(line), Path.cwd(), SCRIPTS[str(script)]
    mount = MountedDirectory(root)
    steps = parse_command(argv, mount)

    env = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    assert f"named '{expected}'" in subprocess.run(argv, env=env, capture_output=True, text=True, check=False).stderr

    code = read_tree(walk(root), matrix(), [*entry_points(steps, mount, root)]).code
    assert [one.module for one in imports_to_check(code).command] == [expected]
    assert [one.module for one in gather(root, matrix()).code.external_imports if one.is_essential] == [expected]

    files = {root / name for name in [*SCRIPTS, "go.sh"]}
    application = Application(paths=(root,), command=tuple(argv))
    check_command_files(application, root, {root / script, root / "go.sh"}, ())
    with pytest.raises(BadInput, match="`copy` does not take"):
        check_command_files(application, root, files - {root / script}, ())

    (step,) = (step for step in steps if step.kind in ("script", "module"))
    here = {"path": step.path and str(mount.host_path(step.path)), "directory": str(mount.host_path(step.directory))}
    (found,) = python_start.main([vars(step) | here | {"number": "0"}], str(root))
    assert (found["0"]["problem"], [module for module, _, _ in found["0"]["imports"]]) == (None, [expected])
