"""containerd's image store, on a real engine that has one."""

import gzip
import json
import os
import time
from functools import partial
from pathlib import Path

import locks
import pytest
import zstandard
from daemons import need
from engines import files_when_saved, own_engine
from packages import sha256, tar
from registries import Registry

from envbuild.cache import uses
from envbuild.errors import BuildFailed
from envbuild.image.build.image import tar_stream
from envbuild.model import labels, oci
from envbuild.runtime.engine import containerd, usage
from envbuild.runtime.engine.client import images_directory, room_for
from envbuild.runtime.engine.load import load

CONFIG = {"Labels": {labels.FORMAT: "1"}, "Cmd": ["x"]}
real = pytest.mark.engine


@pytest.fixture(scope="module")
def current(current_programs):
    with own_engine(current_programs, containerd=True) as engine:
        assert containerd.is_used_by(engine.info())
        yield engine


@pytest.fixture
def layer(cache):
    return lambda name: cache.put([tar({name: os.urandom(99)})])


@pytest.fixture
def send(current, cache):
    """Loads layers, and gives the image with those of its layers that were sent."""

    def run(*layers, base_image=None, config=CONFIG, line="test"):
        sent = []

        def watched(files):
            sent.extend(file.name for file in files.values() if isinstance(file, Path))
            return tar_stream(cache, files)

        return load(
            current,
            [(line, one) for one in layers],
            config,
            architecture="amd64",
            pack=watched,
            base_image=base_image,
        ), sent

    return run


@real
def test_a_layer_is_sent_once_and_outlasts_the_image_that_brought_it(current, send, layer):
    base, old, new = layer("base"), layer("old"), layer("new")
    first, _ = send(base, old)
    current.tag(first, "envbuild", "first")
    second, sent = send(base, new)
    assert sent == [new.name]
    third, sent = send(top := layer("top"), base_image=second)
    assert sent == [top.name]
    for image in ("envbuild:first", second):
        current.remove_image(image)
    assert files_when_saved(current, third) == ["base", "new", "top"]


@real
def test_the_layers_above_a_changed_one_are_not_sent_again(current, send, layer):
    base, old, new, top = layer("base"), layer("old"), layer("new"), layer("top")
    first, _ = send(base, old, top)
    current.tag(first, "envbuild", "changed")
    second, sent = send(base, new, top)
    assert sent == [new.name]
    current.remove_image("envbuild:changed")
    assert files_when_saved(current, second) == ["base", "new", "top"]


@real
def test_another_tools_compressed_base_is_read_back_only_once(current, send, layer):
    base = json.loads(current.import_image_from_data(tar({"theirs": os.urandom(99)})))["status"]
    _, sent = send(layer("first"), base_image=base)
    assert len(sent) == 2
    image, sent = send(second := layer("second"), base_image=base)
    assert sent == [second.name]
    assert files_when_saved(current, image) == ["theirs", "second"]


@real
def test_a_layer_that_cannot_be_unpacked_is_an_error(current, send, cache):
    before = set(current.images(quiet=True))
    with pytest.raises(BuildFailed, match="unpacking"):
        send(cache.put([b"not a tar file" * 99]))
    assert set(current.images(quiet=True)) == before


@real
def test_the_disk_check_counts_both_copies(current):
    assert room_for(current, 10) == [(Path(current.info()["DockerRootDir"]), 20)]


@real
def test_prune_counts_both_copies(current, send, cache):
    said, large = labels.labels_for(locks.GPU), cache.put([tar({"large": os.urandom(10**6)})])
    image, _ = send(large, config=CONFIG | {"Labels": said}, line=labels.signature(said))
    [found] = [one for one in usage.images_of_ours(current, cache.identity) if one.id == image]
    assert sum(found.layers.values()) == pytest.approx(2 * 10**6, rel=0.05)


@real
def test_prune_goes_by_the_last_use_and_not_the_first_tagging(current, send, layer, cache, envbuild):
    said = labels.labels_for(locks.CPU)
    image, _ = send(layer("lock"), config=CONFIG | {"Labels": said}, line=labels.signature(said))
    current.tag(image, "envbuild", labels.tag_of(said))

    def going():
        env = {"DOCKER_HOST": current.host, "ENVBUILD_CACHE": cache.root.parent}
        found = envbuild("prune", "--only", "images", "--older-than", "0.0001h", "--dry-run", "--json", env=env)
        return labels.tag_of(said) in found.stdout

    time.sleep(0.5)
    assert going()
    uses.record(cache, image)
    os.utime(cache.path(sha256(image.encode())), (time.time() + 3600,) * 2)  # however slowly the command starts
    assert not going()


