"""Images are removed one by one here, never by the command: the engine may hold a developer's own."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from uuid import uuid4

import locks
import pytest
from docker.errors import NotFound
from packages import tar

from envbuild.errors import BadInput
from envbuild.image.build.image import tar_stream
from envbuild.model import labels, lockfile
from envbuild.pipeline.prune import Item, Limits, parse_limits, select
from envbuild.runtime.engine import usage
from envbuild.runtime.engine.load import load

DAY = 86_400


@pytest.fixture
def prune(envbuild, cache):
    return lambda *words: envbuild(
        "prune", "--only", "store", *words, "--json", env={"ENVBUILD_CACHE": cache.root.parent}
    )


def put(cache, size, days, name=None):
    path = cache.put([os.urandom(size)], name)
    os.utime(path, (time.time() - days * DAY,) * 2)
    return path


def test_it_shows_first_and_removes_only_when_told(cache, prune):
    old, new = put(cache, 100, 40, name := "layer-" + "a" * 64), put(cache, 10, 1)
    (foreign := cache.root / "files" / "notes.txt").write_text("mine")
    for words in ((), ("--yes", "--dry-run")):
        assert (prune(*words).json["bytes"], old.exists()) == (100, True)
    assert [item["name"] for item in prune("--yes").json["removed"]] == [f"files/{old.name}"]
    assert (old.exists(), new.exists(), (cache.root / "names" / name).exists()) == (False, True, False)
    prune("--all", "--yes")
    assert (new.exists(), foreign.exists()) == (False, True)


def test_by_size_what_was_used_longest_ago_goes(cache, prune):
    reused, old, new = put(cache, 1000, 9, name := "layer-" + "a" * 64), put(cache, 1000, 5), put(cache, 1000, 1)
    assert cache.named(name)
    prune("--max-size", "2kB", "--yes")
    assert [path.exists() for path in (reused, old, new)] == [True, False, True]


def test_a_store_in_use_is_left_alone(cache, prune):
    path = put(cache, 10, 99)
    with cache.in_use():
        assert "another envbuild command" in prune("--all", "--yes").json["kept"][0]["reason"]
    assert path.exists()


def test_a_shared_layer_is_freed_only_with_its_last_image():
    items = [Item("image", name, name, used, {"cuda": 30, name: 10}) for used, name in enumerate("abc")]
    assert select(Limits(size=40), items, Path()).freed == 20
    held = select(Limits(size=0), [*items[:2], replace(items[2], kept_because="busy")], Path())
    assert (held.freed, held.kept) == (20, (("c", "busy"),))


def test_ages_and_sizes_as_people_type_them():
    assert parse_limits("2 weeks", "1.5 GB") == Limits(14 * DAY, 1.5e9)
    assert parse_limits("12H", "2GiB") == Limits(DAY / 2, 2**31)
    for age, size in (("30", None), ("1m", None), ("-1d", None), (None, "20"), (None, "lots")):
        with pytest.raises(BadInput):
            parse_limits(age, size)


@pytest.fixture
def image(engine, cache):
    """Loads a lock with nothing else in it, as `make` would label it."""
    made = []

    def new(tag=None, lock=locks.CPU):
        said = labels.labels_for(lock) | {labels.NAME: (name := f"test-{uuid4().hex}")}
        layer = cache.put([tar({"etc/envbuild/envbuild.lock": lockfile.dumps(lock).encode(), uuid4().hex: b"x"})])
        made.append(
            load(
                engine,
                [(labels.signature(said), layer)],
                {"Labels": said, "Cmd": ["x"]},
                architecture="amd64",
                pack=partial(tar_stream, cache),
            )
        )
        engine.tag(made[-1], *(tag or f"envbuild:{name}").split(":"))
        return made[-1]

    yield new
    for one in made:
        with suppress(NotFound):
            engine.remove_image(one, force=True)


@pytest.mark.engine
def test_only_our_own_unused_images_go(engine, image, new_tag):
    free, named, used, parent = image(), image(tag := new_tag()), image(), image()
    container, scratch = engine.create_container(used), engine.create_container(parent)
    child = engine.commit(scratch)["Id"]
    engine.remove_container(scratch)
    try:
        found = {one.id: one for one in usage.images_of_ours(engine, "no store")}
        assert child not in found
        assert [found[one].needed_because for one in (free, named, used, parent)] == [
            None,
            f"you named it {tag}",
            "a container uses it",
            "another image is built on it",
        ]
        assert time.time() - found[free].used < 600
        assert [usage.remove(engine, one) for one in (free, named, used)] == [True, False, False]
        assert {free, named, used} & set(engine.images(quiet=True)) == {named, used}
    finally:
        engine.remove_container(container)
        engine.remove_image(child)


@pytest.mark.engine
def test_diff_takes_images_and_locks_alike(envbuild, image, tmp_path):
    (lock := tmp_path / "a.lock").write_text(lockfile.dumps(locks.CPU))
    cpu, gpu = image(), image(lock=locks.GPU)
    assert envbuild("diff", lock, cpu, "--json").json == {
        "same": True,
        "environment": [],
        "changes": [],
        "layers": None,
    }
    assert envbuild("diff", cpu, image(), "--json").json["layers"] == ["base"]
    lines = [" ".join(line.split()) for line in envbuild("diff", lock, gpu).stdout.splitlines()]
    assert {"+ CUDA 11.2", "+ cudnn 1.0 (conda-forge)"} <= set(lines)
    assert "has no image" in envbuild("diff", lock, "envbuild:none").stderr
