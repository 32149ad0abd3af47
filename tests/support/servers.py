"""A small HTTP server on loopback, for standing in as a mirror, an index or a proxy."""

import os
import ssl
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import certifi
import trustme

from envbuild.locking.sources.network import NetworkSettings


@cache
def authority():
    return trustme.CA()


def own_bundle(directory):
    """A file of our TLS servers' authority alone, which is far quicker to load."""
    path = directory / "authority.pem"
    authority().cert_pem.write_to_path(path)
    return path


def trusting_bundle(directory):
    """A file of this machine's authorities and that of our TLS servers."""
    path = directory / "bundle.pem"
    path.write_bytes(
        Path(NetworkSettings(os.environ).ca_bundle or certifi.where()).read_bytes() + authority().cert_pem.bytes()
    )
    return path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        routes, path = self.server.routes, unquote(self.path)
        answer = routes(path) if callable(routes) else routes.get(path)
        if callable(answer):
            answer(self)
        elif answer is None:
            self.reply(b"", 404)
        elif wanted := self.headers.get("Range"):
            self.reply(answer[int(wanted.removeprefix("bytes=").partition("-")[0]) :], 206)
        else:
            self.reply(answer)

    do_HEAD = do_POST = do_PUT = do_GET

    def reply(self, body, status=200, length=None, **headers):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) if length is None else length))
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/octet-stream")
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """`routes` maps a path to its bytes, or to a function of the handler. It may itself be a function of the path."""

    block_on_close = False

    def __init__(self, routes, tls=False):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests = routes, []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority().issue_cert("127.0.0.1").configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients under test hang up on purpose."""

    @property
    def paths(self):
        return [request.path for request in self.requests]
