"""Servers that a test starts for itself, and waiting for what they do."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest


def need(program):
    return shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"needs {program}")


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition, explain=lambda: "", seconds=300):
    """The first true value of `condition()`. The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"waited in vain\n{explain()}"
        time.sleep(0.3)
    return value


@contextmanager
def daemon(directory, name, *line, env=None):
    """Runs a program for as long as the block, with its output in directory/name.log."""
    with (directory / f"{name}.log").open("wb") as log:
        process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env, cwd=directory)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def logs(directory):
    return "\n".join(f"{file.name}:\n{file.read_text(errors='replace')[-3000:]}" for file in directory.glob("*.log"))


@contextmanager
def ssh_server(directory, **variables):
    """Gives a configuration in which `box` is an sshd of our own, on loopback, whose sessions have these variables."""
    sshd, (port,) = need("sshd"), free_ports(1)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / key], check=True)
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    (directory / "known").write_text(f"[127.0.0.1]:{port} {(directory / 'host.pub').read_text()}")
    (directory / "config").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {port}\nHost *\n"
        f"IdentityFile {directory}/user\nIdentitiesOnly yes\nUserKnownHostsFile {directory}/known\n"
    )
    settings = " ".join(f'"{name}={value}"' for name, value in variables.items())
    (directory / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {directory}/host\nAuthorizedKeysFile {directory}/user.pub\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\nStrictModes no\nPidFile none\n"
        + (f"SetEnv {settings}\n" if settings else "")
    )
    with daemon(directory, "sshd", sshd, "-D", "-e", "-f", directory / "sshd_config"):
        wait_for(lambda: "listening" in logs(directory), lambda: logs(directory))
        yield directory / "config"


def read_until(process, text):
    """What a process has written to its standard error, up to the first line with this text."""
    said = ""
    while text not in said:
        line = process.stderr.readline()
        assert line, f"it ended without saying {text!r}:\n{said}"
        said += line
    return said
