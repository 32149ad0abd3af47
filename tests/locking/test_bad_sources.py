"""Package sources and caches that fail in the middle of locking."""

import pytest

from envbuild.cache.content import Cache
from envbuild.errors import BadInput, DiskFull, NetworkError
from envbuild.locking.pypi import uv


def test_a_truncated_page_is_requested_again(world):
    def break_off(handler):
        del world.overrides["/pypi/numpy/"]
        handler.reply(b"<html>", length=1000)

    world.overrides["/pypi/numpy/"] = break_off
    assert [file.version for file in world.sources().project_files("pypi", "numpy")] == ["1.24"]


def test_a_web_page_in_place_of_a_wheel_is_a_network_error(world):
    for path in world.files:
        world.files[path] = b"<html>Please sign in</html>"
    with pytest.raises(NetworkError, match="is not a wheel"):
        world.lock()


def test_a_cache_that_fills_up_while_uv_runs_is_a_full_disk(world, monkeypatch, tmp_path):
    (program := tmp_path / "uv").write_text("#!/bin/sh\necho 'No space left on device (os error 28)' >&2; exit 2")
    program.chmod(0o755)
    monkeypatch.setattr(uv, "find_uv_bin", lambda: str(program))
    with pytest.raises(DiskFull, match="ENVBUILD_CACHE"):
        world.lock()


def test_an_unwritable_cache_names_its_variable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="ENVBUILD_CACHE"):
        Cache(tmp_path / "file")
