"""Real builds of small images, for all that does not depend on the framework."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from containers import docker, run_in
from packages import deb, flat_repository
from servers import Server

from envbuild.cache.content import Cache
from envbuild.image.build.layers import LayerCache
from envbuild.image.render import render
from envbuild.model import lockfile
from envbuild.runtime.engine.images import base_has_moved
from envbuild.runtime.engine.usage import CACHE_LABEL
from envbuild.util.reporter import SILENT

pytestmark = [pytest.mark.engine, pytest.mark.network]

HELPER = {
    "setup.py": "import numpy, setuptools\n"
    "setuptools.setup(name='helper', version='0.' + str(1 + 1), install_requires=['six'],"
    " ext_modules=[setuptools.Extension('helper', ['helper.c'])])",
    "helper.c": '#include <Python.h>\nstatic PyModuleDef module = {PyModuleDef_HEAD_INIT, "helper", "compiled"};\n'
    "PyMODINIT_FUNC PyInit_helper(void) { return PyModule_Create(&module); }",
}
NVTX = {
    "name": "nvidia-nvtx-cu12",
    "version": "12.4.127",
    "source": "pypi",
    "path": "nvidia_nvtx_cu12-12.4.127-py3-none-manylinux2014_x86_64.whl",
    "size": 99144,
    "sha256": "781e950d9b9f60d8241ccea575b32f5105a5baf4c2351cab5256a24869f12a1a",
}
# Bytecode, caches and the engine's own files aside, every path with its type, mode, owner, target and size.
LISTING = (
    "find /etc /home /opt /usr /var /work ! -name '*.pyc' ! -name '*.cache' ! -name 'host*' ! -name resolv.conf"
    r" \( -type f -printf '%p %m %U:%G %s\n' -o -printf '%p %y %m %U:%G %l\n' \) | sort"
)


@pytest.fixture(scope="module")
def make(envbuild, new_tag, tiny):
    def run(*more, options=tiny.options, env=None):
        result = envbuild(
            "make", *options, *more, "--no-verify", "--tag", new_tag(), "--json", env=tiny.env | (env or {})
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert "index-hunter2" not in result.stdout + result.stderr
        return result.json

    return run


@pytest.fixture(scope="module")
def image(make):
    return make()["image"]


def layers(engine, image):
    return engine.inspect_image(image)["RootFS"]["Layers"]


def test_it_builds_from_pytorchs_index_and_debians_snapshot(image, tiny):
    assert run_in(image, "python -c 'import torch; print(torch.origin)'") == "cu113"
    assert any(path.startswith("/archive/debian-security/") for path in tiny.server.paths)
    assert "127.0.0.1" not in run_in(image, "cat /etc/envbuild/envbuild.lock")


def test_the_indexs_password_is_in_no_layer_label_or_history(image, engine, tiny):
    assert any(options.headers.get("Authorization") for options in tiny.server.requests)
    assert b"index-hunter2" not in b"".join(engine.get_image(image))


def test_an_image_that_cannot_train_does_not_get_the_tag(image, envbuild, engine, new_tag, tiny):
    result = envbuild("make", *tiny.options, "--tag", tag := new_tag(), "--json")
    engine.remove_image(result.json["image"])
    assert (result.returncode, result.json["level"], engine.images(tag)) == (5, "failed", [])
    assert result.json["image"].startswith("envbuild-failed:")


def test_a_users_image_built_on_ours_is_not_taken_for_it(image, make, engine, new_tag):
    container = engine.create_container(image)
    engine.commit(container, *new_tag().split(":"))
    engine.remove_container(container)
    assert engine.inspect_image(make()["image"])["Id"] == engine.inspect_image(image)["Id"]


def test_a_lock_from_a_file_finds_the_layers_of_its_request(image, cache_home):
    lock = lockfile.loads(run_in(image, "cat /etc/envbuild/envbuild.lock").encode(), image)
    assert LayerCache(Cache(cache_home), None, {}, SILENT).missing(render(lock).layers) == []


def test_extras_are_built_in_layers_above_the_framework(image, make, engine, tmp_path):
    for name, text in HELPER.items():
        (tmp_path / name).write_text(text)
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first", "tag v1"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    added = make("--with", f"git+{tmp_path.as_uri()}@v1", "--with", "docopt==0.6.2", "--with", "tqdm", "--apt", "less")[
        "image"
    ]
    script = "python -c 'import docopt, helper; print(helper.__doc__)'; pip freeze; less --version; ! command -v g++"
    assert {"compiled", "helper==0.2", "six==1.16.0", "tqdm==4.64.1", "less"} <= set(run_in(added, script).split())
    assert layers(engine, added)[:3] == layers(engine, image)[:3]  # base, Python and the framework


def test_it_builds_on_the_users_own_image(image, make, engine, new_tag):
    container = engine.create_container(image, ["sh", "-c", "rm -r /opt/python /work; echo mine > /marker"])
    engine.start(container)
    engine.wait(container)
    engine.commit(container, *(base := new_tag()).split(":"), changes=["ENV COMPANY=yes", "USER 1000"])
    engine.remove_container(container)
    built = make("--base", base, "--apt", "less")["image"]
    script = "cat /marker; echo $COMPANY; touch /work/a; less --version > /dev/null; python -c 'import torch'"
    assert run_in(built, script, "--user", "4321").split() == ["mine", "yes"]
    assert layers(engine, built)[: len(layers(engine, base))] == layers(engine, base)
    assert engine.inspect_image(base)["Id"] in run_in(built, "cat /etc/envbuild/envbuild.lock")
    assert not base_has_moved(engine, built, base)
    assert base_has_moved(engine, image, base)


@pytest.fixture(scope="module")
def on_cuda_8(make, envbuild, tiny, tmp_path_factory):
    """A lock and its image, from servers laid out like NVIDIA's apt repositories. The libraries are stand-ins."""
    directory = "./usr/local/cuda-8.0/targets/x86_64-linux/lib"
    debs = {
        (f"cuda-{name}-8-0", "8.0.61-1"): deb(
            {f"{directory}/lib{name}.so.8.0.61": b"8", f"{directory}/lib{name}.so.8.0": f"lib{name}.so.8.0.61"}
        )
        for name in ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse")
    }
    cudnn = {("libcudnn5", "5.1.10-1+cuda8.0"): deb({"./usr/lib/x86_64-linux-gnu/libcudnn.so.5": b"5"})}
    with Server(flat_repository("/cuda", debs) | flat_repository("/ml", cudnn), tls=True) as server:
        env = {"ENVBUILD_NVIDIA_CUDA": f"{server.url}/cuda", "ENVBUILD_NVIDIA_ML": f"{server.url}/ml"}
        lock = tmp_path_factory.mktemp("cuda8") / "envbuild.lock"
        added = ("--with", "tqdm", "--with", "pillow")  # enough for two groups
        locked = envbuild("lock", "tensorflow-gpu==1.2", "--card", "any", *added, "-o", lock, env=tiny.env | env)
        assert locked.returncode == 0, locked.stderr
        # Builds are slow on many files, and a wheel and a source release take the same steps as all.
        document = json.loads(lock.read_text())
        layer = document["layers"]["framework"]
        layer[:] = [file for file in layer if file["name"] in ("html5lib", "six")]
        document["layers"]["cuda"].append(NVTX)
        lock.write_text(json.dumps(document))
        return lock, make("--lock", lock, options=(), env=env)["image"]


