"""The agent and its channel, with a plain process in place of a job."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from daemons import wait_for

from envbuild.checks.backends import TIMED_OUT
from envbuild.errors import ClusterError
from envbuild.export.cluster import channel
from envbuild.export.cluster.channel import agent_command, open_channel
from envbuild.export.cluster.waiting import Wait
from envbuild.util.reporter import SILENT

pytestmark = pytest.mark.slow


@contextmanager
def started(before=":"):
    with open_channel(["sh", "-c", f'{before}; exec "$@"', "sh", *agent_command(sys.prefix)]) as opened:
        assert opened.greeting(300)
        yield opened


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state) and "Z" not in state


def test_bytes_and_statuses_pass_unchanged_whatever_the_site_prints():
    data = os.urandom(1_000_000)
    with started("printf 'Welcome'") as node:
        done = node.run("cat; echo é >&2; exit 7", stdin=data)
    assert (done.rc, done.stdout_bytes == data, done.stderr) == (7, True, "é\n")


def test_a_command_past_its_deadline_is_ended_and_the_next_one_runs():
    with started() as node:
        late = node.run("sleep 600 & echo $!; wait", deadline=2)
        assert late.rc == TIMED_OUT
        wait_for(lambda: not late.stdout or not is_alive(int(late.stdout)))
        assert node.run("echo next").stdout == "next\n"


def test_a_job_that_is_lost_is_an_error_and_no_failed_check():
    with started("echo 'CANCELLED DUE TO TIME LIMIT' >&2") as node, pytest.raises(ClusterError) as caught:
        node.run("kill -9 $PPID")
    assert "was not verified" in caught.value.message
    assert "TIME LIMIT" in caught.value.message


def test_an_agent_that_hears_nothing_leaves(monkeypatch):
    """As after a connection that has died without closing."""
    monkeypatch.setattr(channel, "_SILENCE_LIMIT", 1)
    monkeypatch.setattr(channel, "_HEARTBEAT", 600)
    with started() as node, pytest.raises(ClusterError, match="ended during the checks"):
        node.greeting(300)


def test_a_missing_python_is_named(tmp_path):
    with open_channel(agent_command(str(tmp_path))) as node, pytest.raises(ClusterError, match="--interpreter PATH"):
        node.greeting(300)


def test_a_wait_that_runs_out_gives_the_last_reason():
    wait = Wait(0, SILENT)
    wait.tell("Job 7 waits in the queue: Priority.")
    with pytest.raises(ClusterError, match=r"Priority\. .* --wait"):
        next(wait.pauses())
