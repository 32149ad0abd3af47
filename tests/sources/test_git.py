import shutil
import subprocess

import pytest

from builder.errors import BadInput
from builder.sources import git
from builder.store import tars

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

FILES = {".gitattributes": b"version export-subst\ndata export-ignore\n", "data": b"1", "version": b"$Format:%d$"}


@pytest.fixture
def url(tmp_path):
    (folder := tmp_path / "repository").mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first", "tag v1"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder.as_uri()


def test_every_name_of_a_commit_gives_the_files_of_a_clone(url, store):
    commit, path = git.export(url, "v1", store)
    assert {git.export(url, name, store) for name in ("HEAD", commit, commit[:8])} == {(commit, path)}
    with path.open("rb") as file:
        held = {info.name.removeprefix(f"{commit}/"): content.read() for info, content in tars.read(file) if content}
    assert held == FILES


def test_an_unknown_revision_is_named(url, store):
    with pytest.raises(BadInput, match="no branch, tag or commit v2"):
        git.export(url, "v2", store)
