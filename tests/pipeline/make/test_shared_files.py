"""Packages that install the same files, in real builds by `make`, by the rendered Dockerfile and by `--prefix`."""

import json
import subprocess
import sys

import pytest
from containers import docker, run_in
from packages import tar, wheel
from servers import Server

pytestmark = [pytest.mark.engine, pytest.mark.network]

MODULES = 100
REPORT = (
    "import glob, importlib.metadata as m, shared, plain;"
    "print(*{open(path).read()[:5] for path in glob.glob(shared.__path__[0] + '/*.py')}, m.version('absent'))"
)


def source(name, files):
    """A pure-Python source release whose setup.py imports one of the wheels."""
    setup = f"import setuptools, shared; setuptools.setup(name='{name}', version='1', packages={list(files)})"
    contents = {"setup.py": setup, "PKG-INFO": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"}
    contents |= {f"{package}/__init__.py": text for package, text in files.items()}
    return f"{name}-1.tar.gz", tar({f"{name}-1/{path}": text.encode() for path, text in contents.items()}, "gz")


@pytest.fixture(scope="module")
def lock_with(envbuild, tiny, tmp_path_factory):
    """Lock three wheels that have the same modules, of which `b` is the largest, and one source release."""
    wheels = [
        wheel(name, "1", files={f"shared/m{number}.py": f"x='{name}'" + " " * size for number in range(MODULES)})
        for name, size in (("a", 1), ("b", 3), ("c", 2))
    ]
    routes = {}

    def lock(name, files):
        packages = dict([*wheels, source(name, files)])
        routes.update({f"/{filename}": data for filename, data in packages.items()})
        path = tmp_path_factory.mktemp("lock") / "envbuild.lock"
        options = [f"--with={server.url}/{filename}" for filename in packages]
        locked = envbuild("lock", *tiny.options, *options, "-o", path, env=tiny.env)
        assert locked.returncode == 0, locked.stderr
        replacements = [{"name": "absent", "version": "2.5", "by": "b"}]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"replacements": replacements}))
        return path

    with Server(routes) as server:
        yield lock


@pytest.fixture(scope="module")
def lock(lock_with):
    return lock_with("plain", {"plain": ""})


def test_make_installs_them_in_a_fixed_order_and_says_so(lock, envbuild, new_tag, tiny):
    made = envbuild("make", "--lock", lock, "--no-verify", "--tag", tag := new_tag(), env=tiny.env)
    assert made.returncode == 0, made.stderr
    assert "b is installed after c" in " ".join(made.stderr.split())
    assert run_in(tag, f'python -c "{REPORT}" && pip check').splitlines()[0] == "x='b' 2.5"


def test_the_rendered_dockerfile_gives_the_same_files(lock, envbuild, engine, new_tag, tiny, tmp_path):
    rendered = envbuild("render", "--lock", lock, "-o", tmp_path / "context", env=tiny.env)
    assert rendered.returncode == 0, rendered.stderr
    log = docker("build", "--network", "none", "--tag", tag := new_tag(), tmp_path / "context")
    for stage in engine.images(quiet=True, filters={"dangling": True}):  # the classic builder leaves them behind
        if stage.removeprefix("sha256:")[:12] in log:
            engine.remove_image(stage)
    assert run_in(tag, f'python -c "{REPORT}"') == "x='b' 2.5"


@pytest.mark.skipif(sys.platform != "linux", reason="--prefix needs Linux")
def test_a_prefix_gets_the_same_files(lock, envbuild, tiny, tmp_path):
    made = envbuild("make", "--lock", lock, "--no-verify", "--prefix", tmp_path / "env", env=tiny.env)
    assert made.returncode == 0, made.stderr
    assert subprocess.check_output([tmp_path / "env/bin/python", "-c", REPORT], text=True) == "x='b' 2.5\n"


@pytest.mark.skipif(sys.platform != "linux", reason="--prefix needs Linux")
def test_a_source_may_not_overwrite_the_framework(lock_with, envbuild, tiny, tmp_path):
    lock = lock_with("patched", {"torch": "origin = 'patched'"})
    for more in ([], ["--prefix", tmp_path / "env"]):
        made = envbuild("make", "--lock", lock, "--no-verify", "--json", *more, env=tiny.env)
        assert made.returncode == 3
        assert "patched would overwrite files of torch: torch/__init__.py" in made.json["error"]["message"]
