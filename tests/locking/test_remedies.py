"""Which repairs are proposed for a failed package. The cutoff date is 2023-06-01."""

from dataclasses import replace
from datetime import date

import pytest
from planning import matrix
from world import RECIPE, adding, versions

from envbuild.cache.content import Cache
from envbuild.locking.remedies import RepairFinder
from envbuild.model.report import PackageFault


def remedies(world, lock):
    return RepairFinder(lock, matrix(), world.sources(), Cache(world.home))


def values(repairs):
    return [repair.value for repair in repairs]


def test_a_missing_module_comes_from_a_known_package_or_a_declared_extra_and_from_nothing_else(world):
    needs = ['rare; extra == "all"', 'other; extra == "all"', 'rare; extra == "small"']
    world.release("mine", "1", "2023-01-01", *needs)
    found = remedies(world, world.lock(adding("mine")))
    proposed = {
        module: values(found.additions(PackageFault("mine", "missing-module", module)))
        for module in ("yaml.cyaml", "rare", "stranger", "numpy.gone")
    }
    assert proposed == {"yaml.cyaml": ["pyyaml"], "rare": ["mine[small]"], "stranger": [], "numpy.gone": []}


def test_a_module_that_its_package_has_dropped_comes_from_an_earlier_release(world):
    world.release("setuptools", "82.0", "2023-01-01")
    world.release("mine", "1", "2023-01-01", "setuptools")
    lock = world.lock(adding("mine"))
    repairs = list(remedies(world, lock).additions(PackageFault("mine", "missing-module", "pkg_resources")))
    repaired = world.lock(adding("mine"), lock, repairs=repairs)
    added = [file.version for one in (lock, repaired) for file in one.layers["packages"] if file.name == "setuptools"]
    assert added == ["82.0", "1.0"]


def test_other_releases_try_matching_dates_first_and_never_move_the_framework(world):
    for version, day in [("0.1", "2020-01-01"), ("1.0", "2022-12-01"), ("1.1", "2023-01-01"), ("1.2", "2023-08-01")]:
        world.release("mine", version, day, "hub")
    for version, day in [("1.0", "2021-12-01"), ("2.0", "2023-05-01")]:
        world.release("hub", version, day)
    lock = world.lock(adding("mine"))

    def proposed(lock, about, kind="import-error"):
        return values(remedies(world, lock).other_releases(PackageFault("mine", kind, raised_in="mine", about=about)))

    assert proposed(lock, "hub") == ["hub 2023-01-01", "mine<=1.0", "mine>=1.2"]
    assert proposed(lock, "torch") == ["mine<=1.0", "mine>=1.2"]
    assert proposed(replace(lock, as_of=date(2023, 6, 1)), "torch") == ["mine<=1.0"]
    assert proposed(lock, "hub", "timeout") == []


def test_keras_may_move_where_only_the_framework_brought_it(world):
    world.release("torch", "2.0.1", "2023-03-01", "keras")
    world.release("keras", "3.0", "2023-01-01")
    world.release("mine", "1", "2023-02-01", "keras")
    world.release("keras", "3.1", "2023-03-01")
    lock_spec = adding("mine", lock_spec=replace(RECIPE, requirements=("torch==2.0.1",)))
    lock = world.lock(lock_spec)
    first, *_ = remedies(world, lock).other_releases(PackageFault("mine", "import-error", about="keras"))
    assert versions(lock, "keras") + versions(world.lock(lock_spec, lock, repairs=[first]), "keras") == ["3.1", "3.0"]


@pytest.mark.parametrize("library", ["libcudnn.so.8", "libnvinfer.so.7"])
def test_debian_is_never_asked_for_a_second_cuda(world, library):
    fault = PackageFault("mine", "missing-library", library)
    assert values(remedies(world, world.lock()).additions(fault)) == []
