import pytest
from packages import deb, debian_suite, flat_repository, sha256, stanza
from servers import own_bundle

from envbuild.errors import BadInput, NetworkError, UnknownVersion
from envbuild.locking import BaseSystem
from envbuild.locking.debian.packages import DebianPackages, lock_nvidia
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock import BaseImage
from envbuild.model.lock_spec import CudaPart
from envbuild.model.platform import LINUX_AMD64

MAIN = [
    stanza("dash", Essential="yes", Pre_Depends="libc6 (>= 2.34)", Depends="awk, usrmerge | usr-is-merged"),
    stanza("libc6", "2.36-9", Depends="libgcc-s1:any"),
    stanza("libgcc-s1", Depends="libc6"),
    stanza("gawk", Provides="awk"),
    stanza("mawk", Provides="awk"),
    stanza("g++", Depends="c-compiler"),
    stanza("gcc", Provides="c-compiler (= 1)"),
    *map(stanza, ["apt", "ca-certificates", "libgomp1", "netbase", "usr-is-merged", "usrmerge", "vim"]),
]
BASE = {"apt", "ca-certificates", "dash", "libc6", "libgcc-s1", "libgomp1", "mawk", "netbase", "usr-is-merged"}


def lock_base(extra, sources):
    debian = DebianPackages(LINUX_AMD64, sources, BaseSystem())
    return [file for _, file in debian.lock(base=extra)], debian.snapshots


@pytest.fixture
def mirror(serve, bare_settings, monkeypatch, tmp_path):
    def start(tls=True, **options):
        routes = debian_suite("/debian", "bookworm", MAIN, **options)
        routes |= debian_suite(
            "/security", "bookworm-security", [stanza("libc6", "2.36-9+deb12u1", Depends="libgcc-s1")]
        )
        server = serve(routes, tls=tls)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(own_bundle(tmp_path)))
        monkeypatch.setenv("ENVBUILD_DEBIAN", f"{server.url}/debian")
        monkeypatch.setenv("ENVBUILD_DEBIAN_SECURITY", f"{server.url}/security")
        return server, Sources({"debian-snapshot": server.url})

    return start


def test_the_base_is_essential_and_what_it_needs_with_security_updates(mirror):
    files, snapshots = lock_base([], mirror()[1])
    assert {file.name for file in files} == BASE
    assert [(file.source, file.version) for file in files if file.name == "libc6"] == [
        ("debian-security", "2.36-9+deb12u1")
    ]
    assert snapshots == {"debian": "20260713T000000Z", "debian-security": "20260713T000000Z"}


def test_a_virtual_dependency_gets_a_provider(mirror):
    assert {file.name for file in lock_base(["g++"], mirror()[1])[0]} == BASE | {"g++", "gcc"}


def test_added_packages_leave_out_what_is_there(mirror):
    sources = mirror()[1]
    ours = DebianPackages(LINUX_AMD64, sources, BaseSystem()).lock(apt=["gcc"], builders=["vim", "dash", "g++"])
    assert [file.name for layer, file in ours if layer == "builders"] == ["vim", "g++"]
    image = BaseImage("mine", "sha256:" + "0" * 64, {})
    theirs = DebianPackages(
        LINUX_AMD64, sources, BaseSystem(image, debs={("libgcc-s1", "1"), ("libc6", "2.36-9")})
    ).lock(apt=["libgcc-s1"])
    assert [(file.name, file.version) for _, file in theirs] == [("libc6", "2.36-9+deb12u1")]
    with pytest.raises(BadInput, match="vim would come from Debian 12"):
        DebianPackages(LINUX_AMD64, sources, BaseSystem(image, debs=None)).lock(apt=["vim"])


def test_cuda_parts_come_from_non_free_on_any_base_and_are_kept(mirror):
    server, sources = mirror()
    server.routes |= debian_suite("/debian", "bookworm", [stanza("nvidia-cuda-dev", "11.8.89-5")], area="non-free")
    part = CudaPart("debian", "nvidia-cuda-dev", "11.8.*", ("devel",))
    debian = DebianPackages(LINUX_AMD64, sources, BaseSystem(BaseImage("mine", "sha256:" + "0" * 64, {}), debs=None))
    (file,) = debian.cuda([part])
    assert (file.source, file.version, file.take) == ("debian", "11.8.89-5", ("devel",))
    assert debian.snapshots == {"debian": "20260713T000000Z"}

    server.routes |= debian_suite("/debian", "bookworm", [stanza("nvidia-cuda-dev", "11.8.89-6")], area="non-free")
    assert DebianPackages(LINUX_AMD64, sources, BaseSystem(), kept={"devel": [file]}, snapshots=debian.snapshots).cuda(
        [part]
    ) == [file]
    with pytest.raises(UnknownVersion, match="does not list nvidia-cuda-dev 12"):
        debian.cuda([CudaPart("debian", "nvidia-cuda-dev", "12.*")])


def test_an_unknown_package_is_named(mirror):
    with pytest.raises(UnknownVersion, match="no package emacs"):
        lock_base(["emacs"], mirror()[1])


def test_an_unsigned_index_over_plain_http_is_never_read(mirror):
    server, sources = mirror(tls=False)
    with pytest.raises(NetworkError, match=r"signature|TLS"):
        lock_base([], sources)
    assert not any("Packages" in path for path in server.paths)


def test_an_index_that_differs_from_its_release_file_is_refused(mirror):
    server, sources = mirror()
    server.routes["/debian/dists/bookworm/main/binary-amd64/Packages.xz"] = b"other"
    with pytest.raises(NetworkError, match=r"Packages\.xz.* does not match the Release file"):
        lock_base([], sources)


def test_an_index_from_another_update_is_fetched_by_its_hash(mirror):
    server, sources = mirror()
    suite, directory = "/debian/dists/bookworm", "/debian/dists/bookworm/main/binary-amd64"
    listing = server.routes[f"{directory}/Packages.xz"]
    server.routes[f"{suite}/InRelease"] += b"Acquire-By-Hash: yes\n"
    server.routes[f"{directory}/Packages.xz"] = b"newer"
    with pytest.raises(NetworkError, match="does not match the Release file"):
        lock_base([], sources)
    server.routes[f"{directory}/by-hash/SHA256/{sha256(listing)}"] = listing
    assert {file.name for file in lock_base([], sources)[0]} == BASE


def test_another_vendors_archive_is_skipped_for_the_snapshot(mirror):
    _, sources = mirror(origin="Vendor")
    with pytest.raises(NetworkError, match=r"not a Debian archive.*\n.*/archive/debian/\d{8}T000000Z/dists"):
        lock_base([], sources)


def test_nvidias_packages_are_chosen_by_version_pattern(mirror):
    server, _ = mirror()
    versions = ["7.0.5.15-1+cuda9.0", "7.4.1.5-1+cuda9.0", "7.10.0.1-1+cuda9.0", "7.11.0.1-1+cuda10.0"]
    server.routes |= flat_repository("/ml", {("libcudnn7", version): deb({}) for version in versions})
    sources = Sources({"nvidia-ml": f"{server.url}/ml"})
    [file] = lock_nvidia([CudaPart("nvidia-ml", "libcudnn7", "*+cuda9.0")], sources)
    assert (file.path, file.take) == ("libcudnn7_7.10.0.1-1+cuda9.0_amd64.deb", ("libraries",))
    with pytest.raises(UnknownVersion, match=r"libcudnn7 8\.\*"):
        lock_nvidia([CudaPart("nvidia-ml", "libcudnn7", "8.*")], sources)
