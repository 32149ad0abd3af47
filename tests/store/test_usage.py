from builder.store import usage


def test_a_folder_that_a_killed_push_left_is_a_leftover(store):
    (folder := store.root / "partial" / ("a" * 32)).mkdir()
    (folder / "layer").write_bytes(b"12345")
    assert [(one.path, one.size, one.leftover) for one in usage.contents(store)] == [(folder, 5, True)]
    usage.remove(store, [folder])
    assert not folder.exists()
