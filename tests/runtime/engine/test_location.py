import hashlib
import json
import socket

import docker
import pytest

from envbuild.runtime.engine.client import connect
from envbuild.runtime.engine.location import is_remote

HERE = socket.gethostname()


@pytest.mark.parametrize(
    ("address", "tls", "about", "remote"),
    [
        ("unix:///run/docker.sock", False, {"Name": "docker-desktop"}, False),
        ("tcp://gpu.example:2375", False, {"Name": "gpu"}, True),
        ("tcp://gpu.example:2376", True, {"Name": HERE}, True),
        ("tcp://127.0.0.1:2375", False, {"Name": HERE}, False),
        ("tcp://[::1]:2376", True, {"Name": HERE}, False),
        ("tcp://localhost:2375", False, {"Name": "docker-desktop", "OperatingSystem": "Docker Desktop"}, False),
        ("tcp://localhost:2375", False, {"Name": "far-end-of-a-tunnel"}, True),
    ],
)
def test_an_address_and_the_engines_own_name_say_where_it_is(address, tls, about, remote):
    engine = docker.APIClient(address, version="1.41", tls=tls)  # with a version, it connects to nothing
    engine.info = lambda: about
    assert is_remote(engine) == remote


@pytest.mark.parametrize("way", ["DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST"])
def test_each_way_of_naming_an_engine_is_followed(serve, bare_settings, monkeypatch, way):
    answers = {"version": {"ApiVersion": "1.41", "Os": "linux"}, "info": {"Name": "far-end-of-a-tunnel"}}
    server = serve(lambda path: json.dumps(answers[path.rpartition("/")[2]]).encode())
    address = server.url.replace("http", "tcp")
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ENVBUILD_ENGINE", "podman" if way == "CONTAINER_HOST" else "docker")
    if way == "DOCKER_CONTEXT":
        directory = bare_settings / ".docker/contexts/meta" / hashlib.sha256(b"far").hexdigest()
        directory.mkdir(parents=True)
        context = {"Name": "far", "Metadata": {}, "Endpoints": {"docker": {"Host": address, "SkipTLSVerify": False}}}
        (directory / "meta.json").write_text(json.dumps(context))
        (bare_settings / ".docker/config.json").write_text("{}")
        address = "far"
    monkeypatch.setenv(way, address)
    with connect() as engine:
        assert is_remote(engine)
    assert server.paths[-1].endswith("/info")
