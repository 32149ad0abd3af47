"""The report of `pytest --gpu`, which people send in. It holds chosen fields only, and free text is scrubbed."""

import getpass
import json
import os
import re
import socket
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path

import envbuild
from envbuild.util.redact import redact

FORMAT = 1

_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|_KEY|AUTH", re.IGNORECASE)
_PRIVATE = {
    r"\b[a-z][\w+]*://\S+": "<address>",
    r"\b(?:GPU|MIG)-[0-9a-f][\w/-]*": "<uuid>",
    r"\b[\w.+-]+@[\w.-]+": "<login>",
    # Four numbers are also the version of many a CUDA library, so only private networks' addresses are taken.
    r"(?<![\w.])(?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+(?![\w.]*\w)": "<address>",
    r"""(?<![\w.>])(?:[A-Za-z]:|~|\.\.?)?[\\/][^\s"']*?(?:site|dist)-packages(?=[\\/])""": "<packages>",
    r"""(?<![\w.>])(?:[A-Za-z]:|~|\.\.?)?[\\/][^\s"']*[\\/]""": "<directory>/",
}


def scrub(text):
    """Text without logins, addresses, directories, secrets from the environment, or this user's and machine's names."""
    text = redact(text)
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 6:
            text = text.replace(value, "<secret>")
    if len(home := str(Path.home())) > 1:
        text = re.sub(re.escape(home) + r"(?![\w-])", "~", text)  # it may have spaces
    for pattern, mark in _PRIVATE.items():
        text = re.sub(pattern, mark, text)
    for name in _own_names():
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])(?:\.[\w-]+)*", "<name>", text)
    return text


def _own_names():
    host = socket.gethostname()
    names = {host, host.partition(".")[0], os.environ.get("SUDO_USER", "")}
    with suppress(KeyError, OSError):
        names.add(getpass.getuser())
    return sorted(filter(None, names), key=len, reverse=True)


@dataclass
class Environment:
    """A Python or an image, and what it did on the card."""

    id: str
    """As in the names of its tests."""
    kind: str
    name: str
    level: str = "unverified"
    card: str | None = None
    checks: list[dict] = field(default_factory=list)
    bench: list[dict] = field(default_factory=list)

    def take_checks(self, document):
        """Keep the result of `verify` or `make`."""
        self.level, self.card = document["level"], document["card"]
        self.checks = checks_of(document)


def checks_of(document):
    return [
        {"name": check["name"], "status": check["status"], "detail": scrub(check["detail"])}
        for check in document["checks"]
    ]


@dataclass
class Report:
    machine: dict = field(default_factory=dict)
    doctor: list[dict] = field(default_factory=list)
    environments: list[Environment] = field(default_factory=list)
    tests: list[dict] = field(default_factory=list)

    def take_machine(self, document):
        """Keep the result of `doctor`."""
        state = document["machine"]
        smi, engine = state["smi"], state["engine"]
        self.machine = {
            "system": state["system"],
            "processor": state["processor"],
            "wsl": state["wsl"],
            "in_container": state["in_container"],
            "driver": smi["driver"],
            "cards": [{key: card[key] for key in ("name", "capability", "pci_id")} for card in smi["cards"]],
            "engine": engine and f"{engine['program']} {engine['version']}",
        }
        self.doctor = checks_of(document)

    @property
    def outcome(self):
        """`passed` takes training on a card, and no failure."""
        if self.machine and not self.machine["cards"]:
            return "no-gpu"
        if any(test["status"] == "failed" for test in self.tests):
            return "failed"
        return "passed" if any(found.level == "gpu" for found in self.environments) else "nothing-trained"

    def write(self, path):
        head = {"format": FORMAT, "envbuild": envbuild.__version__, "date": str(date.today()), "outcome": self.outcome}
        path.write_text(json.dumps(head | asdict(self), indent=2) + "\n", encoding="utf-8")
