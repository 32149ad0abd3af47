"""Markers for what a test needs, and the real command line."""

import functools
import gc
import json
import os
import platform
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest import mock
from uuid import uuid4

import pytest
from docker.errors import NotFound
from hypothesis import settings
from servers import Server

from envbuild.cache.content import Cache
from envbuild.errors import NoEngine
from envbuild.runtime.engine.client import connect

pytest_plugins = [
    "dependency_files",
    "gpu_plugin",
    "registry_fixtures",
    "small_image",
    "tiny_request",
    "windows",
    "world_fixture",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts a background job with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:  # nohup does the same with SIGHUP
    signal.signal(signal.SIGHUP, lambda *_: None)  # unlike SIG_IGN, a handler is not inherited

for _name in ("ENVBUILD_REGISTRY", "ENVBUILD_IMAGES"):  # a developer's own must get nothing from the tests
    os.environ.pop(_name, None)

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are slow or need an engine or network")
    parser.addoption("--update-golden", action="store_true", help="rewrite the expected files under tests/golden")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # the workers inherit it
        cache = TemporaryDirectory(prefix="envbuild-tests-")
        os.environ["ENVBUILD_TEST_STORE"] = cache.name
        config.add_cleanup(cache.cleanup)


@functools.cache
def why_no_engine():
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return f"images are for x86-64, and this machine is {platform.machine()}"
    try:
        connect().close()
    except NoEngine as error:
        return error.message
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Leave out what needs --all. Tests that share an image stay on one worker, and the long groups start first."""
    if not config.getoption("--all"):
        left_out = [item for item in items if any(map(item.get_closest_marker, ("engine", "network", "slow")))]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]

    longest = ["large images", "test_make_small", "test_publishing", "test_real_faults", "test_real_training"]

    def group(item):
        is_large = {"tf29_gpu", "small", "podman"} & set(item.fixturenames) or item.path.stem == "test_verify_targets"
        return "large images" if is_large else item.path.stem

    items.sort(key=lambda item: longest.index(group(item)) if group(item) in longest else len(longest))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


def pytest_collection_finish():
    gc.freeze()  # all that is loaded by now stays, and need not be searched for garbage again and again


def pytest_runtest_setup(item):
    if item.get_closest_marker("engine") and (reason := why_no_engine()):
        pytest.fail(reason)


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def cache_home():
    """One store for all workers, which starts empty and is not the developer's own."""
    return Path(os.environ["ENVBUILD_TEST_STORE"])


@pytest.fixture(scope="session")
def envbuild(cache_home):
    """Runs the installed command: `envbuild("resolve", "tf", "--json", env={...})`."""

    def run(*arguments, env=None, timeout=900, **options):
        done = subprocess.run(
            [ENVBUILD, *map(str, arguments)],
            env=os.environ
            | {name: str(value) for name, value in {"ENVBUILD_CACHE": cache_home, **(env or {})}.items()},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.args, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def engine():
    with connect() as client:
        yield client


@pytest.fixture(scope="session")
def new_tag(engine):
    """Gives image names that nobody else uses, and removes them at the end."""
    tags = []

    def new():
        tags.append(f"envbuild-test:{uuid4().hex[:12]}")
        return tags[-1]

    yield new
    for tag in reversed(tags):
        with suppress(NotFound):
            engine.remove_image(tag, force=True)


@pytest.fixture(scope="session")
def tf29_gpu(envbuild, engine, new_tag):
    """The real `make tf==2.9 --gpu`. ENVBUILD_TEST_IMAGE names an image to use instead, to spare the build."""
    if image := os.environ.get("ENVBUILD_TEST_IMAGE"):
        return SimpleNamespace(image=image, result=None)
    image = new_tag()
    rebuild = ["--rebuild"] if engine.images(filters={"label": "envbuild.frameworks=tensorflow=2.9.3"}) else []
    result = envbuild("make", "tf==2.9", "--gpu", "--card", "any", *rebuild, "--tag", image, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return SimpleNamespace(image=image, result=result)


@pytest.fixture
def serve():
    """Starts servers on loopback: `serve({"/path": b"body"}, tls=True)`."""
    with ExitStack() as stack:
        yield lambda routes, **options: stack.enter_context(Server(routes, **options))


@pytest.fixture(scope="session")
def nowhere():
    """Settings under which no package source answers."""
    names = "PYPI CONDA_FORGE DEBIAN DEBIAN_SECURITY DEBIAN_SNAPSHOT PYTORCH NVIDIA_CUDA NVIDIA_ML"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield {f"ENVBUILD_{name}": f"https://127.0.0.1:{unused.getsockname()[1]}" for name in names.split()}


@pytest.fixture
def bare_settings(monkeypatch, tmp_path):
    """A user who has set no mirror, proxy or certificates. Gives the home directory."""
    kept = {
        k: v for k, v in os.environ.items() if not re.search(r"^(ENVBUILD|PIP|UV|CONDA|XDG|SSL)|_CA_|PROXY", k.upper())
    }
    (home := tmp_path / "home").mkdir()
    with mock.patch.dict(os.environ, kept | {"HOME": str(home), "USERPROFILE": str(home)}, clear=True):
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        yield home


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "store")


@pytest.fixture
def golden(request):
    """Compares text with a whole file under tests/golden. `pytest --update-golden` rewrites the file."""

    def compare(name, text):
        path = Path(__file__).parent / "golden" / name
        if request.config.getoption("--update-golden"):
            path.write_bytes(text.encode())
        assert text == path.read_text(encoding="utf-8")

    return compare
