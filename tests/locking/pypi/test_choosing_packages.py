"""Packages that would install and not work, on an index of the test's own. The cutoff date is 2023-06-01."""

import gzip
import json
from dataclasses import replace
from datetime import date

import pytest
from msgspec import structs
from packages import sha256
from planning import matrix
from world import BINARY, RECIPE, adding, by_name, versions

from envbuild.cache.content import Cache
from envbuild.errors import Conflict, InvalidLock, NetworkError, NoWheelForPython
from envbuild.locking.debian.contents import package_with_library, package_with_program
from envbuild.locking.debian.index import DebianArchive
from envbuild.locking.pypi.conflicts import smallest_failing
from envbuild.locking.remedies import requirement_for_module
from envbuild.matrix.consistency import inconsistencies
from envbuild.matrix.packages import PackageFacts, PackageRule
from envbuild.matrix.versions import Span
from envbuild.model import lockfile
from envbuild.model.lock import Repair
from envbuild.model.platform import LINUX_AMD64


def with_rule(name, **fields):
    rule = PackageRule(names=(name,), source="lock", **fields)
    return structs.replace(matrix(), packages=PackageFacts(rules=(rule,)))


def test_the_dependencies_of_a_pinned_or_abandoned_package_get_date_caps(world):
    for name in ("a", "b", "c"):
        world.release(name, "1", "2021-11-01")
        world.release(name, "2", "2023-05-01")
    world.release("pinned", "1", "2021-12-01", "a")
    world.release("pinned", "2", "2023-05-01", "a")
    world.release("abandoned", "1", "2021-12-01", "b")
    world.release("alive", "1", "2023-01-01", "c")
    assert versions(world.lock(adding("pinned==1", "abandoned", "alive")), "a", "b", "c") == ["1", "1", "2"]


def test_a_wheel_built_against_numpy_1_keeps_numpy_2_out(world):
    world.release("numpy", "2.0", "2023-05-01")
    world.release("old", "1", "2023-04-01", "numpy", tag=BINARY, files={"old/a.so": b"numpy.core.multiarray"})
    world.release("new", "1", "2023-04-01", "numpy", tag=BINARY, files={"new/a.so": b"numpy.core.a numpy._core.a"})
    assert [versions(world.lock(adding(name)), "numpy") for name in ("old", "new")] == [["1.24"], ["2.0"]]


def test_a_companion_without_bounds_comes_from_before_the_frameworks_next_minor(world):
    for name, needs in [("torch-silent", ()), ("torch-frank", ("torch>=2",))]:
        world.release(name, "1", "2023-04-01", *needs)
        world.release(name, "2", "2023-11-01", *needs)  # torch 2.1 came on 2023-10-04
    lock_spec = adding("torch-silent", "torch-frank", lock_spec=replace(RECIPE, as_of=date(2023, 12, 1)))
    assert versions(world.lock(lock_spec), "torch-silent", "torch-frank") == ["1", "2"]


def test_a_source_release_is_preferred_to_a_much_older_wheel(world):
    world.release("tool", "0.1", "2019-01-01")
    world.release("tool", "1.3", "2023-01-01", "parser")
    world.source_release("parser", "4.9", "2021-01-01")
    world.release("wheel", "1.0", "2020-01-01")
    files = by_name(world.lock(adding("tool")))
    assert (files["tool"].version, files["parser"].path) == ("1.3", "parser-4.9.tar.gz")


def test_a_rule_selects_a_compatible_release_or_suggests_a_framework(world):
    world.release("tqdm", "1", "2023-01-01")
    world.release("text", "1", "2023-01-01")
    world.release("text", "2", "2023-02-01")
    facts = with_rule("text", versions=Span("2-"), needs={"torch": Span("2.3")})
    assert versions(world.lock(adding("text"), matrix=facts), "text") == ["1"]
    with pytest.raises(Conflict, match=r"text 2 needs torch 2\.3") as caught:
        world.lock(adding("tqdm", "text==2"), matrix=facts)
    assert (caught.value.culprits, caught.value.suitable) == (("text==2",), (("torch", "2.3.1"),))


def test_a_package_that_another_pulls_in_gets_its_debian_library(world):
    world.deb("libzbar0")
    world.release("pyzbar", "1", "2023-01-01")
    world.release("scanner", "1", "2023-01-01", "pyzbar")
    assert [file.name for file in world.lock(adding("scanner")).layers["apt"]] == ["libzbar0"]


def test_another_python_is_chosen_only_if_the_request_allows_it(world):
    world.source_release("fast", "1", "2023-01-01")
    world.release("fast", "1", "2023-01-01", tag=BINARY)
    usual = adding("fast")
    newer = replace(usual, environment=replace(usual.environment, python="3.11"))
    made = world.lock(newer, other_pythons=[usual])
    assert (made.environment.python, made.spec_digest) == ("3.10", lockfile.spec_digest(usual))
    with pytest.raises(NoWheelForPython, match=r"fast 1 has wheels for Python 3\.10 only") as caught:
        world.lock(newer)
    assert "pin" not in caught.value.message


