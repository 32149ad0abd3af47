"""Which scripts and modules a command starts."""

import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.project.command import MountedDirectory, parse_command


def steps(line, **env):
    return parse_command(shlex.split(line), MountedDirectory(Path()), env)


def python_steps(line, **env):
    """Return each script's path, module's name or code, with a `?` before those that may not run."""
    found = [step for step in steps(line, **env) if step.kind in ("script", "module", "code")]
    return ["?" * (not step.is_required) + (step.path or step.target).removeprefix("/work/") for step in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("python train.py --config conf.py -m other", ["train.py"]),
        ("python3.11 -u -W ignore -X dev -Wd train.py", ["train.py"]),
        ("/usr/bin/python -um pkg.train data.py", ["pkg.train"]),
        ("python -mpkg", ["pkg"]),
        ("python -Bc 'import a' b.py", ["import a"]),
        ("python -- train", ["train"]),
        ("python --version", []),
        ("python", []),
        ("torchrun --standalone --nproc_per_node 2 --rdzv-id 7 train.py eval.py", ["train.py"]),
        ("torchrun --nnodes=1 --master_port 1 -m pkg.train", ["pkg.train"]),
        ("torchrun --a-new-flag train.py", ["train.py"]),
        ("torchrun --no-python python a.py", ["a.py"]),
        ("python -m torch.distributed.launch --use_env a.py", ["torch.distributed.launch", "a.py"]),
        ("accelerate launch --config_file c.yaml --multi_gpu a.py", ["a.py"]),
        ("accelerate config", []),
        ("deepspeed --num_gpus 2 --module pkg.a", ["pkg.a"]),
        ("mpirun --allow-run-as-root -np 2 -mca btl ^openib -x A=1 -wdir sub python a.py", ["sub/a.py"]),
        ("mpirun --a-new-flag ./solver input", []),
        ("env -u A B=1 timeout -s INT 1h nice -n 5 nohup python a.py", ["a.py"]),
        ("env -C sub -S 'python -u' a.py", ["sub/a.py"]),
        ("uv run --with rich a.py", ["a.py"]),
        ("uvicorn --port 80 app.main:app", ["import app.main"]),
        ("python -m uvicorn app.main:app", ["uvicorn", "import app.main"]),
        ("gunicorn --bind unix:socket app:app", ["import app"]),
        ("gunicorn -c python:settings app:app", ["?import app"]),
        ("pytest tests/test_a.py", []),
    ],
)
def test_options_and_launchers(line, expected):
    assert python_steps(line) == expected


SHELL = [
    ("cd sub && python a.py && cd .. && python b.py", ["sub/a.py", "b.py"]),
    ("(cd sub; python a.py); python b.py", ["sub/a.py", "b.py"]),
    ("cd sub || exit 1\npython a.py > log 2>&1 &\nwait", ["sub/a.py"]),
    ("cd sub && python > log a.py", ["sub/a.py"]),
    ("A=1 python \\\n  -u 'a b.py' | tee log", ["a b.py"]),
    ("echo python a.py # python b.py", []),
    ('D=sub; export F="$D/a.py"; exec python "${F}"; python b.py', ["sub/a.py"]),
    ('CMD="python -u"; $CMD ${SCRIPT:-a.py}', ["a.py"]),
    ("python $GIVEN_AT_RUN_TIME; python $DIR/a.py; python a*.py", []),
    ("$PYTHON a.py; torchrun $OPTIONS b.py", ["a.py", "b.py"]),
    ("python a.py || python b.py", ["?a.py", "?b.py"]),
    ("[ -f a.py ] && python a.py; python b.py", ["?a.py", "b.py"]),
    ("if true; then python a.py; else python b.py; fi", ["?a.py", "?b.py"]),
    ("for seed in 1 2; do python a.py $seed; done", ["a.py"]),
    ('unused() { python b.py; }; main() { python "$1"; main; }; main a.py', ["a.py"]),
    ("python - <<EOF\nimport a\nEOF\n", ["import a\n"]),
    ('bash -c "cd sub && python a.py --out $OUT"', ["sub/a.py"]),
]


@pytest.mark.parametrize(("text", "expected"), SHELL)
def test_a_shell_line_and_a_shell_script_give_the_same(write, text, expected):
    write("job.sh", "#!/usr/bin/env bash\n" + text)
    for line in (f"sh -c {shlex.quote(text)}", "bash -euo pipefail job.sh", "./job.sh", "sh -c '. ./job.sh'"):
        assert python_steps(line) == expected


@pytest.mark.parametrize(
    "directory", ['"$(dirname "$0")"', '"$(cd "$(dirname "${BASH_SOURCE[0]}")" >/dev/null && pwd)"', "${0%/*}"]
)
def test_a_script_finds_its_own_directory(write, directory):
    write("scripts/job.sh", f'HERE={directory}\ncd "$HERE/.."\nbash scripts/inner.sh "$@"')
    write("scripts/inner.sh", 'exec python "$@"')
    assert python_steps("bash scripts/job.sh -u a.py") == ["a.py"]


def test_an_executable_python_file_is_a_script(write):
    write("bin/train", "#!/usr/bin/env python3\n")
    assert python_steps("bin/train --fast") == ["bin/train"]


def test_variables_of_the_container_and_of_the_command_are_used():
    *_, step = steps("sh -c 'cd $CODE; PYTHONPATH=$PYTHONPATH:lib python a.py'", CODE="sub", PYTHONPATH="/opt")
    assert (step.path, step.python_path) == ("/work/sub/a.py", ("/opt", "/work/sub/lib"))


@pytest.mark.parametrize(
    ("before", "created", "installed"),
    [
        ("python prepare.py", False, False),
        ("ls a.py; echo pip install", False, False),
        ("curl -O https://example.org/a.py", True, False),
        ("echo pass > a.py", True, False),
        ("tar xf code.tar", True, False),
        ("python -m pip install rich", False, True),
        (". /opt/env/bin/activate", True, True),
    ],
)
def test_what_an_earlier_step_may_provide(before, created, installed):
    *_, step = steps(f"sh -c '{before} && python a.py'")
    assert (step.may_be_created, step.may_be_installed) == (created, installed)


@pytest.mark.parametrize(
    ("text", "required"),
    [("tool; python a.py", False), ("tool && python a.py", True), ("set -e; tool; true", True), ("true; tool", True)],
)
def test_a_program_is_required_if_the_command_cannot_go_on_without_it(text, required):
    assert [step.is_required for step in steps(f"sh -c '{text}'") if step.target == "tool"] == [required]


def test_scripts_that_call_each_other_end(write):
    write("a.sh", "bash a.sh\n" * 50 + "(" * 5000)
    assert steps("bash a.sh")[1].path == "/work/a.sh"


PIECES = [*"()[]{}'\"`$\\;&|<>=\n\r ", "python", "sh", "-c", "-m", "env", "-S", "cd", ".", "eval", "a.py", "<<E", "E"]
PIECES += ["for", "in", "do", "done", "if", "fi", "f"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["", " "]))
def test_any_text_is_parsed(pieces, separator):
    found = parse_command(["sh", "-c", separator.join(pieces)], MountedDirectory(Path("absent")))
    assert found[0].target == "sh" and not any("\0" in step.target for step in found)
