from dataclasses import replace

import locks
import pytest
from planning import plan
from registries import Registry

from builder.model.lockfile import recipe_digest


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
        recipe = plan(line).recipe
        return replace(locks.CPU, environment=recipe.environment, recipe=recipe_digest(recipe))

    return make
