import logging
import shlex
import subprocess
import sys

import pytest

from envbuild.util import process

SECRET = "hunter2-s3cret"
ECHO_AND_FAIL = [sys.executable, "-c", "import sys; print(*sys.argv[1:], sep='\\n', file=sys.stderr); sys.exit(3)"]


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.DEBUG, "envbuild")
    return caplog


def test_nothing_is_logged_by_default(caplog):
    assert process.run([*ECHO_AND_FAIL, "broken"]).returncode == 3
    assert not caplog.records


def test_a_success_logs_only_the_command(log):
    argv = [sys.executable, "-c", "print(input()[::-1])"]
    assert process.run(argv, stdin=SECRET).stdout.strip() == SECRET[::-1]
    assert log.messages == [f"Running {shlex.join(argv)}"]


def test_a_failure_logs_its_status_and_the_end_of_its_output(log):
    process.run([*ECHO_AND_FAIL, *map(str, range(100))])
    heading, *lines = log.messages[-1].splitlines()
    assert heading.startswith("Exit status 3: ")
    assert lines == [f"  {number}" for number in range(80, 100)]


def test_a_timeout_and_a_missing_program_are_logged_and_raised(log):
    with pytest.raises(subprocess.TimeoutExpired):
        process.run([sys.executable, "-c", "import time; time.sleep(60)"], timeout=0.01)
    assert log.messages[-1].startswith("Timed out: ")
    with pytest.raises(FileNotFoundError):
        process.run(["no-such-program"])
    assert log.messages[-1].startswith("Cannot start no-such-program: ")


@pytest.mark.parametrize(
    "arguments",
    [
        [f"https://me:{SECRET}@index.example/simple"],
        [f"--index-url=https://index.example/simple?signature={SECRET}"],
        ["--token", SECRET],
        [f"--token={SECRET}"],
        [f"--password=two words {SECRET}"],
        ["-e", f"NAME={SECRET}"],
        ["--env", f"NAME=two words {SECRET}"],
        [f"--env=NAME={SECRET}"],
        [f"JUPYTER_TOKEN={SECRET}"],
        [f"--IdentityProvider.token={SECRET}"],
        [f"--export=ALL,NAME={SECRET}"],
        ["-c", f"http.extraHeader=Authorization: Bearer {SECRET}"],
        [shlex.join(["kubectl", "--token", SECRET, "get", "pods"])],
        [shlex.join(["sh", "-c", shlex.join(["docker", "run", "-e", f"NAME=a {SECRET}"])])],
    ],
)
def test_credentials_are_redacted_from_the_command_and_its_output(log, arguments):
    process.run([*ECHO_AND_FAIL, *arguments, "harmless"])
    assert SECRET not in log.text
    assert log.text.count("harmless") == 3


def test_the_environment_and_the_input_are_not_logged(log):
    script = "import os, sys; sys.exit(os.environ['JUPYTER_TOKEN'])"
    result = process.run([sys.executable, "-c", script], stdin="typed", env={"JUPYTER_TOKEN": SECRET, "A": "private"})
    assert SECRET in result.stderr
    assert not [text for text in (SECRET, "typed", "private") if text in log.text]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_string_is_started_as_a_shell_script(log):
    with process.start(f"HF_TOKEN={SECRET} exit 4") as shell:
        assert shell.wait() == 4
    assert log.messages == ["Running 'HF_TOKEN=***' exit 4"]