@real
@pytest.mark.network
def test_make_and_run(current, envbuild, tmp_path):
    env = {"DOCKER_HOST": current.host}
    (tmp_path / "train.py").write_text("import tensorflow; print(tensorflow.__version__)")
    assert envbuild("make", "tf==1.10", "--copy", ".", "--json", env=env, cwd=tmp_path).json["level"] == "cpu"
    assert envbuild("run", "tf==1.10", "--", "python", "train.py", env=env, cwd=tmp_path).stdout == "1.10.1\n"


@real
@pytest.mark.network
def test_push_prune_and_pull(current, envbuild, registry, nowhere, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "train.py").write_text("print(1)")
    env = {"DOCKER_HOST": current.host, "ENVBUILD_REGISTRY": registry.name}
    pushed = envbuild("make", "tf==1.10", "--push", "--json", env=env).json
    layers = current.inspect_image(pushed["image"])["RootFS"]["Layers"]

    colleague = partial(envbuild, env=env | nowhere | {"ENVBUILD_CACHE": tmp_path / "store"}, cwd=project)
    assert colleague("prune", "--all", "--only", "images", "--yes").returncode == 0
    assert current.images(filters={"label": f"{labels.NAME}={pushed['name']}"}) == []

    pulled = colleague("make", "tf==1.10", "--json").json
    assert (pulled["source"], pulled["level"]) == ("pulled", "cpu")
    assert current.inspect_image(pulled["image"])["RootFS"]["Layers"] == layers
    assert pulled["size"] == pytest.approx(pushed["size"], rel=0.01)
    carrying = colleague("make", "tf==1.10", "--copy", ".", "--push", "--json").json
    assert carrying.get("error") is None
    assert "work/train.py" in files_when_saved(current, carrying["image"])
    assert colleague("prune", "--all", "--only", "images", "--yes", "--json").json["kept"] == []
    assert current.images(filters={"label": f"{labels.NAME}={pushed['name']}"}) == []


@real
@pytest.mark.network
def test_either_engine_pushes_the_same_compressed_layers(current, envbuild, new_tag, tmp_path_factory):
    lock, pushed = tmp_path_factory.mktemp("lock") / "envbuild.lock", []
    assert envbuild("lock", "tf==1.10", "-o", lock).returncode == 0
    for env in ({"DOCKER_HOST": current.host}, {}):
        with Registry(tmp_path_factory.mktemp("registry")) as registry:
            words = ("--lock", lock, "--tag", new_tag(), "--push", "--registry", registry.name, "--json")
            made = envbuild("make", *words, env=env).json
            pushed.append(registry.repository().image(made["name"]))
    assert pushed[0].blobs == pushed[1].blobs
    assert pushed[0].size < made["size"] / 2


@real
@pytest.mark.network
@pytest.mark.parametrize("is_current", [True, False], ids=["current", "installed"])
def test_an_engine_whose_disk_fills_up(current_programs, is_current, envbuild):
    path = current_programs if is_current else f"{Path(need('dockerd')).parent}:{os.environ['PATH']}"
    with own_engine(path, containerd=is_current, disk="300m") as small:
        result = envbuild("make", "tf==1.10", "--json", env={"DOCKER_HOST": small.host})
        assert (result.returncode, result.json["error"]["code"]) == (4, "disk-full"), result.stdout
        assert "The engine's disk" in result.json["error"]["message"]
        assert (small.images(), small.containers(all=True)) == ([], [])


@pytest.mark.parametrize(("compress", "suffix"), [(bytes, ""), (gzip.compress, "+gzip"), (zstandard.compress, "+zstd")])
def test_a_layer_is_labelled_with_its_own_compression(cache, compress, suffix):
    path = cache.put([compress(tar({"file": b"x"}))])
    assert oci.describe_layer(path, path.name).media_type == f"application/vnd.oci.image.layer.v1.tar{suffix}"


def test_the_systems_containerd_has_a_directory_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr(containerd, "_SYSTEM_SETTINGS", settings := tmp_path / "config.toml")
    classic = {"DockerRootDir": "/var/lib/docker", "Containerd": {"Address": "/run/containerd/containerd.sock"}}
    about = classic | {"DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]]}
    assert (images_directory(classic), images_directory(about)) == (
        Path("/var/lib/docker"),
        Path("/var/lib/containerd"),
    )
    settings.write_text('root = "/data/containerd"')
    assert images_directory(about) == Path("/data/containerd")
