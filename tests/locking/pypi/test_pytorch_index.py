"""What is taken from PyTorch's index, and what from PyPI."""

from dataclasses import replace

import pytest
from world import BINARY, RECIPE, by_name

from envbuild.errors import Conflict
from envbuild.locking.sources.addresses import Sources

pytestmark = pytest.mark.slow  # each locks a whole image


@pytest.fixture
def lock(world, monkeypatch):
    """Locks torch for the CPU with a release of torchvision. PyTorch's index has only 0.3.0 of that."""
    monkeypatch.setattr("world.Sources", lambda addresses: Sources(addresses | {"pytorch": world.url}))
    world.release("torch", "2.0.0", None, index="cpu")
    world.release("torchvision", "0.3.0", None, "torch", index="cpu", tag=BINARY)
    world.release("torchvision", "0.2.2", "2019-02-27", "torch")
    for version in ("0.3.0", "0.4.0"):
        world.release("torchvision", version, "2019-05-22", "torch", tag=BINARY)

    def lock(version):
        requirements = (*RECIPE.requirements, f"torchvision=={version}")
        return by_name(world.lock(replace(RECIPE, requirements=requirements, pytorch_build="cpu")))

    return lock


@pytest.mark.parametrize(("version", "source"), [("0.2.2", "pypi"), ("0.3.0", "pytorch/cpu")])
def test_a_pure_python_companion_that_the_index_lacks_comes_from_pypi(lock, version, source):
    files = lock(version)
    assert (files["torch"].source, files["torchvision"].source) == ("pytorch/cpu", source)


def test_a_binary_companion_never_comes_from_pypi(lock):
    with pytest.raises(Conflict, match="torchvision"):
        lock("0.4.0")
