"""Tests of cutoff dates against PyPI itself, whose releases have real upload times."""

from dataclasses import replace

import pytest
from packages import python_index, tar, wheel

from envbuild.cache.content import Cache
from envbuild.errors import BadInput, Conflict, HashMismatch, NoWheelForPython
from envbuild.locking import BaseSystem
from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.packages import PythonPackages
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import load
from envbuild.model.lock_spec import UserPackages
from envbuild.model.options import Options
from envbuild.model.platform import LINUX_AMD64
from envbuild.resolver.planner import plan_request

pytestmark = pytest.mark.network


@pytest.fixture(scope="module")
def add(cache_home):
    """Return the files, by name, of tf 2.9 for the CPU with these packages."""
    lock_spec = plan_request(Options(specs=("tf==2.9",)), load()).lock_spec
    solver = PackageSolver(PythonIndexes("3.10", LINUX_AMD64, Sources({}), Cache(cache_home)))
    matrix = load()

    def run(*packages, **more):
        asked = replace(lock_spec, user_packages=UserPackages(packages, **more))
        wheels = PythonPackages(asked, solver, matrix=matrix, previous=PreviousLock(None, asked, BaseSystem()))
        return {file.name: file for file in wheels.choose()[0] if file not in wheels.frameworks.files}

    return run


def versions(files, *names):
    return [files[name].version if name in files else None for name in names]


def test_user_packages_respect_the_cutoff_date_and_keep_the_frameworks_dependencies(add):
    assert versions(add("pandas"), "pandas", "numpy") == ["1.5.3", None]


def test_a_newer_pin_works_and_other_packages_keep_the_cutoff_date(add):
    assert versions(add("pandas==2.1.0", "tqdm"), "pandas", "tqdm", "numpy") == ["2.1.0", "4.64.1", None]


def test_the_users_pin_wins_over_the_frameworks_own_choice(add):
    assert versions(add("numpy==1.22.4"), "numpy") == ["1.22.4"]


def test_a_package_that_needs_tensorflow_gets_the_wheel_of_that_name(add):
    assert versions(add("tensorflow-text"), "tensorflow-text", "tensorflow") == ["2.9.0", "2.9.3"]


def test_a_package_with_an_undeclared_need_for_the_tensorflow_wheel_gets_it(add):
    assert versions(add("tensorflow-addons"), "tensorflow") == ["2.9.3"]


def test_a_release_with_no_wheel_is_locked_as_source(add):
    assert add("fire")["fire"].path == "fire-0.5.0.tar.gz"


@pytest.mark.parametrize(
    ("culprit", "message"),
    [
        ("tensorflow-text==2.12.0", "cannot be installed with this framework"),
        ("scikit-learn==99.0", "No Python index has scikit-learn==99.0"),
        ("torchmetrics", "needs torch. Add torch to the request"),
        ("nvidia-cudnn-cu11", "second CUDA stack"),
    ],
)
def test_an_error_names_the_conflicting_requirement(add, culprit, message):
    with pytest.raises(Conflict, match=message) as caught:
        add("tqdm", culprit)
    assert caught.value.culprits == (culprit,)


def test_a_pin_with_wheels_only_for_other_pythons_names_them(add):
    with pytest.raises(NoWheelForPython, match=r"pandas 0\.23\.4 has wheels for Python 3\.5, 3\.6, 3\.7"):
        add("pandas==0.23.4")


def test_the_users_hashes_are_enforced(add):
    with pytest.raises(HashMismatch, match=r"tqdm-4\.64\.1"):
        add("tqdm", hashes=(("TQDM", "0" * 64),))


def test_an_extra_index_supplies_only_what_pypi_lacks(add, serve):
    projects = {"envbuild-private": [wheel("envbuild-private", "1", requires=["tqdm"])], "tqdm": [wheel("tqdm", "99")]}
    index = serve(python_index("/simple", projects)).url + "/simple"
    files = add("envbuild-private", indexes=(index,))
    assert (files["envbuild-private"].url, files["tqdm"].version) == (index, "4.64.1")


def test_an_archive_given_by_url_is_read_and_not_run(add, serve):
    project = b'[project]\nname = "Mine"\nversion = "1"\n[project.optional-dependencies]\nbars = ["tqdm"]'
    url = serve({"/main.tar.gz": tar({"x/pyproject.toml": project, "x/setup.py": b"1/0"}, "gz")}).url + "/main.tar.gz"
    files = add(f"mine[bars] @ {url}")
    assert (files["mine"].url, *versions(files, "mine", "tqdm")) == (url, "1", "4.64.1")


@pytest.mark.parametrize("address", ["git+https://secret@git.example/a", "https://files.example/a.whl?token=secret"])
def test_a_url_with_credentials_never_reaches_a_lock(add, address):
    with pytest.raises(BadInput, match="credentials") as caught:
        add(address)
    assert "secret" not in caught.value.message


def test_tensorflow_2_12_gets_a_wrapt_that_imports_on_python_3_11(cache_home):
    """No wrapt that TensorFlow allows had a wheel for 3.11 then, and the source of 1.12 uses what 3.11 removed."""
    lock_spec = plan_request(Options(specs=("tf==2.12",), python="3.11"), load()).lock_spec
    solver = PackageSolver(PythonIndexes("3.11", LINUX_AMD64, Sources({}), Cache(cache_home)))
    assert {file.name: file.version for file in solver.lock(solver.problem_for(lock_spec))}["wrapt"] == "1.14.1"
