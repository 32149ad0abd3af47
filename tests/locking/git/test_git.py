import os
import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest

from envbuild.cache import tars
from envbuild.errors import BadInput, HashMismatch, NetworkError
from envbuild.locking.direct import pin
from envbuild.locking.git import archive, remote
from envbuild.locking.git.submodules import candidate_urls
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import download
from envbuild.util.reporter import SILENT

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

FILES = {".gitattributes": b"version export-subst\ndata export-ignore\n", "data": b"1", "version": b"$Format:%d$"}


@pytest.fixture
def url(tmp_path):
    (directory := tmp_path / "repository").mkdir()
    for name, content in FILES.items():
        (directory / name).write_bytes(content)
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first", "tag v1"):
        subprocess.run(["git", *command.split()], cwd=directory, check=True, capture_output=True)
    return directory.as_uri()


def test_every_name_of_a_commit_gives_the_files_of_a_clone(url, cache):
    commit, path = archive.export(url, "v1", cache, os.environ)
    assert {archive.export(url, name, cache, os.environ) for name in ("HEAD", commit, commit[:8])} == {(commit, path)}
    with path.open("rb") as file:
        held = {info.name.removeprefix(f"{commit}/"): content.read() for info, content in tars.read(file) if content}
    assert held == FILES


def test_an_unknown_revision_is_named(url, cache):
    with pytest.raises(BadInput, match="no branch, tag or commit v2"):
        archive.export(url, "v2", cache, os.environ)


@pytest.mark.parametrize("revision", ["HEAD", "v1", "annotated", "topic/v1", "refs/tags/annotated", "both"])
def test_the_remote_names_the_commit_that_a_fetch_gets(url, cache, tmp_path, revision):
    commands = (
        "tag -a annotated -m text",
        "tag both",
        "commit --allow-empty -m next",
        "branch topic/v1",
        "branch both",
    )
    for command in commands:
        words = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *command.split()]
        subprocess.run(words, cwd=tmp_path / "repository", check=True, capture_output=True)
    assert remote.commit_of(url, revision, os.environ) == archive.export(url, revision, cache, os.environ)[0]
    assert remote.commit_of(url, "absent", os.environ) is None


