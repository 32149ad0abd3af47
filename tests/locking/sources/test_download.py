import base64
import random
import threading

import pytest
from packages import locked, python_index
from servers import trusting_bundle

from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.errors import HashMismatch, NetworkError
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import download
from envbuild.util.reporter import SILENT

DATA = random.Random(1).randbytes(1_000_000)
FILE = locked("linux-64/thing.conda", DATA)
PATH = "/linux-64/thing.conda"

pytestmark = pytest.mark.usefixtures("bare_settings")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def fetch(url, cache, file=FILE):
    return download(file, {}, sources=Sources({file.source: url}), cache=cache, reporter=SILENT).read_bytes()


def in_turn(*answers):
    """Routes that give these answers first, and then the file."""
    waiting = list(answers)
    return lambda path: waiting.pop(0) if waiting else DATA


def cut_short(handler):
    handler.reply(DATA[:600_000], length=len(DATA))


def left_over(cache):
    return [*(cache.root / "partial").iterdir(), *(cache.root / "files").iterdir()]


def test_a_file_is_downloaded_once(serve, cache):
    server = serve({PATH: DATA})
    assert fetch(server.url, cache) == fetch(server.url, cache) == DATA
    assert server.paths == [PATH]


def test_a_body_cut_short_is_resumed(serve, cache):
    server = serve(in_turn(cut_short))
    assert fetch(server.url, cache) == DATA
    assert [request.headers["Range"] for request in server.requests] == [None, "bytes=600000-"]


def test_a_server_that_ignores_range_is_read_from_the_start(serve, cache):
    assert fetch(serve(in_turn(cut_short, lambda handler: handler.reply(DATA))).url, cache) == DATA


def test_a_stalled_server_is_asked_again(serve, cache, monkeypatch):
    def stall(handler):
        cut_short(handler)
        handler.rfile.read(1)

    monkeypatch.setattr(http, "TIMEOUT", (5, 0.3))
    assert fetch(serve(in_turn(stall)).url, cache) == DATA


@pytest.mark.parametrize("status", [429, 500, 503])
def test_temporary_errors_are_retried(serve, cache, status):
    assert fetch(serve(in_turn(*[lambda handler: handler.reply(b"", status)] * 2)).url, cache) == DATA


def test_a_server_that_never_gets_further_is_given_up(serve, cache):
    with pytest.raises(NetworkError, match="connection broke"):
        fetch(serve({PATH: cut_short}).url, cache)


@pytest.mark.parametrize("start", [DATA[:1000], b"something else", DATA * 2], ids=["good", "bad", "too long"])
def test_what_a_killed_run_left_never_spoils_the_file(serve, cache, start):
    (cache.root / "partial" / FILE.sha256).write_bytes(start)
    assert fetch(serve({PATH: DATA}).url, cache) == DATA


@pytest.mark.parametrize("other", [DATA[::-1], b"<html>Sign in</html>", DATA * 3], ids=["same size", "page", "longer"])
def test_other_bytes_are_refused_and_not_kept(serve, cache, other):
    with pytest.raises(HashMismatch, match=f"thing.conda .* the lock says {FILE.sha256}"):
        fetch(serve({PATH: other}).url, cache)
    assert left_over(cache) == []


def test_a_damaged_file_in_the_cache_is_fetched_again(serve, cache):
    cache.path(FILE.sha256).write_bytes(DATA[::-1])
    assert fetch(serve({PATH: DATA}).url, cache) == DATA


def test_a_file_that_the_mirror_dropped_comes_from_the_snapshot(serve, cache, monkeypatch):
    server = serve({"/archive/debian/20260101T000000Z/pool/a.deb": DATA})
    monkeypatch.setenv("ENVBUILD_DEBIAN", f"{server.url}/mirror")
    file, sources = locked("pool/a.deb", DATA, "debian"), Sources({"debian-snapshot": server.url})
    assert (
        download(file, {"debian": "20260101T000000Z"}, sources=sources, cache=cache, reporter=SILENT).read_bytes()
        == DATA
    )
    assert server.paths[0] == "/mirror/pool/a.deb"


def test_a_wheel_is_found_by_name_on_any_index(serve, cache):
    file = locked("thing-1.0+cu113-py3-none-any.whl", DATA, "pypi")
    server = serve(python_index("/simple", {"thing": [(file.path, DATA)]}))
    assert fetch(f"{server.url}/simple/", cache, file) == DATA


def test_offline_names_the_file_that_is_missing(cache):
    with pytest.raises(NetworkError, match=r"thing\.conda is not in the cache"):
        download(FILE, {}, sources=None, cache=cache, reporter=SILENT)


def test_credentials_go_to_their_own_server_and_into_no_message(serve, cache):
    elsewhere = serve({})
    server = serve({PATH: lambda handler: handler.reply(b"", 302, Location=elsewhere.url + PATH)})
    with pytest.raises(NetworkError, match="404") as caught:
        fetch(server.url.replace("//", "//me:s%40cret@"), cache)
    assert server.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"me:s@cret").decode()
    assert "Authorization" not in elsewhere.requests[0].headers
    assert "cret" not in caught.value.message


@pytest.mark.parametrize("variable", ["http_proxy", "PIP_PROXY"])
def test_a_proxy_is_used(serve, cache, monkeypatch, variable):
    origin = serve({})
    monkeypatch.setenv(variable, serve({origin.url + PATH: DATA}).url)
    assert fetch(origin.url, cache) == DATA
    assert origin.paths == []


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "PIP_CERT"])
def test_a_company_certificate_is_trusted_where_it_is_set(serve, cache, monkeypatch, tmp_path, variable):
    monkeypatch.setenv(variable, str(trusting_bundle(tmp_path)))
    assert fetch(serve({PATH: DATA}, tls=True).url, cache) == DATA


def test_an_unknown_certificate_is_refused_with_the_setting_to_use(serve, cache):
    with pytest.raises(NetworkError, match="REQUESTS_CA_BUNDLE"):
        fetch(serve({PATH: DATA}, tls=True).url, cache)


def test_runs_that_share_a_cache_download_a_file_once(serve, cache):
    server = serve({PATH: DATA})
    jobs = [lambda: fetch(server.url, Cache(cache.root.parent))] * 4
    assert run_all(jobs, cache) == [DATA] * 4
    assert server.paths == [PATH]


def test_an_interrupt_removes_what_a_stalled_download_has_written(serve, cache, monkeypatch):
    monkeypatch.setattr("envbuild.cache.parallel._SECONDS_TO_STOP", 0.1)
    ended = threading.Event()

    def stall(handler):
        cut_short(handler)
        ended.wait()

    def interrupt():
        while not left_over(cache):
            ended.wait(0.01)
        raise KeyboardInterrupt

    server = serve({PATH: stall})
    with pytest.raises(KeyboardInterrupt):
        run_all([lambda: fetch(server.url, cache), interrupt], cache)
    assert left_over(cache) == []
    ended.set()


def test_a_network_failure_keeps_the_other_downloads_for_the_next_run(serve, cache):
    def fail():
        while not left_over(cache):
            threading.Event().wait(0.01)
        raise NetworkError("gone")

    server = serve({PATH: cut_short})
    with pytest.raises(NetworkError):
        run_all([lambda: fetch(server.url, cache), fail], cache)
    assert left_over(cache) == [cache.root / "partial" / FILE.sha256]
