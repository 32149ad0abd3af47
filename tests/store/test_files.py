"""One Store serves a whole command, whatever happens to its files and its workers meanwhile."""

import os

import pytest

from builder.build.layers import LayerCache, drop_damaged, forget
from builder.errors import BuildFailed
from builder.events import SILENT
from builder.model.blueprint import Text
from builder.model.machine import Machine
from builder.model.report import Report
from builder.store import answers, reports, usage
from builder.store.files import Store
from builder.store.parallel import run_all

LAYER = Text("note", "/etc/note", "hello")


def test_a_removed_file_is_not_remembered(store):
    path = store.put([b"data"])
    assert store.has(path.name)
    path.unlink()
    assert not store.has(path.name)


def test_a_changed_file_is_read_again(store):
    path = store.put([b"data"])
    path.write_bytes(b"other data")
    assert not store.has(path.name)


DAMAGE = {
    "zeroed": lambda data: bytes(len(data)),
    "empty": lambda data: b"",
    "truncated": lambda data: data[:2],
    "not text": lambda data: b"\xff" * len(data),
    "still valid JSON": lambda data: data.replace(b"1", b"2").replace(b"fail", b"pass"),
}


@pytest.mark.parametrize("directory", ["files", "names"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_record_is_a_cache_miss_even_with_its_old_time(store, directory, damage):
    answers.save(store, "topic-" + "0" * 64, [1])
    reports.record(store, "sha256:abc", Machine(), Report("failed"))
    for path in (store.root / directory).iterdir():
        status = path.stat()
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    later = Store(store.root.parent)
    assert answers.load(later, "topic-" + "0" * 64, list[int]) is None
    assert reports.recall(later, "sha256:abc", Machine()).level == "unverified"
    usage.remove(later, [])
    answers.save(later, "topic-" + "0" * 64, [1])
    assert answers.load(Store(store.root.parent), "topic-" + "0" * 64, list[int]) == [1]


def test_a_record_of_another_shape_is_a_cache_miss(store):
    answers.save(store, "topic", {"a": 1})
    assert answers.load(store, "topic", list[int]) is None


def test_a_forgotten_layer_is_made_again(store):
    cache = LayerCache(store, None, {}, SILENT)
    path = cache.get(LAYER)
    forget(store, [LAYER], keeping=[])
    assert cache.missing([LAYER]) == [LAYER]
    assert cache.get(LAYER) == path and path.is_file()


def test_a_layer_that_rots_after_this_command_made_it_is_dropped(store):
    cache = LayerCache(store, None, {}, SILENT)
    path = cache.get(LAYER)
    whole, status = path.read_bytes(), path.stat()
    assert not drop_damaged(store, [LAYER])
    path.write_bytes(bytes(len(whole)))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert drop_damaged(store, [LAYER])
    assert cache.get(LAYER).read_bytes() == whole


def test_a_failure_stops_its_own_workers_and_no_later_work(store):
    def endless():
        while True:
            yield b"x"

    def fail():
        raise BuildFailed("no")

    assert not store.abandoned
    with pytest.raises(BuildFailed):
        run_all([lambda: store.put(endless()), fail], store)
    assert store.abandoned
    assert not any((store.root / "partial").iterdir())
    assert store.put([b"a"]).read_bytes() == b"a"
    assert run_all([lambda: store.put([b"b"]).read_bytes()], store) == [b"b"]