@pytest.mark.parametrize("scheme", ["git", "http"])
def test_a_server_that_sends_nothing_is_given_up(cache, monkeypatch, scheme):
    monkeypatch.setattr(remote, "_FETCH_IDLE_SECONDS", 1)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(NetworkError, match="sent nothing for 1 s"):
        archive.export(f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/a", "main", cache, os.environ)


HOST = "https://git.example/"


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes repositories with one file, which git finds at HOST. A submodule is (address, commit, *settings)."""
    (served := tmp_path / "served").mkdir()
    (settings := tmp_path / "gitconfig").write_text(
        "[user]\nname = a\nemail = a@example.org\n"
        f'[url "{served.as_uri()}/"]\ninsteadOf = {HOST}\ninsteadOf = https://me:hunter2@git.example/\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # so that nothing leaves this machine
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2020-01-01T00:00:00Z")

    def commit(name, submodules=None):
        def run(*words):
            return subprocess.check_output(["git", *words], cwd=directory, text=True).strip()

        (directory := served / name).mkdir(parents=True, exist_ok=True)
        run("init", "--quiet")
        with (directory / "file").open("a") as file:
            file.write(name)
        for path, (address, _, *more) in (submodules or {}).items():
            with (directory / ".gitmodules").open("a", newline="\n") as file:
                file.write("\n".join([f'[submodule "the.{path}"]', f"path = {path}", f"url = {address}", *more, ""]))
        run("add", ".")
        for path, (_, pinned, *_) in (submodules or {}).items():
            run("update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
        run("commit", "--quiet", "-m", "change")
        return run("rev-parse", "HEAD")

    commit.directory = served
    return commit


def lock(name, cache):
    """The locked file, its files' contents, and the warnings."""
    warnings = []
    file = pin(f"git+{HOST}{name}", Sources({}), cache, reporter=SimpleNamespace(warn=warnings.append))
    with cache.path(file.sha256).open("rb") as tar:
        held = {info.name.partition("/")[2]: content.read() for info, content in tars.read(tar) if content}
    return file, {name: text for name, text in held.items() if name.endswith("file")}, "".join(warnings)


def fetch_again(file, cache):
    cache.path(file.sha256).unlink(missing_ok=True)
    return download(file, {}, sources=Sources({}), cache=cache, reporter=SILENT)


def test_submodules_come_at_their_pinned_commits_to_any_depth(publish, cache):
    inner = publish("other/inner")
    middle = publish("lab/middle", {"deep": ("../../other/inner", inner)})
    publish("other/inner")  # its branch moves on
    publish("lab/top", {"third party/é": ("../middle", middle), "by ssh": ("git@git.example:other/inner", inner)})
    file, held, warnings = lock("lab/top", cache)
    assert held == {
        "file": b"lab/top",
        "by ssh/file": b"other/inner",
        "third party/é/file": b"lab/middle",
        "third party/é/deep/file": b"other/inner",
    }
    assert not warnings
    assert fetch_again(file, cache).name == file.sha256

    (publish.directory / "lab/middle").rename(publish.directory / "gone")
    with pytest.raises(NetworkError, match=f"third party/é: git cannot fetch {HOST}lab/middle"):
        fetch_again(file, cache)


def test_an_export_that_was_locked_without_submodules_is_restored(publish, cache):
    commit = publish("top", {"sub": ("../sub", publish("sub"))})
    first = "3d21deb4818a3763f9591f1f8ff24b56f65dae26e7e457b6502b1980c1218aec"  # the export without submodules
    assert archive.restore(f"{HOST}top", commit, first, cache, os.environ).name == first != lock("top", cache)[0].sha256
    with pytest.raises(HashMismatch):
        archive.restore(f"{HOST}top", commit, "0" * 64, cache, os.environ)


def test_a_dead_submodule_is_named_and_left_out_and_its_return_breaks_no_lock(publish, cache):
    live, dead = publish("live"), publish("dead")
    submodules = {
        "live": ("../live", live),
        "dead": ("https://me:hunter2@git.example/dead", dead),
        "rewritten": ("../live", "1" * 40),
        "unwanted": ("../live", live, "update = none"),
    }
    publish("top", submodules)
    (publish.directory / "dead").rename(publish.directory / "away")
    file, held, warnings = lock("top", cache)
    assert set(held) == {"file", "live/file"}
    assert f"dead: git cannot fetch {HOST}dead" in warnings and f"rewritten: {HOST}live has no commit 111" in warnings
    assert "hunter2" not in warnings and "unwanted" not in warnings

    (publish.directory / "away").rename(publish.directory / "dead")
    assert fetch_again(file, cache).name == file.sha256


def test_a_remote_repository_gets_nothing_from_this_machine(publish, cache):
    private, directory = publish("private"), publish.directory / "private"
    addresses = {"a": directory.as_uri(), "b": directory.as_posix(), "c": "ext::true", "d": "../live\x1b[2J"}
    publish("top", {path: (address, private) for path, address in addresses.items()})
    _, held, warnings = lock("top", cache)
    assert set(held) == {"file"}
    assert warnings.count("is not the https, http, ssh or git URL") == 4 and "\x1b" not in warnings


@pytest.mark.parametrize("bound", ["_MAX_DEPTH", "_MAX_SUBMODULES"])
def test_submodules_are_bounded(publish, cache, monkeypatch, bound):
    monkeypatch.setattr(archive, bound, 1)
    publish("top", {"a": ("../a", publish("a", {"b": ("../b", publish("b"))}))})
    _, held, warnings = lock("top", cache)
    assert set(held) == {"file", "a/file"} and "a/b: only " in warnings


@pytest.mark.parametrize(
    ("written", "parent", "tried"),
    [
        ("../b.git", f"{HOST}lab/a.git/", [f"{HOST}lab/b.git"]),
        ("./b", f"{HOST}a", [f"{HOST}a/b"]),
        ("../../x/b", "git@git.example:lab/a", ["git@git.example:x/b"]),
        ("../../other.example/b", f"{HOST}a", []),
        ("git://git.example/b", f"{HOST}a", [f"{HOST}b", "git://git.example/b"]),
        ("ssh://git@git.example:2222/b", f"{HOST}a", ["ssh://git@git.example:2222/b"]),
        ("../:true", "ext:a", []),
        ("/srv/b", "file:///srv/a", ["/srv/b"]),
        ("ext::true", "file:///srv/a", []),
        *((written, f"{HOST}a", []) for written in ("b", "C:/b", "file:///b", "ssh://-x/b", "-x:b", "ftp://x/b")),
    ],
)
def test_the_urls_that_are_tried_for_a_submodule(written, parent, tried):
    assert candidate_urls(written, parent) == tried
