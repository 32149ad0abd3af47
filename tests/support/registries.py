"""Debian's docker-registry on loopback, and small images put into it with no engine."""

import base64
import json
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest
import requests
from packages import sha256
from servers import Server, authority, trusting_bundle

from envbuild.image.registry.address import parse_address
from envbuild.model.labels import labels_for
from envbuild.pipeline.publish.layout import open_repository

USER, PASSWORD = "team", "s3cret-pass"
OCI = "application/vnd.oci.image.manifest.v1+json", "application/vnd.oci.image.config.v1+json"
DOCKER = "application/vnd.docker.distribution.manifest.v2+json", "application/vnd.docker.container.image.v1+json"


class Registry:
    def __init__(self, directory, secured=False):
        for program in ["docker-registry", "htpasswd"] if secured else ["docker-registry"]:
            if not shutil.which(program):
                pytest.skip(f"needs {program}")
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.directory, self.host = directory, f"127.0.0.1:{self.port}"
        self.name, self.env = f"{self.host}/team/images", {"DOCKER_CONFIG": directory}
        settings = {
            "version": 0.1,
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": str(directory / "data")}},
            "http": {"addr": self.host, "secret": "outlasts a restart"},
        }
        (directory / "config.json").write_text("{}")
        if secured:
            authority().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
                pem := directory / "tls.pem"
            )
            subprocess.run(["htpasswd", "-Bbc", directory / "users", USER, PASSWORD], check=True, capture_output=True)
            settings["http"]["tls"] = {"certificate": str(pem), "key": str(pem)}
            settings["auth"] = {"htpasswd": {"realm": "tests", "path": str(directory / "users")}}
            self.env["REQUESTS_CA_BUNDLE"] = trusting_bundle(directory)
            self.log_in(PASSWORD)
        (directory / "registry.yml").write_text(json.dumps(settings))

    def log_in(self, password):
        login = base64.b64encode(f"{USER}:{password}".encode()).decode()
        (self.directory / "config.json").write_text(json.dumps({"auths": {self.host: {"auth": login}}}))

    def start(self):
        with (self.directory / "log").open("ab") as log:
            command = ["docker-registry", "serve", self.directory / "registry.yml"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.02)
        raise AssertionError(self.log)

    def kill(self, *error):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill

    @property
    def log(self):
        """With a line for each request."""
        return (self.directory / "log").read_text()

    def repository(self):
        return open_repository(parse_address(self.name))

    def put_blob(self, kind, content):
        location = requests.post(f"http://{self.host}/v2/team/images/blobs/uploads/").headers["Location"]
        requests.put(f"{location}&digest=sha256:{sha256(content)}", content).raise_for_status()
        return {"mediaType": kind, "digest": f"sha256:{sha256(content)}", "size": len(content)}

    def put_manifest(self, tag, kind, **parts):
        body = json.dumps({"schemaVersion": 2, "mediaType": kind, **parts}).encode()
        url = f"http://{self.host}/v2/team/images/manifests/{tag}"
        requests.put(url, body, headers={"Content-Type": kind}).raise_for_status()
        return {"mediaType": kind, "digest": f"sha256:{sha256(body)}", "size": len(body)}

    def put_image(self, tag, labels, kinds=DOCKER, layer=bytes(1024), **settings):
        """`labels` may be a lock. `layer` is a tar file. `settings` are such as Cmd."""
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Labels": labels if isinstance(labels, dict) else labels_for(labels), **settings},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{sha256(layer)}"]},
        }
        layers = [self.put_blob("application/vnd.docker.image.rootfs.diff.tar.gzip", layer)]
        return self.put_manifest(
            tag, kinds[0], config=self.put_blob(kinds[1], json.dumps(config).encode()), layers=layers
        )


class Gateway(Server):
    """A proxy in front of a real registry, which behaves as hosted registries and their networks can.

    `before(request)` may return a status with which to refuse a request. If `drops(request)` is true, the registry
    gets the request and the client gets no reply.
    """

    def __init__(self, registry):
        super().__init__(lambda path: self.forward)
        self.registry, self.host = registry, self.url.partition("//")[2]
        self.name = f"{self.host}/team/images"
        self.before = self.drops = lambda request: None

    def repository(self):
        return open_repository(parse_address(self.name))

    def forward(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        if status := self.before(request):
            return request.reply(b"", status, WWW_Authenticate='Basic realm="x"')
        url = f"http://{self.registry.host}{request.path}"
        reply = requests.request(request.command, url, data=body, headers=dict(request.headers))
        if not self.drops(request):
            request.send_response(reply.status_code)
            for name, value in reply.headers.items():
                request.send_header(name, value)
            request.end_headers()
            request.wfile.write(reply.content)
        return None

    def freeze_tags(self, status=400):
        """Refuse to write a tag that exists, as ECR does with 400, Quay with 409 and Harbor with 412."""

        def refuse(request):
            tag = request.command == "PUT" and re.search(r"/manifests/([^:]+)$", request.path)
            return status if tag and self.registry.repository().digest(tag[1]) else None

        self.before = refuse
