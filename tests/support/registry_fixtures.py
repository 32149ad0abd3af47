from dataclasses import replace

import locks
import pytest
from engines import unpack_current
from planning import plan
from registries import Registry

from envbuild.model.lockfile import spec_digest


@pytest.fixture(scope="session")
def current_programs(tmp_path_factory):
    """The PATH that has a current Docker."""
    return unpack_current(tmp_path_factory.mktemp("docker"))


@pytest.fixture
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as started:
        yield started


@pytest.fixture
def secured(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry"), secured=True) as started:
        yield started


@pytest.fixture
def lock_for():
    """A request's real environment and recipe, with made-up files."""

    def make(line):
        lock_spec = plan(line).lock_spec
        return replace(locks.CPU, environment=lock_spec.environment, spec_digest=spec_digest(lock_spec))

    return make
