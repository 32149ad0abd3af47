"""Engines that a test starts for itself. A current one is unpacked from Debian's testing suite, and never installed."""

import io
import json
import os
import signal
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import docker
import pytest
from daemons import daemon, logs, need, wait_for
from docker.errors import DockerException

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def unpack_current(directory):
    """Gives the PATH that has its programs."""
    if os.getuid():
        pytest.skip("only root can start an engine")
    ask = [need("apt-get"), "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    mirrors = subprocess.check_output(ask, text=True).split()
    if not mirrors or not KEYRING.exists():
        pytest.skip("needs an apt mirror of Debian")
    (directory / "apt/lists/partial").mkdir(parents=True)
    (directory / "testing.list").write_text(f"deb [signed-by={KEYRING}] {mirrors[0]} testing main\n")
    (directory / "apt.conf").write_text(
        f'Dir::Etc::SourceList "{directory}/testing.list"; Dir::Etc::SourceParts "-"; APT::Sandbox::User "root";\n'
        f'Dir::State::Lists "{directory}/apt/lists"; Dir::Cache "{directory}/apt"; Acquire::Languages "none";\n'
    )
    for words in (["update"], ["download", "docker.io", "containerd"]):
        subprocess.run(["apt-get", "-qq", "-c", directory / "apt.conf", *words], cwd=directory, check=True)
    for package in directory.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, directory / "programs"], check=True)
    return f"{directory}/programs/usr/bin:{directory}/programs/usr/sbin:{os.environ['PATH']}"


def files_when_saved(engine, image):
    """An image can run with no blobs at all, so only saving or pushing shows that it is whole."""
    with tarfile.open(fileobj=io.BytesIO(b"".join(engine.get_image(image)))) as saved:
        layers = json.load(saved.extractfile("manifest.json"))[0]["Layers"]
        return [name for one in layers for name in tarfile.open(fileobj=saved.extractfile(one)).getnames()]


@contextmanager
def _bridge():
    """Told to use none, dockerd would delete the other engine's."""
    ip, name = need("ip"), f"test{uuid4().hex[:8]}"
    subprocess.run([ip, "link", "add", name, "type", "bridge"], check=True)
    try:
        subprocess.run([ip, "address", "add", "198.51.100.17/28", "dev", name], check=True)
        yield name
    finally:
        subprocess.run([ip, "link", "delete", name], check=True)


@contextmanager
def own_engine(path, *, containerd, disk=None):
    """Starts the dockerd on this PATH, and gives its client, whose `host` is for DOCKER_HOST.

    With `disk`, such as "200m", that is all the room it has, which cannot be seen from outside.
    """
    with tempfile.TemporaryDirectory(prefix="engine-") as name, _bridge() as bridge:
        directory, host = Path(name), f"unix://{name}/docker.sock"
        settings = {"features": {"containerd-snapshotter": containerd}, "hosts": [host], "bridge": bridge}
        settings |= {"iptables": False, "ip6tables": False, "ip-forward": False, "containerd-namespace": uuid4().hex}
        settings |= {key: str(directory / key) for key in ("data-root", "exec-root", "pidfile")}
        (directory / "daemon.json").write_text(json.dumps(settings))
        (directory / "data-root").mkdir()
        # It would use the system's containerd, and that one's disk, if it saw its socket.
        script = "mkdir -p /run/containerd; mount -t tmpfs none /run/containerd\n"
        if disk:
            script += f"mount -t tmpfs -o size={disk} none data-root\n"
        line = [need("unshare"), "--mount", "sh", "-ec", f"{script}exec dockerd --config-file daemon.json"]

        def client():
            with suppress(DockerException):
                return docker.APIClient(host, timeout=600)

        with daemon(directory, "dockerd", *line, env=os.environ | {"PATH": path}) as process:
            try:
                with wait_for(client, lambda: logs(directory), seconds=60) as engine:
                    engine.host = host
                    yield engine
            finally:
                process.send_signal(signal.SIGTERM)  # so that it ends its containerd
                process.wait(60)
