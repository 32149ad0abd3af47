"""Which of a repository's own packages the survey installs."""

from pathlib import Path

import pytest
from planning import matrix
from repositories import surveyed

from envbuild.detection.ranking import rank
from envbuild.model.application import Application
from envbuild.model.machine import Machine
from envbuild.model.options import Options
from envbuild.pipeline.imports import open_scanner
from envbuild.services import Services

EXTENSION = "setup(name='{}', ext_modules=[CUDAExtension('x', ['k.cu'])])"


def own(found):
    return [package.directory for package in found.plan.lock_spec.user_packages.local_packages]


def test_a_package_that_imports_from_the_checkout_is_built_only_if_the_readme_says_so(write):
    write("setup.py", "setup(name='flat', install_requires=['torch'], ext_modules=[])")
    write("flat/__init__.py", "import torch")
    assert own(surveyed()) == []
    write("README.md", "Run `pip install -e .` first.")
    assert own(surveyed()) == ["."]


def test_of_two_extensions_with_one_name_one_is_built(write):
    write("train.py", "import torch")
    for directory in ("v1", "v2"):
        write(f"{directory}/setup.py", EXTENSION.format("dcn"))
    found = surveyed()
    assert (own(found), "both define dcn" in found.warnings) == (["v1"], True)


def test_a_package_in_src_is_installed(write):
    write("pyproject.toml", '[project]\nname = "app"\ndependencies = ["torch"]')
    write("src/app/__init__.py", "import torch")
    assert own(surveyed()) == ["."]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[tool.poetry]\nname = "app"\n[tool.poetry.scripts]\nsvc = "app.cli:main"'),
        ("pyproject.toml", '\ufeff[project]\r\nname = "app"\r\nscripts = {svc = "app.cli:main"}'),
        ("setup.py", 'setup(name="app", entry_points={"console_scripts": ["svc=app.cli:main"]})'),
    ],
)
def test_a_package_whose_script_is_the_command_is_installed(write, file, text):
    write(file, text)
    write("app/__init__.py", "import torch")
    services = Services(offline=True)
    services.matrix, services.machine = matrix(), Machine()

    def installed(*command):
        evidence = open_scanner(Path(), services, Application(command=command)).evidence
        return [one.value for one in rank(evidence, Options(), matrix(), Machine()).concluded("also")]

    assert (installed("sh", "-c", "svc --fast"), installed("other")) == (["."], [])


def test_extensions_are_installed_where_the_plan_can_compile_them(write):
    write("train.py", "import torch")
    for directory in ("models/ops", "third_party/apex"):
        write(f"{directory}/setup.py", EXTENSION.format(directory.partition("/")[2]))
        write(f"{directory}/k.cu", "")
    assert own(surveyed(card="8.6")) == ["models/ops"]
    for options, cause in (({}, "has no GPU"), ({"specs": ("torch==1.4",), "card": "7.0"}, "no nvcc for CUDA 10.1")):
        found = surveyed(**options)
        assert (own(found), cause in found.warnings) == ([], True)
