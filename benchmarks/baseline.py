"""Builds hand-written Dockerfiles, as a careful user would write them, for make.py to compare envbuild with."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

from measuring import Run, remove_images

from envbuild.cache.content import Cache
from envbuild.image.build.image import tar_stream
from envbuild.image.build.layers import LayerCache
from envbuild.image.render import render
from envbuild.locking.sources.addresses import Sources
from envbuild.model.image_spec import with_ancestors
from envbuild.model.lock import Lock
from envbuild.model.options import Options
from envbuild.pipeline.load import load_project
from envbuild.pipeline.lock import ensure_locked
from envbuild.pipeline.resolve import resolve
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import connect
from envbuild.runtime.engine.load import load
from envbuild.runtime.engine.steps import StepRunner
from envbuild.services import Services
from envbuild.util.reporter import SILENT

# The last ARG is new in each run, so that no step comes from the builder's cache of an earlier one.
HEAD = """\
FROM {base}
COPY authorities.pem /etc/ssl/authorities.pem
ENV SSL_CERT_FILE=/etc/ssl/authorities.pem MAMBA_SSL_VERIFY=/etc/ssl/authorities.pem PIP_CERT=/etc/ssl/authorities.pem
ARG CONDA_FORGE DEBIAN DEBIAN_SECURITY PIP_INDEX_URL UV_DEFAULT_INDEX
ARG RUN={run}
"""


def apt(packages: str) -> str:
    return (
        'printf "deb %s bookworm main\\ndeb %s bookworm-security main\\n" "$DEBIAN" "$DEBIAN_SECURITY" '
        "> /etc/apt/sources.list && apt-get update --quiet "
        f"&& apt-get install --quiet --yes --no-install-recommends {packages} && rm -rf /var/lib/apt/lists/*"
    )


def conda(packages: str) -> str:
    return (
        'micromamba create --yes --quiet --root-prefix /tmp/mamba --prefix /opt/env --channel "$CONDA_FORGE" '
        f"{packages} && rm -rf /tmp/mamba /root/.cache"
    )


def pip(packages: str) -> str:
    return f"/opt/env/bin/pip install --quiet --no-cache-dir {packages}"


def uv(packages: str) -> str:
    return f"uv pip install --quiet --python /opt/env/bin/python --no-cache --compile-bytecode {packages}"


class Baseline:
    def __init__(self, base: str, directory: Path, sources: Sources, *, buildkit: bool) -> None:
        self._head, self._directory = HEAD.format(base=base, run=uuid4().hex), directory
        self._builder = _buildx() if buildkit else ["docker"]
        self._variables = {
            "CONDA_FORGE": sources.root("conda-forge"),
            "DEBIAN": sources.root("debian"),
            "DEBIAN_SECURITY": sources.root("debian-security"),
            "PIP_INDEX_URL": sources.root("pypi"),
            "UV_DEFAULT_INDEX": sources.root("pypi"),
        }
        self.images: list[str] = []
        shutil.copyfile(sources.network.ca_bundle or "", directory / "authorities.pem")

    def build(self, title: str, *steps: str) -> Run:
        """Time a Dockerfile with one RUN for each step."""
        (self._directory / "Dockerfile").write_text(self._head + "".join(f"RUN {step}\n" for step in steps))
        self.images.append(image := f"envbuild-baseline:{len(self.images)}")
        command = [*self._builder, "build", "--network", "host", "--tag", image, str(self._directory)]
        command += [f"--build-arg={name}" for name in self._variables]
        variables = os.environ | self._variables | ({"DOCKER_BUILDKIT": "0"} if self._builder == ["docker"] else {})
        os.sync()
        start = time.monotonic()
        result = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        seconds = time.monotonic() - start
        if result.returncode:
            raise SystemExit(result.stdout + result.stderr)
        with connect() as engine:
            size = images.size(engine, image)
        print(f"By hand, {title}: {seconds:.1f} s, {size / 1e9:.2f} GB", flush=True)
        return Run(seconds, size, image)


def _buildx() -> list[str]:
    """Return the command for buildx. Debian's plugin also runs as a standalone program."""
    return ["docker-buildx"] if shutil.which("docker-buildx") else ["docker", "buildx"]


def _load_base(lock: Lock, cache: Cache, sources: Sources) -> str:
    image_spec, name = render(lock), "envbuild-baseline:base"
    layers = {layer.name: layer for layer in with_ancestors(image_spec.layers)}
    with (
        connect() as engine,
        StepRunner(engine, partial(tar_stream, cache), cache.identity, image_spec.platform) as runner,
    ):
        layer_cache = LayerCache(cache, sources, lock.snapshots, SILENT, runner=runner)
        paths = layer_cache.get_all([layers["base"], layers["installers"]])
        history, architecture = [("base", path) for path in paths], image_spec.platform.architecture
        images.tag(engine, load(engine, history, {}, architecture=architecture, pack=partial(tar_stream, cache)), name)
    return name


@contextmanager
def baseline(*, buildkit: bool) -> Iterator[Baseline]:
    """Yield a builder whose base image is Debian 12 with micromamba and uv. Its images are removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory, Services() as services:
        lock = ensure_locked(resolve(load_project(Options(specs=("tf==2.9",)), services))).lock
        base = _load_base(lock, Cache(Path(directory, "store")), services.sources)
        (context := Path(directory, "context")).mkdir()
        builder = Baseline(base, context, services.sources, buildkit=buildkit)
        try:
            yield builder
        finally:
            remove_images(*reversed(builder.images), base)
            if buildkit:  # its cache would keep the base's layer, which envbuild then need not unpack
                subprocess.run([*_buildx(), "prune", "--all", "--force"], capture_output=True, check=True)
