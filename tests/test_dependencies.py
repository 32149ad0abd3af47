"""That pyproject.toml declares what is imported, and nothing that is not."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def declared(requirements):
    parsed = map(Requirement, requirements)
    return {canonicalize_name(need.name) for need in parsed if not need.marker or need.marker.evaluate()}


def imported(directory, providers):
    """The distributions that a directory imports. Scripts and sample extensions run in an image, and not here."""
    elsewhere = {"scripts", "extensions"}
    files = [path for path in (ROOT / directory).rglob("*.py") if elsewhere.isdisjoint(path.relative_to(ROOT).parts)]
    modules = set()
    for node in (node for path in files for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module.partition(".")[0])
    modules -= {*sys.stdlib_module_names, "_typeshed"}
    if "indexed-bzip2" not in declared(PROJECT["dependencies"]):
        modules.discard("indexed_bzip2")
    names = {canonicalize_name(providers[module][0]) for module in modules & providers.keys()}
    own = {path.stem for path in files}
    return (names | (modules - providers.keys() - own)) - {"envbuild"}


@pytest.fixture(scope="module")
def providers():
    return packages_distributions()


def test_the_package_declares_exactly_what_it_imports(providers):
    # Only pytest itself loads the plugin that imports it.
    assert imported("builder", providers) - {"pytest"} == declared(PROJECT["dependencies"])


@pytest.mark.parametrize(
    ("kernel", "is_needed"),
    [("6.8.0-45-generic", True), ("5.14.0-427.el9.x86_64", True), ("3.10.0-1160.el7.x86_64", False)],
)
def test_parallel_bzip2_is_installed_wherever_it_has_wheels(kernel, is_needed):
    [need] = [need for need in map(Requirement, PROJECT["dependencies"]) if need.name == "indexed-bzip2"]
    assert need.marker.evaluate({"python_version": "3.14", "platform_release": kernel}) == is_needed


@pytest.mark.parametrize("directory", ["tests", "benchmarks"])
def test_what_developers_import_is_declared(providers, directory):
    assert imported(directory, providers) <= declared(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"])
