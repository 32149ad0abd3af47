"""Sources and stores that fail in the middle of locking."""

import pytest

from envbuild.cache.content import Cache
from envbuild.errors import BadInput, DiskFull, NetworkError
from envbuild.locking.pypi import uv


def test_a_page_that_breaks_off_is_asked_for_again(world):
    def break_off(handler):
        del world.overrides["/pypi/numpy/"]
        handler.reply(b"<html>", length=1000)

    world.overrides["/pypi/numpy/"] = break_off
    assert [file.version for file in world.sources().project_files("pypi", "numpy")] == ["1.24"]


def test_a_mirror_that_answers_with_a_page_for_a_wheel_is_a_fault_of_the_mirror(world):
    for path in world.files:
        world.files[path] = b"<html>Please sign in</html>"
    with pytest.raises(NetworkError, match="is not a wheel"):
        world.lock()


def test_a_store_that_fills_under_uv_is_a_full_disk(world, monkeypatch, tmp_path):
    (program := tmp_path / "uv").write_text("#!/bin/sh\necho 'No space left on device (os error 28)' >&2; exit 2")
    program.chmod(0o755)
    monkeypatch.setattr(uv, "find_uv_bin", lambda: str(program))
    with pytest.raises(DiskFull, match="ENVBUILD_CACHE"):
        world.lock()


def test_a_store_that_cannot_be_written_names_its_variable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="ENVBUILD_CACHE"):
        Cache(tmp_path / "file")
