"""The Dockerfile that a careful user writes, built with a plain `docker build`. make.py measures envbuild beside it."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from builder.build.image import pack
from builder.build.layers import LayerCache
from builder.engine.client import connect
from builder.engine.load import load
from builder.engine.steps import StepRunner
from builder.events import SILENT
from builder.matrix import load as load_matrix
from builder.project import Goal, obtain_lock
from builder.render import render
from builder.request import Request
from builder.resolve.planner import plan_request
from builder.services import Services
from builder.sources import settings
from builder.sources.addresses import Sources
from builder.store.files import Store

DOCKERFILE = """\
FROM {base}
ARG CONDA_FORGE PIP_INDEX_URL
COPY authorities.pem /etc/ssl/authorities.pem
ENV SSL_CERT_FILE=/etc/ssl/authorities.pem MAMBA_SSL_VERIFY=/etc/ssl/authorities.pem PIP_CERT=/etc/ssl/authorities.pem
RUN micromamba create --yes --quiet --root-prefix /tmp/mamba --prefix /opt/env --channel "$CONDA_FORGE" {conda} pip \\
 && rm -rf /tmp/mamba /root/.cache
RUN /opt/env/bin/pip install --quiet --no-cache-dir {pip}
"""


class Baseline:
    def __init__(self, base: str, folder: Path, sources: Sources) -> None:
        self._base, self._folder, self._sources = base, folder, sources
        self.images: list[str] = []

    def build(self, conda: str, pip: str) -> tuple[float, int, list[tuple[str, float]]]:
        """Its seconds, the image's size, and the seconds of each RUN."""
        (self._folder / "Dockerfile").write_text(DOCKERFILE.format(base=self._base, conda=conda, pip=pip))
        shutil.copyfile(settings.certificates() or "", self._folder / "authorities.pem")
        addresses = {"CONDA_FORGE": self._sources.root("conda-forge"), "PIP_INDEX_URL": self._sources.root("pypi")}
        self.images.append(image := f"envbuild-baseline:{len(self.images)}")
        command = ["docker", "build", "--network", "host", "--tag", image, self._folder]
        command += [f"--build-arg={name}" for name in addresses]
        marks, log = [("start", time.monotonic())], []
        with subprocess.Popen(
            command, env=os.environ | addresses, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run:
            for line in run.stdout or ():
                log.append(line)
                if step := re.search(r"RUN \S*?(micromamba|pip) ", line):
                    marks.append((step[1], time.monotonic()))
        if run.returncode:
            raise SystemExit("".join(log))
        end = time.monotonic()
        ends = [moment for _, moment in marks[2:]] + [end]
        with connect() as engine:
            size = engine.inspect_image(image)["Size"]
        return end - marks[0][1], size, [(name, to - at) for (name, at), to in zip(marks[1:], ends, strict=True)]


@contextmanager
def baseline() -> Iterator[Baseline]:
    """On a Debian 12 with micromamba that is already there. It all leaves the engine afterwards."""
    matrix = load_matrix()
    sources = Sources(matrix.addresses)
    with tempfile.TemporaryDirectory(prefix="envbuild-") as folder, connect() as engine:
        store = Store(Path(folder, "store"))
        lock = obtain_lock(Goal(plan_request(Request(specs=("tf==2.9",)), matrix)), Services())
        blueprint = render(lock)
        below = [blueprint.layers[0], blueprint.context["installers.tar"]]
        with StepRunner(engine, partial(pack, store), store.identity) as runner:
            paths = LayerCache(store, sources, lock.snapshots, SILENT, runner=runner).get_all(below)
            base = load(engine, [("base", path) for path in paths], {}, pack=partial(pack, store))
        (context := Path(folder, "context")).mkdir()
        builder = Baseline(base, context, sources)
        try:
            yield builder
        finally:
            for image in [*reversed(builder.images), base]:
                subprocess.run(["docker", "image", "rm", image], capture_output=True)
