"""Which results a second lock takes from the cache, and which it requests again."""

from world import adding, versions


def asked_for(world, lock):
    start = len(world.server.requests)
    made = lock()
    return made, " ".join(world.server.paths[start:])


def test_debians_lists_are_read_again_only_once_they_have_changed(world):
    first = world.lock()
    again, asked = asked_for(world, world.lock)
    assert again == first
    assert "Packages.xz" not in asked and "/pypi/uv/" not in asked
    world.deb("libc6", "2.36-2")
    assert versions(world.lock(), "libc6") == ["2.36-2"]
    world.debian_day = "11 Sep 2026"
    assert world.lock().snapshots["debian"] == "20260913T000000Z"


def test_other_debian_packages_miss_the_cache(world):
    world.deb("vim")
    assert [versions(world.lock(adding(apt=apt)), "vim") for apt in ((), ("vim",), ())] == [[None], ["1"], [None]]


def test_only_a_quick_lock_reuses_todays_python_and_framework(world):
    world.lock()
    world.conda_package("python", "3.10.2", "openssl")
    world.release("numpy", "1.25", "2023-05-01")
    found = [versions(world.lock(reuse_recent=reuse), "python", "numpy") for reuse in (True, False, True)]
    assert found == [["3.10.1", "1.24"], ["3.10.2", "1.25"], ["3.10.2", "1.25"]]
