"""Rendering into a directory that holds an earlier rendering."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from locks import CPU

from envbuild.errors import BadInput
from envbuild.image.build import context
from envbuild.util.reporter import SILENT


@pytest.fixture
def render(monkeypatch, cache, tmp_path):
    """Renders these texts in place of a lock's files, which would have to be downloaded."""

    def run(files):
        monkeypatch.setattr(context, "build_context", lambda *_: files)
        monkeypatch.setattr(context, "Overlaps", lambda *_: SimpleNamespace(install_order=None))
        context.write_context(CPU, tmp_path / "out", cache=cache, sources=None, reporter=SILENT)

    return run


def texts(directory: Path):
    files = (path for path in directory.rglob("*") if path.is_file() and not path.name.startswith(".envbuild"))
    return {path.relative_to(directory).as_posix(): path.read_text() for path in files}


FIRST = {"Dockerfile": "FROM one", "scripts/step.py": "one", "wheels/a.whl": "one"}
SECOND = {"Dockerfile": "FROM two", "wheels/b.whl": "two"}


def test_an_unchanged_rendering_is_replaced_whole(render, tmp_path):
    render(FIRST)
    (tmp_path / "out/Dockerfile").touch()
    (tmp_path / "out/wheels/a.whl").unlink()
    render(SECOND)
    assert texts(tmp_path / "out") == SECOND


@pytest.mark.parametrize("name", ["Dockerfile", "scripts/step.py", "scripts/mine.sh", "wheels/mine.whl", "notes"])
def test_an_edited_or_added_file_is_named_and_kept(render, tmp_path, name):
    render(FIRST)
    (tmp_path / "out" / name).write_text("FROM own")
    with pytest.raises(BadInput, match=f"rendered: {name}\\."):
        render(SECOND)
    assert texts(tmp_path / "out") == FIRST | {name: "FROM own"}
