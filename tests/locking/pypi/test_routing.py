"""A private package is never replaced by a public package of the same name."""

import pytest
from world import adding, by_name, versions

from envbuild.errors import Conflict, NetworkError


@pytest.fixture
def corp(world):
    """The URL of a private index. PyPI has a later release of its package."""
    world.release("tools", "99", "2023-01-01")
    world.release("tools", "1", None, "tqdm", index="corp")
    world.release("tqdm", "4", "2023-01-01")
    return f"{world.url}/corp"


@pytest.fixture(params=["first", "named"])
def private(request, corp):
    """Return a lock spec in which `tools` is private."""
    how = {"first_indexes": (corp,)} if request.param == "first" else {"package_indexes": (("Tools", corp),)}
    return lambda *packages: adding(*packages, indexes=(corp,), **how)


def test_the_private_package_wins_and_pypi_supplies_the_rest(world, corp, private):
    files = by_name(world.lock(private("tools")))
    assert (files["tools"].version, files["tools"].url, files["tqdm"].source) == ("1", corp, "pypi")
    assert "/pypi/tools/" not in world.server.paths


def test_the_private_package_wins_as_a_dependency(world, private):
    world.release("app", "1", "2023-01-01", "tools")
    assert versions(world.lock(private("app")), "tools") == ["1"]


def test_the_private_package_wins_as_a_source_release(world, private):
    world.pages.pop("/corp/tools/")
    world.source_release("tools", "2", None, index="corp")
    assert by_name(world.lock(private("tools")))["tools"].path == "tools-2.tar.gz"


def test_the_private_package_wins_over_a_previous_lock(world, private):
    old = world.lock(adding("tools"))
    assert versions(old, "tools") + versions(world.lock(private("tools"), old), "tools") == ["99", "1"]


@pytest.mark.parametrize("status", [401, 403])
def test_rejected_credentials_are_an_error(world, private, status):
    world.release("app", "1", "2023-01-01", "tools")
    world.refusing["corp"] = status
    for name in ("tools", "app"):
        with pytest.raises(NetworkError, match="check the credentials"):
            world.lock(private(name))


def test_rejected_credentials_are_not_hidden_by_a_missing_wheel(world, private):
    world.release("app", "1", "2023-01-01", "tools")
    world.source_release("app", "2", "2023-02-01", "tools")
    world.refusing["corp"] = 401
    with pytest.raises(NetworkError, match="check the credentials"):
        world.lock(private("app"))


def test_a_name_that_was_private_stays_so(world, private):
    old = world.lock(private("tools"))
    world.pages.pop("/corp/tools/")
    with pytest.raises(Conflict, match="tools"):
        world.lock(private("tools"), old)


def test_first_indexes_are_asked_in_order(world, corp):
    world.release("tools", "0.5", None, index="team")
    both = (f"{world.url}/team", corp)
    assert versions(world.lock(adding("tools", indexes=both[::-1], first_indexes=both)), "tools") == ["0.5"]


def test_the_frameworks_files_come_from_pypi(world, corp):
    world.release("torch", "2.0.0", None, index="corp")
    world.release("numpy", "9", None, index="corp")
    files = by_name(world.lock(adding("tools", indexes=(corp,), first_indexes=(corp,))))
    assert [(files[name].source, files[name].version) for name in ("torch", "numpy")] == [
        ("pypi", "2.0.0"),
        ("pypi", "1.24"),
    ]


def test_the_cutoff_date_applies_to_a_first_index_with_upload_times(world, corp):
    for name, version, day in [("pip", "1.0", "2020-01-01"), ("rich", "1", "2023-01-01"), ("rich", "2", "2025-01-01")]:
        world.release(name, version, day, index="corp")
    assert versions(world.lock(adding("rich", indexes=(corp,), first_indexes=(corp,))), "rich") == ["1"]


def test_a_listed_package_of_an_extra_index_wins_too(world, corp):
    world.release("tools", "1", "2023-01-01")  # the same file name as the private one
    files = by_name(world.lock(adding("tools", "tqdm", indexes=(corp,))))
    assert (files["tools"].version, files["tools"].url, files["tqdm"].source) == ("1", corp, "pypi")


def test_an_extra_index_that_rejects_the_credentials_is_not_skipped(world, corp):
    world.refusing["corp"] = 401
    with pytest.raises(NetworkError, match="check the credentials"):
        world.lock(adding("tools", indexes=(corp,)))


def test_an_extra_index_with_a_copy_or_only_foreign_wheels_takes_nothing_from_pypi(world, corp):
    world.release("tqdm", "4", None, index="corp")
    world.release("tqdm", "5", "2023-02-01")
    world.release("rich", "1", "2023-01-01")
    world.upload("rich", "rich-2-cp310-cp310-linux_armv7l.whl", b"", None, "corp")
    assert versions(world.lock(adding("tqdm", "rich", indexes=(corp,))), "tqdm", "rich") == ["5", "1"]
