"""Each dependency file is opened once, however many readers need it."""

from collections import Counter
from pathlib import Path

import pytest

from envbuild.model.options import Options
from envbuild.project.readers import file_cache
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.files import read_files

FILES = {
    "requirements.txt": "-r base.txt\n-c base.txt\n-e .[dev]\n-e .",
    "base.txt": "torch",
    "pyproject.toml": "[project]\nname = 'app'\n[tool.uv.workspace]\nmembers = ['ops']",
    "setup.py": "setup(install_requires=open('base.txt').readlines(), extras_require={'dev': ['ruff']})",
    "ops/pyproject.toml": "[project]\nname = 'ops'",
}
OPTIONS = Options(files=(Path("requirements.txt"), Path("pyproject.toml"), Path("setup.py")), packages=("./ops",))


@pytest.fixture
def reads(write, monkeypatch):
    for name, text in FILES.items():
        write(name, text)
    counts, read_document = Counter(), file_cache.read_document

    def counting(path):
        counts[path.resolve().relative_to(Path.cwd()).as_posix()] += 1
        return read_document(path)

    monkeypatch.setattr(file_cache, "read_document", counting)
    return counts


def test_reads_that_share_a_cache_open_each_file_once(reads):
    cache = FileCache()
    assert read_files(OPTIONS, file_cache=cache) == read_files(OPTIONS, file_cache=cache)
    assert reads == dict.fromkeys(FILES, 1)


def test_a_new_read_sees_a_changed_file(reads, write):
    read_files(OPTIONS)
    write("base.txt", "jax")
    assert "jax" in {entry.name for entry in read_files(OPTIONS).entries}
