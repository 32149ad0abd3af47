"""That no container, and no command in one, outlives its use."""

import signal
import subprocess
import sys
import time

import pytest

from envbuild.runtime.engine.container import LABEL, running

pytestmark = [pytest.mark.engine, pytest.mark.network]

HOLDER = """
import sys
from envbuild.runtime.engine.client import connect
from envbuild.runtime.engine.container import running
with running(connect(), sys.argv[1]) as container:
    started = lambda _: print(container.name, flush=True)
    container.execute("echo; sleep 600", b"", stdout=started, stderr=print, deadline=600)
"""


def exists(engine, name):
    return bool(engine.containers(all=True, filters={"name": name, "label": LABEL}))


def test_a_container_has_no_network_and_goes_after_an_error(engine, tf29_gpu):
    with pytest.raises(KeyError), running(engine, tf29_gpu.image) as container:
        assert exists(engine, container.name)
        assert list(engine.inspect_container(container.name)["NetworkSettings"]["Networks"]) == ["none"]
        raise KeyError
    assert not exists(engine, container.name)


def test_a_command_past_its_deadline_is_killed_with_its_children(engine, tf29_gpu):
    with running(engine, tf29_gpu.image) as container:
        assert container.execute("sleep 601 & sleep 602", b"", stdout=print, stderr=print, deadline=1) is None
        assert (
            container.execute(
                "cat /proc/[0-9]*/cmdline | grep -qa 'sleep.60[12]'", b"", stdout=print, stderr=print, deadline=60
            )
            == 1
        )


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_container_goes_when_its_owner_does(engine, tf29_gpu, ending):
    with subprocess.Popen([sys.executable, "-c", HOLDER, tf29_gpu.image], stdout=subprocess.PIPE, text=True) as owner:
        name = owner.stdout.readline().strip()
        assert name and exists(engine, name)
        owner.send_signal(getattr(signal, ending))
    patience = time.monotonic() + 60
    while ending == "SIGKILL" and exists(engine, name) and time.monotonic() < patience:
        time.sleep(0.1)
    assert not exists(engine, name)
