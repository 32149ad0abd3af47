"""`envbuild run` on the real engine."""

import os
import re
import signal
import socket
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from uuid import uuid4

import pytest
import requests

from envbuild.runtime.engine.client import connect
from envbuild.runtime.engine.container import GpuNotAttached, running

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]


def test_a_script_runs_as_the_user_with_its_streams_and_status(envbuild, small, project, ordinary_user):
    (project / "data").mkdir()
    (project / "train.py").write_text(
        "import os, pwd, shutil, sys\n"
        "open('model.txt', 'w').write(sys.stdin.read())\n"
        "print(sys.argv[1:], os.environ['SECRET'], pwd.getpwuid(os.getuid()).pw_dir, os.access('/data', os.W_OK))\n"
        "print(shutil.disk_usage('/dev/shm').total > 2**29, sys.stdout.isatty())\n"
        "sys.stderr.write('aside'); sys.exit(7)"
    )
    words = ["-e", "SECRET", "-v", "data:/data:ro", "--", "python", "train.py", "--json", "--", "a b"]
    env = ordinary_user.env | {"SECRET": "s3"}
    result = envbuild("run", small.options, *words, cwd=project, env=env, input="weights")
    assert result.stdout == "['--json', '--', 'a b'] s3 /home/user False\nTrue False\n"
    assert (result.returncode, result.stderr) == (7, "aside")  # so nothing was verified again
    assert (project / "model.txt").read_text() == "weights"
    assert (project / "model.txt").stat().st_uid == ordinary_user.uid


def test_the_home_lasts_but_pip_cannot_change_later_runs(envbuild, small, project, ordinary_user):
    def run(script):
        return envbuild("run", small.options, cwd=project, env=ordinary_user.env, input=script).stdout

    kept = f"~/{uuid4().hex}"
    site = 'site=$(python -m site --user-site); mkdir -p "$site"; touch "$site/stray.py"'
    assert run(f"echo cached > {kept}; {site}; python -c 'import stray' && echo installed") == "installed\n"
    assert run(f"cat {kept}; rm {kept}; python -c 'import stray' 2>/dev/null || echo gone") == "cached\ngone\n"


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 3), ("SIGTERM", 128 + 15)])
def test_signals_reach_the_command(start, engine, small, project, name, status):
    script = "import socket, time\ntry: print(socket.gethostname(), flush=True); time.sleep(600)\nexcept: exit(3)"
    process = start("run", small.options, "--", "python", "-c", script, cwd=project, stdin=DEVNULL, stdout=PIPE)
    container = process.stdout.readline().strip()
    process.send_signal(getattr(signal, name))
    assert process.wait(120) == status
    assert not engine.containers(filters={"id": container})


def test_with_no_command_a_terminal_gets_a_shell(start, small, project, ordinary_user):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (31, 97))
    process = start(
        "run", small.options, cwd=project, env=ordinary_user.env, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        seen = b""
        while not re.search(rb"user@\w+:/work\$ ", seen):
            seen += terminal.read(1000)
        terminal.write(b'until [ "$(stty size)" = "31 97" ]; do sleep 0.1; done; exit 9\r')
        assert process.wait(120) == 9


def test_an_image_that_fails_its_checks_runs_only_with_a_warning(envbuild, engine, small, project):
    """The damaged copy is newer than the image and answers the same request, so it is the one found."""
    original = engine.inspect_image(small.image)
    signature = engine.history(small.image)[0]["CreatedBy"]
    damage = ["sh", "-c", "rm -r /opt/python/lib/python3.6/site-packages/numpy", signature]
    container = engine.create_container(small.image, damage)
    engine.start(container)
    engine.wait(container)
    damaged = engine.commit(container)["Id"]
    engine.remove_container(container)
    try:
        refused = envbuild("run", small.options, "--", "echo", "ran", cwd=project)
        assert (refused.returncode, refused.stdout) == (5, "")
        assert "numpy" in refused.stderr
        forced = envbuild("run", small.options, "--no-verify", "--", "echo", "ran", cwd=project)
        assert (forced.returncode, forced.stdout) == (0, "ran\n")
        assert "failed verification: tensorflow.import" in forced.stderr
        assert engine.inspect_image(small.image)["Id"] == original["Id"]
    finally:
        engine.remove_image(damaged, force=True)


def test_a_card_that_cannot_be_attached_stops_the_run(envbuild, small, project):
    with suppress(GpuNotAttached), connect() as engine, running(engine, small.image, gpu=True):
        pytest.skip("this engine has a GPU to give")
    result = envbuild("run", small.options, "--gpus", "all", "--", "echo", "ran", cwd=project)
    assert (result.returncode, result.stdout) == (4, "")
    assert "--gpus none" in result.stderr


def test_jupyter_is_on_loopback_behind_a_token(start, engine, small, project, ordinary_user):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (project / "notes.txt").touch()
    words = ["run", small.options, "--jupyter", "--port", str(port)]
    process = start(*words, cwd=project, env=ordinary_user.env, stdin=DEVNULL, stderr=PIPE)
    said = ""
    for line in process.stderr:
        said += line
        if "is running at" in line:
            break
    token = re.search(rf"JupyterLab: http://127.0.0.1:{port}/lab\?token=(\w+)", said)
    assert token and process.poll() is None, said
    (container,) = [c for c in engine.containers() if any(p.get("PublicPort") == port for p in c["Ports"])]
    assert [published["IP"] for published in container["Ports"]] == ["127.0.0.1"]

    with requests.Session() as stranger, requests.Session() as owner:
        stranger.trust_env = owner.trust_env = False
        owner.headers["Authorization"] = f"token {token[1]}"
        server = f"http://127.0.0.1:{port}"
        assert stranger.get(f"{server}/api/contents", timeout=60).status_code == 403
        assert "notes.txt" in owner.get(f"{server}/api/contents", timeout=60).text
        assert "JupyterLab" in owner.get(f"{server}/lab", timeout=60).text
        assert owner.post(f"{server}/api/kernels", timeout=60).status_code == 201
    process.terminate()
    assert process.wait(120) == 0