def test_it_builds_from_nvidias_repositories(on_cuda_8):
    assert run_in(on_cuda_8[1], "cd /usr/local/cuda/lib64; cat libcublas.so.8.0 libcudnn.so.5") == "85"


def test_a_whole_cuda_wheel_is_found_by_python_and_the_loader(on_cuda_8):
    script = (
        "python -c 'import ctypes, nvidia.nvtx; ctypes.CDLL(\"libnvToolsExt.so.1\")'"
        " && ldconfig -p | grep -q libnvToolsExt && realpath /usr/local/cuda/lib64/libnvToolsExt.so.1"
    )
    assert run_in(on_cuda_8[1], script) == "/opt/python/lib/nvidia-wheels/nvidia/nvtx/lib/libnvToolsExt.so.1"


def test_plain_docker_build_gives_the_same_image(on_cuda_8, envbuild, engine, new_tag, tmp_path):
    lock, ours = on_cuda_8
    rendered = envbuild("render", "--lock", lock, "-o", tmp_path / "context", env={"DOCKER_HOST": "unix:///no/engine"})
    assert rendered.returncode == 0, rendered.stderr

    log = docker("build", "--network", "none", "--tag", theirs := new_tag(), tmp_path / "context")
    for stage in engine.images(quiet=True, filters={"dangling": True}):  # the classic builder leaves them behind
        if stage.removeprefix("sha256:")[:12] in log:
            engine.remove_image(stage)
    assert run_in(theirs, LISTING).splitlines() == run_in(ours, LISTING).splitlines()
    one, two = (engine.inspect_image(name)["Config"] for name in (ours, theirs))
    assert sorted(one["Env"]) == sorted(two["Env"])
    assert all(one[key] == two[key] for key in ("Cmd", "Labels", "WorkingDir"))


def test_a_lock_builds_offline_into_the_same_layers(image, make, engine, nowhere, tmp_path):
    (lock := tmp_path / "envbuild.lock").write_text(run_in(image, "cat /etc/envbuild/envbuild.lock"))
    again = make("--lock", lock, "--offline", "--rebuild", options=(), env=nowhere)
    assert again["source"] == "built"
    assert layers(engine, again["image"]) == layers(engine, image)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_container_image_or_partial_file(engine, tiny, cache, tmp_path):
    def temporary():
        filters = {"label": f"{CACHE_LABEL}={cache.identity}"}
        containers = {container["Id"] for container in engine.containers(all=True, filters=filters)}
        return containers, set(engine.images(quiet=True, filters=filters))

    env = os.environ | {name: str(value) for name, value in (tiny.env | {"ENVBUILD_CACHE": tmp_path / "store"}).items()}
    command = [Path(sys.executable).with_name("envbuild"), "make", *tiny.options, "--rebuild"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        while not temporary()[0]:
            assert process.poll() is None
            time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert temporary() == (set(), set())
    assert list(tmp_path.glob("store/*/partial/*")) == []