def test_repairs_are_recorded_and_kept_but_add_no_untrusted_package(world):
    world.deb("libgl1")
    world.release("mine", "1", "2023-01-01", "dep")
    for name in ("six", "stranger", "dep"):
        world.release(name, "1", "2023-01-01")
    world.release("dep", "2", "2023-02-01")
    lock_spec = adding("mine")
    values = [("debian", "libgl1"), ("package", "six"), ("date", "dep 2023-01-15"), ("package", "stranger")]
    repairs = tuple(Repair("mine", *value) for value in values)
    first = world.lock(lock_spec)
    repaired = world.lock(lock_spec, first, repairs=repairs)
    assert (repaired.repairs, repaired.spec_digest) == (repairs, first.spec_digest)
    assert versions(repaired, "libgl1", "six", "dep", "stranger") == ["1"] * 4
    assert versions(world.lock(lock_spec, repaired), "libgl1", "six", "dep", "stranger") == ["1", "1", "1", None]

    document = json.loads(lockfile.dumps(repaired))
    document["repairs"][1]["value"] = "six @ https://files.example/six.whl"
    with pytest.raises(InvalidLock, match="not a valid repair"):
        lockfile.loads(json.dumps(document).encode(), "the lock")


def test_the_culprits_are_the_fewest_that_fail_together():
    assert smallest_failing("abcdefgh", lambda some: {"c", "g"} <= set(some)) == ["c", "g"]


def test_debians_contents_name_the_package_of_a_library_or_a_program(world):
    lists = {
        "amd64": b"usr/lib/x86_64-linux-gnu/libzbar.so.0   libs/libzbar0\nusr/lib/other/libzbar.so.0  misc/a\n"
        b"usr/bin/dot  graphics/graphviz\nusr/bin/dotty  graphics/b\n",
        "all": b"usr/bin/xvfb-run  x11/xvfb\n",
    }
    release = "Origin: Debian\nSHA256:\n"
    files = {}
    for architecture, text in lists.items():
        name, packed = f"main/Contents-{architecture}.gz", gzip.compress(text)
        files[f"/debian/dists/bookworm/{name}"] = packed
        release += f" {sha256(packed)} 1 {name}\n"
    world.overrides = files | {"/debian/dists/bookworm/InRelease": release.encode()}
    where = (DebianArchive(LINUX_AMD64, world.sources()), Cache(world.home))

    libraries = [package_with_library(name, *where) for name in ("libzbar.so.0", "zbar", "libzbar.so.1")]
    assert libraries == ["libzbar0", "libzbar0", None]
    world.overrides["/debian/dists/bookworm/main/Contents-all.gz"] = gzip.compress(b"usr/bin/xvfb-run  x11/other\n")
    with pytest.raises(NetworkError, match="does not match"):
        package_with_program("xvfb-run", *where)
    world.overrides |= files
    assert [package_with_program(name, *where) for name in ("dot", "xvfb-run")] == ["graphviz", "xvfb"]


def test_only_well_known_modules_name_a_package():
    modules = ["sklearn.metrics", "google.protobuf.text_format", "tf_keras", "google", "utils"]
    found = [requirement_for_module(module, matrix()) for module in modules]
    assert found == ["scikit-learn", "protobuf", "tf-keras", None, None]


def test_a_rule_must_ask_for_something_of_a_known_framework():
    assert list(inconsistencies(with_rule("a", beside={"caffe": Span("1")}))) == [
        "a rule for a asks for nothing",
        "packages names caffe, which is not a framework",
    ]


def test_a_constraint_may_pin_a_dependency_to_a_release_after_the_cutoff_date(world):
    world.release("app", "1", "2023-01-01", "codec")
    world.release("codec", "1", "2023-01-01")
    for version in ("17", "18"):
        world.release("codec", version, "2024-03-01", "bits")
    world.release("bits", "2", "2024-02-01")
    assert versions(world.lock(adding("app", constraints=("codec==17", "bits==2"))), "codec", "bits") == ["17", "2"]
    with pytest.raises(Conflict, match="codec==19"):
        world.lock(adding("app", constraints=("codec==19",)))


@pytest.mark.parametrize("status", [403, 404])
def test_what_only_an_old_release_needs_is_not_blamed_for_a_missing_wheel(world, status):
    world.release("app", "1", "2020-01-01", "nightly")
    world.release("app", "2", "2023-01-01", "helper")
    world.source_release("helper", "1", "2023-01-01")
    world.overrides["/pypi/nightly/"] = lambda handler: handler.reply(b"", status)
    assert versions(world.lock(adding("app")), "app", "helper") == ["2", "1"]
    with pytest.raises(NetworkError if status == 403 else Conflict, match="nightly"):
        world.lock(adding("app==1"))
