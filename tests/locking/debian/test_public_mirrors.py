"""A user who is not on Debian: no mirror of their own, and no keys."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pysequoia
import pytest
from daemons import free_ports
from packages import debian_suite, stanza
from servers import own_bundle, trusting_bundle

from envbuild.errors import NetworkError
from envbuild.locking.debian import signature
from envbuild.locking.debian.index import DebianArchive
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import load
from envbuild.model.platform import LINUX_AMD64

RELEASE = "/debian/dists/bookworm/InRelease"


@pytest.fixture
def no_mirror(bare_settings, monkeypatch, tmp_path):
    monkeypatch.setenv("ENVBUILD_DEBIAN", "none")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(own_bundle(tmp_path)))


@pytest.fixture
def debians_key(monkeypatch, tmp_path):
    key = pysequoia.Tsk.generate("Stand-in for Debian")
    monkeypatch.setattr(signature, "_SYSTEM_KEYRING", keyring := tmp_path / "keyring.gpg")
    keyring.write_bytes(bytes(pysequoia.Tsk.generate("An earlier release").extract_certificate()))
    monkeypatch.setattr(signature, "_download_keyring", lambda _: bytes(key.extract_certificate()))
    return key


def suite(package, key=None, heading="Codename: bookworm\n"):
    routes = debian_suite("/debian", "bookworm", [stanza(package)])
    text = heading.encode() + routes[RELEASE]
    return routes | {RELEASE: pysequoia.sign(key.signer(), text, mode=pysequoia.SignatureMode.CLEAR) if key else text}


def test_only_a_current_list_with_debians_signature_is_read(no_mirror, debians_key, serve, bare_settings):
    (bare_settings / ".netrc").write_text("default login me password secret")
    altered = suite("altered", debians_key)
    altered[RELEASE] = altered[RELEASE].replace(b"Origin:", b"Label: x\nOrigin:")
    bad = [
        suite("unsigned"),
        suite("untrusted", pysequoia.Tsk.generate("Someone else")),
        altered,
        suite("other", debians_key, "Codename: bullseye\n"),
        suite("old", debians_key, "Codename: bookworm\nValid-Until: Sat, 01 Jan 2022 00:00:00 UTC\n"),
    ]
    *mirrors, snapshots = (serve(routes, tls=True) for routes in (*bad, suite("good", debians_key), {}))
    sources = Sources({"debian-public": " ".join(mirror.url for mirror in mirrors), "debian-snapshot": snapshots.url})
    assert list(DebianArchive(LINUX_AMD64, sources).read_index("debian")[0]) == ["good"]
    assert not snapshots.paths
    assert not any(request.headers["Authorization"] for mirror in mirrors for request in mirror.requests)


@pytest.mark.parametrize("is_signed", [True, False])
def test_a_release_that_has_left_the_mirrors_is_read_from_debians_archive(no_mirror, debians_key, serve, is_signed):
    final = "Codename: bookworm\nValid-Until: Sat, 01 Jan 2022 00:00:00 UTC\n"
    routes = suite("dash", debians_key if is_signed else None, final)
    mirror, archive = serve({}, tls=True), serve(routes, tls=True)
    sources = Sources({"debian-public": mirror.url, "debian-archive": archive.url, "debian-snapshot": ""})
    if not is_signed:
        with pytest.raises(NetworkError, match="Debian's signature"):
            DebianArchive(LINUX_AMD64, sources).read_index("debian")
        return
    index, timestamp = DebianArchive(LINUX_AMD64, sources).read_index("debian")
    assert f"{archive.url}/debian/pool/dash_1.deb" in sources.urls(index["dash"][0].locked(), {"debian": timestamp})


def test_the_archive_is_turned_off_with_the_public_mirrors_unless_it_is_named(no_mirror, monkeypatch):
    monkeypatch.setenv("ENVBUILD_DEBIAN_PUBLIC", "none")
    assert len(Sources(load().addresses).debian_roots("debian", "T")) == 1
    monkeypatch.setenv("ENVBUILD_DEBIAN_ARCHIVE", "https://own.example")
    assert Sources(load().addresses).debian_roots("debian", "T")[0] == "https://own.example/debian"


def test_keys_of_another_hash_are_not_taken(no_mirror, serve, monkeypatch, tmp_path):
    monkeypatch.setattr(signature, "_SYSTEM_KEYRING", tmp_path / "absent")
    mirror = serve(suite("dash") | {f"/debian/{signature._PACKAGE.path}": b"its own"}, tls=True)
    with pytest.raises(NetworkError, match="not Debian's keys"):
        DebianArchive(LINUX_AMD64, Sources({"debian-public": mirror.url, "debian-snapshot": ""})).read_index("debian")


@pytest.mark.network
def test_debians_real_lists_are_checked_with_keys_from_the_mirror(serve, monkeypatch, tmp_path):
    real = Sources(load().addresses)
    roots = {source: real.debian_roots(source, "")[0] for source in ("debian", "debian-security")}

    def relay(path):
        _, source, file = path.split("/", 2)
        return real.read(source, f"{roots[source]}/{file}")

    monkeypatch.setattr(signature, "_SYSTEM_KEYRING", tmp_path / "absent")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(trusting_bundle(tmp_path)))
    for name in ("ENVBUILD_DEBIAN", "ENVBUILD_DEBIAN_SECURITY"):
        monkeypatch.setenv(name, "none")
    sources = Sources({"debian-public": (mirror := serve(relay, tls=True)).url, "debian-snapshot": ""})
    assert "dash" in DebianArchive(LINUX_AMD64, sources).read_index("debian")[0]
    assert "libssl3" in DebianArchive(LINUX_AMD64, sources).read_index("debian-security")[0]
    assert sum("keyring" in path for path in mirror.paths) == 1


def test_a_dead_mirror_is_tried_only_once(no_mirror):
    silent = f"https://127.0.0.1:{free_ports(1)[0]}"
    sources = Sources({"debian-public": silent, "debian-snapshot": ""})
    with pytest.raises(NetworkError, match="refused"):
        DebianArchive(LINUX_AMD64, sources).read_index("debian")
    assert sources.debian_roots("debian", "") == []


def test_a_users_own_snapshot_archive_replaces_the_public_mirrors(no_mirror, monkeypatch):
    assert len(Sources(load().addresses).debian_roots("debian", "T")) == 5
    monkeypatch.setenv("ENVBUILD_DEBIAN_SNAPSHOT", "https://own.example")
    assert Sources(load().addresses).debian_roots("debian", "T") == ["https://own.example/archive/debian/T"]
    monkeypatch.setenv("ENVBUILD_DEBIAN_SNAPSHOT", "none")
    monkeypatch.setenv("ENVBUILD_DEBIAN", "https://own.example/debian")
    assert Sources(load().addresses).debian_roots("debian", "T") == ["https://own.example/debian"]


def test_the_snapshot_archive_gets_two_connections(no_mirror):
    sources, all_three = Sources({"debian-snapshot": "https://snapshots.example"}), threading.Barrier(3)

    def meet(url, seconds):
        with sources.reaching("debian", url):
            return all_three.wait(seconds)

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(meet, ["https://mirror.example/a"] * 3, [60] * 3)) == [0, 1, 2]
        with pytest.raises(threading.BrokenBarrierError):
            list(pool.map(meet, ["https://snapshots.example/a"] * 3, [0.2] * 3))
