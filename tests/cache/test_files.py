"""One cache keeps working for a whole command, even if files are damaged or workers fail."""

import os
from pathlib import Path

import pytest

from envbuild.cache import records, reports, usage
from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.errors import BuildFailed
from envbuild.image.build.layers import LayerCache, drop_damaged, forget
from envbuild.model.image_spec import Text
from envbuild.model.machine import Machine
from envbuild.model.report import Report
from envbuild.util.reporter import SILENT

LAYER = Text("note", "/etc/note", "hello")


def test_a_removed_file_is_not_remembered(cache):
    path = cache.put([b"data"])
    assert cache.has(path.name)
    path.unlink()
    assert not cache.has(path.name)


def test_a_changed_file_is_read_again(cache):
    path = cache.put([b"data"])
    path.write_bytes(b"other data")
    assert not cache.has(path.name)


DAMAGE = {
    "zeroed": lambda data: bytes(len(data)),
    "empty": lambda data: b"",
    "truncated": lambda data: data[:2],
    "not text": lambda data: b"\xff" * len(data),
    "still valid JSON": lambda data: data.replace(b"1", b"2").replace(b"fail", b"pass"),
}


@pytest.mark.parametrize("directory", ["files", "names"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_record_is_a_cache_miss_even_with_its_old_time(cache, directory, damage):
    records.save(cache, "topic-" + "0" * 64, [1])
    reports.record(cache, "sha256:abc", Machine(), Report("failed"))
    for path in (cache.root / directory).iterdir():
        status = path.stat()
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    later = Cache(cache.root.parent)
    assert records.load(later, "topic-" + "0" * 64, list[int]) is None
    assert reports.recall(later, "sha256:abc", Machine()).level == "unverified"
    usage.remove(later, [])
    records.save(later, "topic-" + "0" * 64, [1])
    assert records.load(Cache(cache.root.parent), "topic-" + "0" * 64, list[int]) == [1]


def test_a_record_of_another_shape_is_a_cache_miss(cache):
    records.save(cache, "topic", {"a": 1})
    assert records.load(cache, "topic", list[int]) is None


def test_a_forgotten_layer_is_made_again(cache):
    layer_cache = LayerCache(cache, None, {}, SILENT)
    path = layer_cache.get(LAYER)
    forget(cache, [LAYER], keeping=[])
    assert layer_cache.missing([LAYER]) == [LAYER]
    assert layer_cache.get(LAYER) == path and path.is_file()


def test_a_layer_that_rots_after_this_command_made_it_is_dropped(cache):
    layer_cache = LayerCache(cache, None, {}, SILENT)
    path = layer_cache.get(LAYER)
    whole, status = path.read_bytes(), path.stat()
    assert not drop_damaged(cache, [LAYER])
    path.write_bytes(bytes(len(whole)))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert drop_damaged(cache, [LAYER])
    assert layer_cache.get(LAYER).read_bytes() == whole


def test_a_failure_stops_its_own_workers_and_no_later_work(cache):
    def endless():
        while True:
            yield b"x"

    def fail():
        raise BuildFailed("no")

    assert not cache.abandoned
    with pytest.raises(BuildFailed):
        run_all([lambda: cache.put(endless()), fail], cache)
    assert cache.abandoned
    assert not any((cache.root / "partial").iterdir())
    assert cache.put([b"a"]).read_bytes() == b"a"
    assert run_all([lambda: cache.put([b"b"]).read_bytes()], cache) == [b"b"]


def test_a_records_key_may_hold_paths_and_names_that_are_not_unicode():
    keys = [Path("a"), Path("b"), "caf\udce9", ["a", 1], ["a", "1"]]
    assert len({records.name_for("topic", key) for key in keys}) == len(keys)
