"""A request that builds in seconds."""

import re
from types import SimpleNamespace

import pytest
from packages import python_index, wheel
from servers import Server, trusting_bundle

from envbuild.locking.sources.addresses import Sources


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A request that builds in seconds, for a user with no Debian mirror.

    Its torch is an empty stand-in on a server laid out like PyTorch's index. Debian comes through the same server,
    laid out like the snapshot archive, which relays this machine's own source.
    """
    real = Sources({"debian-snapshot": "https://snapshot.debian.org"})
    torch = wheel("torch", "1.12.1+cu113", "cp310-cp310-linux_x86_64", files={"torch/__init__.py": "origin = 'cu113'"})
    index = python_index("/whl/cu113", {"torch": [torch]})

    def routes(path):
        if not (found := re.fullmatch(r"/archive/(debian|debian-security)/(\d{8}T\d{6}Z)/(.+)", path)):
            return index.get(path)
        answer = real.session.get(f"{real.debian_roots(found[1], found[2])[0]}/{found[3]}", timeout=60)
        return answer.content if answer.ok else None

    with Server(routes, tls=True) as server:
        env = {
            "REQUESTS_CA_BUNDLE": trusting_bundle(tmp_path_factory.mktemp("tls")),
            "ENVBUILD_PYTORCH": f"{server.url.replace('//', '//me:index-hunter2@')}/whl",
            "ENVBUILD_DEBIAN": "none",
            "ENVBUILD_DEBIAN_SECURITY": "none",
            "ENVBUILD_DEBIAN_SNAPSHOT": server.url,
        }
        yield SimpleNamespace(options=("torch==1.12.1+cu113", "--card", "any"), env=env, server=server)
