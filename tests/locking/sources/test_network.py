"""Mirrors, proxies and CA bundles reach every client, and the process's environment stays unchanged."""

import os
import shutil
from base64 import b64encode
from urllib.parse import urlsplit

import pytest
from packages import python_index, wheel
from servers import own_bundle

from envbuild.errors import Conflict, NetworkError
from envbuild.locking.conda.packages import CondaForge
from envbuild.locking.direct import current_content
from envbuild.locking.pypi import uv
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.problem import Problem
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.network import NetworkSettings
from envbuild.model.platform import LINUX_AMD64

TOOL = (
    b'{"name": "tool", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch", "size": 1, "sha256": "%s"}'
)
ROUTES = python_index("/simple", {"app": [wheel("app", "1.0")]}) | {
    "/forge/linux-64/repodata.json": b'{"packages": {}}',
    "/forge/noarch/repodata.json": b'{"packages.conda": {"tool-1-0.conda": %s}}' % (TOOL % (b"ab" * 32)),
}
PROXY = "http://proxy.example:3128"


def with_requests(sources, cache):
    assert [file.version for file in sources.project_files("pypi", "app")] == ["1.0"]


def with_uv(sources, cache):
    chosen = uv.solve(Problem(["app"]), PythonIndexes("3.11", LINUX_AMD64, sources, cache))
    assert [package.version for package in chosen] == ["1.0"]


def with_rattler(sources, cache):
    assert CondaForge(LINUX_AMD64, sources, cache).tool("tool", "1").path == "noarch/tool-1-0.conda"


CLIENTS = pytest.mark.parametrize("client", [with_requests, with_uv, with_rattler])


@pytest.fixture(autouse=True)
def environment_is_unchanged(bare_settings):
    before = dict(os.environ)
    yield
    assert os.environ == before | {"PYTEST_CURRENT_TEST": os.environ["PYTEST_CURRENT_TEST"]}


def sources_at(url, **env):
    return Sources({}, {**os.environ, "ENVBUILD_PYPI": f"{url}/simple", "ENVBUILD_CONDA_FORGE": f"{url}/forge", **env})


@CLIENTS
@pytest.mark.parametrize("variable", ["PIP_PROXY", "http_proxy"])
def test_a_proxy_reaches_each_client(serve, cache, client, variable):
    origin, proxy = serve({}), serve(lambda url: ROUTES.get(urlsplit(url).path))
    client(sources_at(origin.url, **{variable: proxy.url}), cache)
    assert origin.paths == []


@CLIENTS
def test_no_proxy_overrides_pips_proxy(serve, cache, client):
    proxy = serve({})
    client(sources_at(serve(ROUTES).url, PIP_PROXY=proxy.url, NO_PROXY="127.0.0.1"), cache)
    assert proxy.paths == []


@CLIENTS
def test_a_ca_bundle_reaches_each_client(serve, cache, tmp_path, client):
    client(sources_at(serve(ROUTES, tls=True).url, PIP_CERT=str(own_bundle(tmp_path))), cache)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_proxy_reaches_git(serve, cache):
    origin, proxy = serve({}), serve({})
    with pytest.raises(NetworkError):
        current_content(f"git+{origin.url}/a@main", sources_at(origin.url, http_proxy=proxy.url), cache)
    assert proxy.paths and not origin.paths


def test_condas_solver_reports_failures_from_a_child_process(serve, cache, tmp_path):
    bundle = str(own_bundle(tmp_path))
    with pytest.raises(Conflict, match="satisfies tool ==2"):
        CondaForge(LINUX_AMD64, sources_at(serve(ROUTES).url, PIP_CERT=bundle), cache).tool("tool", "2")
    forbidden = serve(lambda path: lambda handler: handler.reply(b"", 403)).url.replace("//", "//me:secret@")
    with pytest.raises(NetworkError, match="403") as caught:
        CondaForge(LINUX_AMD64, sources_at(forbidden, PIP_CERT=bundle), cache).tool("tool", "1")
    assert "secret" not in caught.value.message


def test_conda_needs_no_child_process_without_special_settings():
    assert Sources({}).network.matches_process


def test_env_replaces_the_settings_of_the_process(serve):
    proxy, origin = serve({}), serve(ROUTES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENVBUILD_PYPI", proxy.url)
        patch.setenv("HTTP_PROXY", proxy.url)
        sources = Sources({}, {"PIP_INDEX_URL": f"{origin.url}/simple", "PIP_CONFIG_FILE": os.devnull})
        with_requests(sources, None)
        child_env = sources.network.child_env()
    assert proxy.paths == []
    assert "PATH" in child_env and "HTTP_PROXY" not in child_env


def test_the_netrc_file_in_env_applies_after_a_redirect(serve, tmp_path):
    (netrc := tmp_path / "netrc").write_text("machine localhost login me password secret")
    target = serve({"/a": b"content"})
    location = target.url.replace("127.0.0.1", "localhost") + "/a"
    first = serve({"/a": lambda handler: handler.reply(b"", 302, Location=location)})
    assert sources_at(first.url, NETRC=str(netrc)).read("pypi", f"{first.url}/a") == b"content"
    assert "Authorization" not in first.requests[0].headers
    assert target.requests[0].headers["Authorization"] == f"Basic {b64encode(b'me:secret').decode()}"


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_exempt"),
    [
        ("", "https://a.example/x", False),
        ("*", "https://a.example/x", True),
        ("other, .example", "https://a.example/x", True),
        ("A.example", "https://b.a.example/x", True),
        ("a.example", "https://ba.example/x", False),
        ("a.example:8443", "https://a.example:8443/x", True),
        ("a.example:8443", "https://a.example/x", False),
        ("10.0.0.0/8", "https://10.1.2.3/x", True),
        ("10.0.0.0/8", "https://11.1.2.3/x", False),
        ("::1", "https://[::1]/x", True),
    ],
)
def test_no_proxy(no_proxy, url, is_exempt):
    proxies = NetworkSettings({"PIP_PROXY": PROXY, "no_proxy": no_proxy}).proxies_for(url)
    assert proxies == ({} if is_exempt else {"http": PROXY, "https": PROXY})
