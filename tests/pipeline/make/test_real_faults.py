"""One small image that trains, built through each fault. Every time, it must come out the same to the byte."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from containers import run_in

from envbuild.cache.content import Cache
from envbuild.pipeline import prune
from envbuild.runtime.engine.container import OWNER_LABEL
from envbuild.runtime.engine.usage import CACHE_LABEL
from envbuild.services import Services

pytestmark = [
    pytest.mark.engine,
    pytest.mark.network,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux"),
]

ENVBUILD = Path(sys.executable).with_name("envbuild")
REQUEST = ("tf==1.2", "--as-of", "2018-02-08")  # a day that no other image has
STARTED = set()
PHASES = ("Lock", "Unpack", "Build python", "Build framework", "Load framework", "Training")


def start(cache, *words, umask=0o022, env=None):
    variables = os.environ | {"ENVBUILD_CACHE": str(cache)} | (env or {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([ENVBUILD, "make", *words, "--json"], env=variables, umask=umask, text=True, **pipes)
    STARTED.add(str(process.pid))
    return process


def containers(engine):
    """Of the commands that were started here."""
    found = engine.containers(all=True, filters={"label": OWNER_LABEL})
    return [container for container in found if container["Labels"][OWNER_LABEL].rpartition("/")[2] in STARTED]


def wait_for(process, phase):
    assert any(line.startswith(phase) for line in process.stderr), f"it never came to {phase}"


def ending(process):
    output, log = process.communicate(timeout=600)
    assert "Traceback" not in log, log
    return json.loads(output)


def containers_left(engine):
    """A container ends by itself once its command is gone, which takes the engine a moment."""
    for _ in range(120):
        if not (left := containers(engine)):
            break
        time.sleep(0.5)
    return left


def take_layers(engine, image):
    """And remove it, so that the next command must build."""
    layers = engine.inspect_image(image)["RootFS"]["Layers"]
    engine.remove_image(image)
    return layers


def temporary_images(engine, cache):
    return engine.images(quiet=True, filters={"label": f"{CACHE_LABEL}={Cache(cache).identity}"})


@pytest.fixture(scope="module")
def first(tmp_path_factory, engine, new_tag):
    """Killed in each phase in turn, and then left to finish."""
    cache, tag, tagged_early = tmp_path_factory.mktemp("killed"), new_tag(), []
    for phase in PHASES:
        with start(cache, *REQUEST, "--tag", tag) as process:
            wait_for(process, phase)
            time.sleep(0.3)
            process.kill()
        tagged_early += engine.images(tag)
    made = ending(start(cache, *REQUEST, "--tag", tag))
    (lock := cache / "envbuild.lock").write_text(run_in(tag, "cat /etc/envbuild/envbuild.lock"))
    accounts = run_in(tag, "cat /etc/shadow")
    left, leftovers = containers_left(engine), temporary_images(engine, cache)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENVBUILD_CACHE", str(cache))
        layers = take_layers(engine, tag)
        with Services() as services:
            chosen = prune.choose(prune.Limits(), services, files=True, images=True)
            prune.remove(chosen, services)
    yield SimpleNamespace(**locals())
    shutil.rmtree(cache)


@pytest.fixture
def again(first, new_tag):
    """Starts the same lock from the filled store."""
    tag = new_tag()
    return lambda *words, **more: start(first.cache, "--lock", first.lock, "--no-verify", "--tag", tag, *words, **more)


def test_after_kill_9_in_every_phase_the_same_command_succeeds(first):
    assert (first.made["level"], first.tagged_early, first.left) == ("cpu", [], [])


def test_prune_takes_what_the_killed_commands_left(first, engine):
    assert first.leftovers
    assert (temporary_images(engine, first.cache), list(first.cache.glob("v1/partial/*"))) == ([], [])


def test_no_layer_holds_the_day_of_its_build(first):
    assert {line.split(":")[2] for line in first.accounts.splitlines()} == {"10957"}


def test_two_at_once_from_an_empty_store_under_another_umask_and_zone(first, engine, new_tag, tmp_path):
    cache, tags = tmp_path / "another störe", (new_tag(), new_tag())
    words = ("--lock", first.lock, "--no-verify", "--tag")
    both = [start(cache, *words, tag, umask=0o077, env={"TZ": "Pacific/Kiritimati"}) for tag in tags]
    assert [take_layers(engine, made["image"]) for made in list(map(ending, both))] == [first.layers] * 2
    assert (containers_left(engine), temporary_images(engine, cache)) == ([], [])
    shutil.rmtree(cache)


def test_a_damaged_layer_is_made_again_offline(first, again, engine, nowhere):
    """It keeps its size and time, so only the engine can notice."""
    path = Cache(first.cache).path(first.layers[-2].removeprefix("sha256:"))
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(b"rot")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert take_layers(engine, ending(again("--offline", env=nowhere))["image"]) == first.layers


@pytest.mark.skipif("DOCKER_HOST" in os.environ, reason="relays the engine's default socket")
def test_an_engine_that_goes_away(first, again, engine):
    """The real engine, behind a relay that is cut."""
    connections = []

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def relay():
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
                far.connect("/var/run/docker.sock")
                connections.extend([near, far])
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=copy, args=ends, daemon=True).start()

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := str(first.cache / "s"))
        listener.listen()
        threading.Thread(target=relay, daemon=True).start()
        process = again("--rebuild", env={"DOCKER_HOST": f"unix://{path}"})
        while not any(c["State"] == "running" for c in containers(engine)):
            assert process.poll() is None
            time.sleep(0.1)
        for connection in (listener, *connections):
            with connection, suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
    assert (ending(process)["error"]["code"], process.returncode) == ("no-engine", 4)
    assert (take_layers(engine, ending(again())["image"]), containers_left(engine)) == (first.layers, [])
    for image in temporary_images(engine, first.cache):
        engine.remove_image(image)


def test_a_disk_that_fills_up_meanwhile(first, engine, new_tag, tmp_path):
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    script = """
    mount -t tmpfs -o size=600m none "$ENVBUILD_CACHE" && cd "$ENVBUILD_CACHE"
    "$@" &
    echo $! > "$OWNER"
    until ls v1/files/* > /dev/null 2>&1 || ! kill -0 $!; do sleep 0.05; done
    cat /dev/zero > filler
    wait
    for file in v1/files/*; do echo "${file##*/}  $file"; done | sha256sum --check --quiet >&2
    """
    command = [
        *private,
        "sh",
        "-c",
        script,
        "sh",
        ENVBUILD,
        "make",
        "--lock",
        first.lock,
        "--tag",
        tag := new_tag(),
        "--json",
    ]
    done = subprocess.run(
        command,
        env=os.environ | {"ENVBUILD_CACHE": str(tmp_path), "OWNER": str(first.cache / "pid")},
        capture_output=True,
        text=True,
    )
    assert (json.loads(done.stdout)["error"]["code"], done.returncode) == ("disk-full", 0), done.stderr
    STARTED.add((first.cache / "pid").read_text().strip())
    assert "filled up" in done.stderr
    assert (engine.images(tag), containers_left(engine)) == ([], [])
