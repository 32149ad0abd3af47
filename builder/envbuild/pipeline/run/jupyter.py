"""JupyterLab as the job of `run`."""

import os
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from envbuild.errors import BadInput
from envbuild.pipeline.run.job import RunJob

REQUIREMENT = "jupyterlab>=3"
"""What --jupyter adds. 3 is the first with its own server, and runs on Python 3.6; earlier ones may be previews."""

TOKEN = "JUPYTER_TOKEN"

_USUAL_PORT = 8888


@dataclass(frozen=True)
class Server:
    port: int
    """The same inside and out, so that the addresses which Jupyter prints are right."""
    token: str

    @property
    def command(self) -> tuple[str, ...]:
        # Every address of the container. Only the host's loopback leads there.
        listen = ("--ip=0.0.0.0", f"--port={self.port}", "--ServerApp.port_retries=0")
        return ("jupyter", "lab", "--no-browser", "--allow-root", *listen)

    @property
    def address(self) -> str:
        """Its address, with the token unless that is the user's own lasting secret."""
        query = "" if self.token == os.environ.get(TOKEN) else f"?token={quote(self.token)}"
        return f"http://127.0.0.1:{self.port}/lab{query}"

    def job_for(self, job: RunJob) -> RunJob:
        """Return the job that serves JupyterLab. The command of `job` is taken as its options."""
        return replace(
            job,
            command=(*self.command, *job.command),
            variables=(*job.variables, TOKEN),  # by name, since anyone on the machine can read a command line
            ports=(*job.ports, f"127.0.0.1:{self.port}:{self.port}"),
        )


def plan_server(port: int | None) -> Server:
    """Choose a token and a port: `port`, or else the first free one from Jupyter's usual."""
    candidates = [port] if port else range(_USUAL_PORT, _USUAL_PORT + 100)
    for candidate in candidates:
        with suppress(OSError), socket.create_server(("127.0.0.1", candidate)):
            return Server(candidate, os.environ.get(TOKEN) or secrets.token_hex(24))
    raise BadInput(f"Port {port or _USUAL_PORT} is taken, or not yours to use. Choose another with --port.")
