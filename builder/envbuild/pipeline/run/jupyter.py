"""Running JupyterLab with `envbuild run --jupyter`."""

import os
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from envbuild.errors import BadInput
from envbuild.pipeline.run.job import RunJob

REQUIREMENT = "jupyterlab>=3"
"""The requirement that --jupyter adds. Version 3 is the first with its own server, and supports Python 3.6."""

TOKEN = "JUPYTER_TOKEN"

_USUAL_PORT = 8888


@dataclass(frozen=True)
class Server:
    port: int
    """The port on the host and in the container. They are equal, so that the URLs that Jupyter prints work."""
    token: str

    @property
    def command(self) -> tuple[str, ...]:
        # It listens on all of the container's addresses, which can be reached only through the host's loopback.
        listen = ("--ip=0.0.0.0", f"--port={self.port}", "--ServerApp.port_retries=0")
        return ("jupyter", "lab", "--no-browser", "--allow-root", *listen)

    @property
    def address(self) -> str:
        """The server's URL. It includes the token, unless the token is the user's own from JUPYTER_TOKEN."""
        query = "" if self.token == os.environ.get(TOKEN) else f"?token={quote(self.token)}"
        return f"http://127.0.0.1:{self.port}/lab{query}"

    def job_for(self, job: RunJob) -> RunJob:
        """Return the job that serves JupyterLab. The given job's command becomes JupyterLab's options."""
        return replace(
            job,
            command=(*self.command, *job.command),
            variables=(*job.variables, TOKEN),  # by name, since anyone on the machine can read a command line
            ports=(*job.ports, f"127.0.0.1:{self.port}:{self.port}"),
        )


def plan_server(port: int | None) -> Server:
    """Choose a token and a port. The port is `port` if that is given, and otherwise the first free one from 8888."""
    candidates = [port] if port else range(_USUAL_PORT, _USUAL_PORT + 100)
    for candidate in candidates:
        with suppress(OSError), socket.create_server(("127.0.0.1", candidate)):
            return Server(candidate, os.environ.get(TOKEN) or secrets.token_hex(24))
    raise BadInput(
        f"Port {port or _USUAL_PORT} is in use, or you lack permission to use it. Choose another with --port."
    )
