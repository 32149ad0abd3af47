"""Contradictions that only the indexes show, resolved against a small index."""

import pytest
from repositories import commit, surveyed
from stages import resolved

from envbuild.errors import Conflict
from envbuild.model.options import Options
from envbuild.services import Services


@pytest.fixture
def sources(world, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path_factory.mktemp("store")))
    world.release("numpy", "1.22", "2022-01-01")
    for version, day in [("0.4.23", "2023-12-14"), ("0.4.25", "2024-02-26")]:
        world.release("jax", version, day, "numpy>=1.23")
        world.release("jaxlib", version, day)
    return world.sources()


def test_the_lesser_pin_moves_and_what_no_index_has_is_left_out(write, world, sources):
    world.release("app", "1", "2023-01-01")
    write("requirements.txt", "jax==0.4.25\nnumpy==1.22\napp==1\nnowhere")
    found = surveyed(sources=sources)
    assert (found.packages, found.options.without) == (["app==1", "numpy"], ("nowhere",))
    assert "The pin numpy==1.22 is ignored" in found.warnings
    assert "nowhere is left out" in found.warnings


def test_a_detection_is_cached_only_once_the_packages_were_tried(write, world, sources):
    write("requirements.txt", "jax==0.4.25\nnumpy==1.22")
    services = Services()
    services.sources = sources
    files, world.files = world.files, dict.fromkeys(world.files, b"<html>Please sign in</html>")
    assert "not checked for conflicts" in " ".join(resolved(Options(), services).warnings)
    world.files = files
    assert "The pin numpy==1.22 is ignored" in " ".join(resolved(Options(), services).warnings)
    assert not resolved(Options(), services).project.origin.is_new


def test_the_users_own_pin_never_moves(write, sources):
    write("requirements.txt", "jax==0.4.25")
    with pytest.raises(Conflict):
        surveyed(sources=sources, packages=("numpy==1.22",))


def test_a_guessed_release_yields_to_a_pinned_package(write, world, sources):
    world.release("app", "1", "2023-12-20", "jax==0.4.23")
    write("requirements.txt", "app==1")
    write("train.py", "import jax")
    commit("2024-03-20")
    assert surveyed().frameworks == {"jax": "0.4.25"}
    found = surveyed(sources=sources)
    assert (found.frameworks, found.packages, found.warnings) == ({"jax": "0.4.23"}, ["app==1"], "")


def test_a_package_that_debian_lacks_becomes_a_question(write, world, sources):
    world.deb("espeak")
    write("requirements.txt", "jax==0.4.25")
    write("README.md", "sudo apt install espeak libubuntu1")
    found = surveyed(sources=sources)
    assert (found.options.apt, "libubuntu1" in found.questions) == (("espeak",), True)
