"""How a build step's script ends, in a real container."""

import re
import subprocess
from pathlib import Path

import pytest

from envbuild.errors import BuildFailed
from envbuild.runtime.engine import script
from envbuild.runtime.engine.container import running
from envbuild.runtime.engine.step_log import StepLog

pytestmark = [pytest.mark.engine, pytest.mark.network]


@pytest.fixture
def container(engine, small):
    with running(engine, small.image) as container:
        yield container


def failure_of(text, container, cache, show=lambda line: None):
    with StepLog(cache, show) as log, pytest.raises(BuildFailed) as caught:
        script.run_script(container, text, log, "building")
    return caught.value.message


def test_lines_come_while_it_runs_and_a_failure_keeps_them_all(container, cache):
    def answer(line):
        if line == "waiting":
            container.execute("touch /tmp/seen", b"", stdout=print, stderr=print, deadline=60)

    text = "echo waiting; until [ -e /tmp/seen ]; do sleep 0.1; done; echo 'a.c:1:2: error: no' >&2; seq 500; exit 3"
    message = failure_of(text, container, cache, answer)
    assert "status 3" in message and "a.c:1:2: error: no" in message and "memory" not in message
    whole = Path(re.search("The whole log is in (.+)", message)[1]).read_text().splitlines()
    assert whole == ["waiting", "a.c:1:2: error: no", *map(str, range(1, 501))]


def test_silent_work_goes_on_and_a_hang_is_ended(container, cache, monkeypatch):
    monkeypatch.setattr(script, "_SECONDS_BETWEEN_POLLS", 0.3)
    monkeypatch.setattr(script, "_MAX_IDLE_POLLS", 3)
    monkeypatch.setattr(script, "_BUSY_TICKS", 4)
    message = failure_of("timeout 4 sh -c 'while :; do :; done'; echo worked; sleep 600", container, cache)
    assert "neither output nor use of the CPU" in message and "| worked" in message


def test_a_compiler_that_is_killed_for_memory_is_told_from_other_failures(container, engine, cache):
    engine.update_container(container.name, mem_limit="64m", memswap_limit="64m")
    message = failure_of("(python -c 'b\"x\" * 2**28'; true) 2>/dev/null; exit 1", container, cache)
    assert "was killed for lack of memory" in message and "--build-env MAX_JOBS=1" in message


def test_make_shows_a_failing_build_and_keeps_its_json_apart(envbuild, small, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "broken"\nversion = "1"\ndependencies = []\n')
    (tmp_path / "setup.py").write_text(
        'print("a.c:1:2: error: \\x1b[2Jno", *range(99), sep="\\n")\nraise SystemExit(1)'
    )
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    result = envbuild("make", small.options, "--with", f"git+{tmp_path.as_uri()}", "--verbose", "--json")
    assert "a.c:1:2: error: no" in result.json["error"]["message"]
    assert re.search(r"^Build .+ \| .*\b40$", result.stderr, re.MULTILINE) and "\x1b" not in result.stderr
