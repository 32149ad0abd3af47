"""A current Docker Engine with containerd's image store, unpacked from Debian's testing suite and never installed."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import pytest
from daemons import daemon, logs, need, wait_for
from docker.errors import DockerException

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def _unpack(folder):
    ask = [need("apt-get"), "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    mirrors = subprocess.check_output(ask, text=True).split()
    if not mirrors or not KEYRING.exists():
        pytest.skip("needs an apt mirror of Debian")
    (folder / "apt/lists/partial").mkdir(parents=True)
    (folder / "testing.list").write_text(f"deb [signed-by={KEYRING}] {mirrors[0]} testing main\n")
    (folder / "apt.conf").write_text(
        f'Dir::Etc::SourceList "{folder}/testing.list"; Dir::Etc::SourceParts "-"; APT::Sandbox::User "root";\n'
        f'Dir::State::Lists "{folder}/apt/lists"; Dir::Cache "{folder}/apt"; Acquire::Languages "none";\n'
    )
    for words in (["update"], ["download", "docker.io", "containerd"]):
        subprocess.run(["apt-get", "-qq", "-c", folder / "apt.conf", *words], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, folder / "programs"], check=True)


@contextmanager
def current_engine(folder):
    """Gives its client, whose `host` is for DOCKER_HOST. Its network is its own, and leads nowhere."""
    if os.getuid():
        pytest.skip("only root can start an engine")
    _unpack(folder)
    host = f"unix://{folder}/docker.sock"
    settings = {"features": {"containerd-snapshotter": True}, "hosts": [host], "bridge": "none"}
    settings |= {"iptables": False, "ip6tables": False, "containerd-namespace": folder.name}
    settings |= {key: str(folder / key) for key in ("data-root", "exec-root", "pidfile")}
    (folder / "daemon.json").write_text(json.dumps(settings))
    path = f"{folder}/programs/usr/bin:{folder}/programs/usr/sbin:{os.environ['PATH']}"
    # In the host's network it would delete the other engine's bridge.
    line = [need("unshare"), "--net", "--mount", "dockerd", "--config-file", folder / "daemon.json"]

    def client():
        with suppress(DockerException):
            return docker.APIClient(host, timeout=600)

    with daemon(folder, "dockerd", *line, env=os.environ | {"PATH": path}) as process:
        try:
            with wait_for(client, lambda: logs(folder), seconds=60) as engine:
                engine.host = host
                yield engine
        finally:
            process.send_signal(signal.SIGTERM)  # so that it ends its containerd
            process.wait(60)
