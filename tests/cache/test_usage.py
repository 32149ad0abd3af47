from envbuild.cache import usage


def test_a_directory_that_a_killed_push_left_is_a_leftover(cache):
    (directory := cache.root / "partial" / ("a" * 32)).mkdir()
    (directory / "layer").write_bytes(b"12345")
    assert [(one.path, one.size, one.leftover) for one in usage.contents(cache)] == [(directory, 5, True)]
    usage.remove(cache, [directory])
    assert not directory.exists()
