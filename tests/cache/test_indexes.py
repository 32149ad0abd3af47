"""No password or token of a mirror is left in the cache. The test servers require credentials."""

import hashlib
import json
from base64 import b64encode
from datetime import date

import msgspec
import pytest
import zstandard
from packages import python_index, wheel

from envbuild.errors import NetworkError
from envbuild.locking.conda.packages import CondaForge
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.sources.addresses import Sources
from envbuild.model.environment import Environment
from envbuild.model.lock_spec import Installers, LockSpec
from envbuild.model.platform import LINUX_AMD64

pytestmark = pytest.mark.usefixtures("bare_settings")

SECRET = "hunter2"
SECRETS = pytest.mark.parametrize(
    ("login", "directory"),
    [(f"me:{SECRET}@", ""), (f"{SECRET}@", ""), ("", f"/t/{SECRET}")],
    ids=["password", "token as user", "token in path"],
)


def basic(login):
    user, _, password = login.rstrip("@").partition(":")
    return b64encode(f"{user}:{password}".encode())


def guarded(routes, login):
    def answer(handler):
        if login and handler.headers["Authorization"] != f"Basic {basic(login).decode()}":
            handler.reply(b"", 401, WWW_Authenticate="Basic")
        elif handler.path in routes:
            handler.reply(routes[handler.path], Cache_Control="max-age=600", Vary="Authorization")
        else:
            handler.reply(b"", 404)

    return lambda path: answer


def channel(root, *, sharded):
    routes = {}
    for subdir in ("linux-64", "noarch"):
        record = {"name": "tool", "version": "1", "build": "0", "build_number": 0, "size": 1, "sha256": "ab" * 32}
        packages = {"tool-1-0.conda": record | {"subdir": subdir}} if subdir == "linux-64" else {}
        listing = {"packages": {}, "packages.conda": packages}
        if not sharded:
            routes[f"{root}/{subdir}/repodata.json"] = json.dumps(listing).encode()
            continue
        shard = zstandard.compress(msgspec.msgpack.encode(listing))
        info = {"subdir": subdir, "base_url": "", "shards_base_url": ""}
        index = {"info": info, "shards": {"tool": hashlib.sha256(shard).digest()}}
        routes[f"{root}/{subdir}/{hashlib.sha256(shard).hexdigest()}.msgpack.zst"] = shard
        routes[f"{root}/{subdir}/repodata_shards.msgpack.zst"] = zstandard.compress(msgspec.msgpack.encode(index))
    return routes


def address(server, login, path):
    return server.url.replace("//", f"//{login}") + path


def leaks(cache):
    forms = [SECRET.encode(), basic(f"me:{SECRET}"), basic(SECRET)]
    files = [path for path in cache.root.rglob("*") if path.is_file()]
    return [path for path in files if any(form in path.read_bytes() for form in forms)]


@SECRETS
@pytest.mark.parametrize("sharded", [False, True])
def test_a_conda_mirror_gets_its_secret_and_the_cache_does_not(serve, cache, login, directory, sharded):
    server = serve(guarded(channel(f"{directory}/forge", sharded=sharded), login))
    sources = Sources({"conda-forge": address(server, login, f"{directory}/forge")})
    assert CondaForge(LINUX_AMD64, sources, cache).tool("tool", "1").path == "linux-64/tool-1-0.conda"
    assert any((cache.root / "conda-index").iterdir())
    assert leaks(cache) == []


def test_a_wrong_password_is_rejected_and_not_shown(serve, cache):
    server = serve(guarded(channel("/forge", sharded=False), "me:other@"))
    sources = Sources({"conda-forge": address(server, f"me:{SECRET}@", "/forge")})
    with pytest.raises(NetworkError, match="401") as caught:
        CondaForge(LINUX_AMD64, sources, cache).tool("tool", "1")
    assert SECRET not in caught.value.message


@SECRETS
def test_a_python_index_gets_its_secret_and_the_cache_does_not(serve, cache, login, directory):
    projects = {"pip": [wheel("pip", "24.0")], "app": [wheel("app", "1.0")]}
    server = serve(guarded(python_index(f"{directory}/simple", projects), login))
    indexes = PythonIndexes("3.7", LINUX_AMD64, Sources({"pypi": address(server, login, f"{directory}/simple")}), cache)
    lock_spec = LockSpec(Environment("x", (), "3.7"), ("app",), date(2020, 1, 1), Installers("1", "1", ()))
    solver = PackageSolver(indexes)
    assert "app" in [file.name for file in solver.lock(solver.problem_for(lock_spec))]
    assert leaks(cache) == []


def test_a_credential_in_netrc_counts(bare_settings):
    sources = Sources({"pypi": "https://open.example/simple"})
    (bare_settings / ".netrc").write_text("machine private.example login me password x\n")
    assert not sources.has_python_credentials()
    assert sources.has_python_credentials(["https://private.example/simple"])
